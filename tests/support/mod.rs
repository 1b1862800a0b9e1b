//! Scratch repositories that are cut off from the machine's own git settings.

#![allow(dead_code)]

pub mod browser;
pub mod gitea;
mod killer;
mod ran;
mod reviewer;

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

pub use killer::Killer;
pub use ran::Ran;
pub use reviewer::{CLEAN, flagged};

pub const DOCKET: &str = env!("CARGO_BIN_EXE_docket");
pub const AUTHOR: &str = "author@example.com";

/// A working folder, in a sandbox that goes when the last folder in it does.
#[derive(Clone)]
pub struct Repo {
    sandbox: Arc<TempDir>,
    pub dir: PathBuf,
    variables: Vec<(String, String)>,
}

impl Repo {
    /// A repository on `main`, with no commit and no hooks.
    pub fn plain() -> Self {
        Self::plain_with(&[])
    }

    pub fn plain_with(init_args: &[&str]) -> Self {
        let sandbox = Arc::new(TempDir::new().unwrap());
        let settings = format!(
            "[user]\nname = Author\nemail = {AUTHOR}\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        );
        let outside = Self {
            dir: PathBuf::new(),
            sandbox,
            variables: Vec::new(),
        };
        fs::write(outside.folder("home").dir.join(".gitconfig"), settings).unwrap();
        let repo = outside.folder("repo");
        repo.git(&[&["init", "-q"], init_args].concat()).ok();
        repo
    }

    /// A repository with Docket's hooks and the built-in reviewer.
    pub fn gated() -> Self {
        Self::plain().init()
    }

    pub fn init(self) -> Self {
        self.docket(&["init"]).ok();
        self
    }

    /// Another folder of the same sandbox, made if need be.
    pub fn folder(&self, name: &str) -> Self {
        let dir = self.root().join(name);
        fs::create_dir_all(&dir).unwrap();
        Self {
            dir,
            ..self.clone()
        }
    }

    /// A clone of this repository, without hooks.
    pub fn clone_as(&self, name: &str) -> Self {
        let clone = self.folder(name);
        clone
            .git(&["clone", "-q", "--no-local", self.dir.to_str().unwrap(), "."])
            .ok();
        clone
    }

    /// The same folder, with one more environment variable for what runs in it.
    pub fn with(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut repo = self.clone();
        repo.variables
            .push((name.to_owned(), value.as_ref().to_str().unwrap().to_owned()));
        repo
    }

    /// The same folder, used by someone else.
    pub fn as_user(&self, email: &str) -> Self {
        self.with("GIT_CONFIG_COUNT", "1")
            .with("GIT_CONFIG_KEY_0", "user.email")
            .with("GIT_CONFIG_VALUE_0", email)
    }

    pub fn root(&self) -> PathBuf {
        self.sandbox.path().canonicalize().unwrap()
    }

    pub fn store(&self) -> PathBuf {
        self.dir.join(".git/docket")
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap());
        command
            .env("HOME", self.root().join("home"))
            .env("GIT_CEILING_DIRECTORIES", self.root());
        command.envs([
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("TZ", "UTC"),
            ("LC_ALL", "C"),
            ("GIT_EDITOR", "true"),
        ]);
        command.envs(self.variables.iter().cloned());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn git(&self, args: &[&str]) -> Ran {
        Ran::of(self.command("git").args(args))
    }

    pub fn docket(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(DOCKET).args(args))
    }

    /// Runs Docket with `input` on its standard input.
    pub fn docket_fed(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let mut child = self
            .command(DOCKET)
            .args(args)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            Ran::from_output(
                format!("docket {args:?}"),
                child.wait_with_output().unwrap(),
            )
        })
    }

    /// Runs a shell script, with `docket` on its PATH.
    pub fn sh(&self, script: &str) -> Ran {
        let path = format!(
            "{}:{}",
            Path::new(DOCKET).parent().unwrap().display(),
            env::var("PATH").unwrap()
        );
        Ran::of(self.command("sh").args(["-ec", script]).env("PATH", path))
    }

    /// The one object that a command prints under `--json`, when it succeeds.
    pub fn json(&self, args: &[&str]) -> Value {
        self.docket(&[args, &["--json"]].concat()).ok().json()
    }

    /// The rows that a listing prints under `--json`.
    pub fn rows(&self, args: &[&str]) -> Vec<Value> {
        self.docket(&[args, &["--json"]].concat()).ok().rows()
    }

    /// These fields of each finding, with spaces between.
    pub fn findings(&self, fields: &str) -> Vec<String> {
        let row =
            |row| Vec::from_iter(fields.split(' ').flat_map(|it| column([row], it))).join(" ");
        self.rows(&["findings"]).iter().map(row).collect()
    }

    pub fn why(&self, revision: &str) -> Value {
        self.json(&["why", revision])
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Writes an executable shell script.
    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        // Another test's fork could inherit a handle of ours, and make the file too busy to run.
        let draft = self.write(
            path.as_ref().with_extension("draft"),
            format!("#!/bin/sh\n{body}\n"),
        );
        let path = self.dir.join(path);
        Ran::of(self.command("cp").args([&draft, &path])).ok();
        fs::remove_file(draft).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn stage(&self, path: &str, content: impl AsRef<[u8]>) {
        self.write(path, content);
        self.git(&["add", "--", path]).ok();
    }

    /// Tries to commit, with each of `paragraphs` as one `-m`.
    pub fn try_commit(&self, paragraphs: &[&str]) -> Ran {
        let messages = paragraphs.iter().flat_map(|paragraph| ["-m", paragraph]);
        self.git(
            &["commit", "-q"]
                .into_iter()
                .chain(messages)
                .collect::<Vec<_>>(),
        )
    }

    /// Commits one file, and returns the commit's id.
    pub fn commit(&self, path: &str, content: impl AsRef<[u8]>, message: &str) -> String {
        self.stage(path, content);
        self.try_commit(&[message]).ok();
        self.head()
    }

    pub fn head(&self) -> String {
        self.rev("HEAD")
    }

    pub fn rev(&self, revision: &str) -> String {
        self.git(&["rev-parse", revision])
            .ok()
            .stdout
            .trim()
            .to_owned()
    }
}

/// One field of each row, as text.
pub fn column<'a>(rows: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<String> {
    rows.into_iter()
        .map(|row| {
            row[field]
                .as_str()
                .map_or_else(|| row[field].to_string(), str::to_owned)
        })
        .collect()
}

/// The items of a JSON list.
pub fn items(list: &Value) -> &[Value] {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
}

/// A JSON string.
pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not a string: {value}"))
}

/// Waits for something that another process does. The limit only keeps a broken test from hanging.
pub fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}
