//! Sync, signatures and redaction, between real clones.

mod kills;
mod packing;
mod postgres;
mod reaching;
mod redact;
mod signed;
mod signing_settings;
mod sync;
mod tampering;

use std::fs;
use std::path::Path;

use docket_events::log::{Draft, Log};
use docket_events::{Actor, Body};
use serde_json::Value;

use crate::support::{Ran, Repo, text};

/// Nothing masks it, and JSON must escape it.
const SECRET: &str = r#"plum"tart\kestrel-77"#;
/// What every spelling of it has.
const SECRETS_CORE: &str = "kestrel-77";

/// A bare remote with one commit on `main`, and a way to clone it.
struct Team {
    remote: Repo,
}

impl Team {
    fn new() -> Self {
        let first = Repo::plain();
        first.commit("README", "hello\n", "Begin");
        first
            .git(&["clone", "-q", "--bare", ".", "../remote.git"])
            .ok();
        Self {
            remote: first.folder("remote.git"),
        }
    }

    /// A clone without hooks, whose user is `NAME@example.com`.
    fn reader(&self, name: &str) -> Repo {
        let clone = self.remote.clone_as(name);
        clone
            .git(&["config", "user.email", &format!("{name}@example.com")])
            .ok();
        clone
    }

    fn member(&self, name: &str) -> Repo {
        self.reader(name).init()
    }
}

impl Repo {
    fn sync(&self) -> Value {
        self.json(&["sync"])
    }

    fn origin(&self) -> String {
        Log::at(self.store())
            .own_origin()
            .unwrap()
            .unwrap()
            .to_string()
    }

    /// Its events, whatever their order of arrival.
    fn events(&self) -> Vec<String> {
        let export = self.docket(&["export"]).ok().stdout;
        let mut lines: Vec<_> = export.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    }

    /// What the views answer, which must not depend on the order of arrival.
    fn answers(&self) -> Vec<Vec<Value>> {
        self.docket(&["rebuild", "--check"]).ok();
        let commands: [&[&str]; 5] = [
            &["log"],
            &["ledger"],
            &["findings"],
            &["stats"],
            &["belief", "list"],
        ];
        commands.map(|command| self.rows(command)).into()
    }

    /// Adds one event.
    fn note(&self, words: &str) {
        self.docket(&["belief", "add", words]).ok();
    }

    /// Appends well-formed events in anyone's name, as any program could.
    pub fn forge(&self, actor: &str, drafts: impl IntoIterator<Item = Draft>) {
        let mut writer = Log::at(self.store()).lock().unwrap();
        writer
            .append(&Actor::new(actor), |text| text.into(), drafts)
            .unwrap();
    }

    pub fn bodies(&self) -> Vec<(uuid::Uuid, Body)> {
        let export = self.docket(&["export"]).ok().stdout;
        let events = export
            .lines()
            .map(|line| docket_events::Event::parse(line.to_owned()).unwrap());
        events
            .map(|event| (event.id, event.body().unwrap()))
            .collect()
    }

    fn first_finding(&self) -> String {
        text(&self.rows(&["findings"])[0]["id"]).to_owned()
    }

    fn redact(&self, secret: &str) -> Ran {
        self.docket_fed(&["redact", "-m", "It leaked"], format!("{secret}\n"))
    }

    fn store_holds(&self, words: &str) -> bool {
        holds(&self.store(), words)
    }

    /// Gives its user a key, and lists that among everyone's allowed signers.
    fn with_key(self) -> Self {
        self.sh(r#"email=$(git config user.email)
            ssh-keygen -q -t ed25519 -N '' -f .git/key
            echo "$email namespaces=\"git\" $(cat .git/key.pub)" >> ~/signers
            git config gpg.format ssh
            git config user.signingKey "$PWD/.git/key"
            git config --global gpg.ssh.allowedSignersFile '~/signers'"#)
            .ok();
        self
    }

    /// A copy of the whole working folder.
    fn copy_as(&self, name: &str) -> Self {
        self.sh(&format!("cp -R . ../{name}")).ok();
        self.folder(name)
    }
}

fn holds(path: &Path, words: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), words)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(words),
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}
