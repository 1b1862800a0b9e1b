//! The log's promises, tested on real files.

mod appending;
mod chains;
mod crashes;
mod damage;
mod importing;
mod origins;

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::volume::{self, Volume};
use super::*;
use crate::{Actor, Digest, Event, FindingRaised, canonical};

/// A store in a scratch directory, whose volumes hold ten events.
struct Store {
    log: Log,
    scratch: TempDir,
}

impl Store {
    fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let log = small_volumes(scratch.path().join("store"));
        Self { log, scratch }
    }

    fn with(events: u64) -> Self {
        let store = Self::new();
        store.add(events);
        store
    }

    fn add(&self, events: u64) {
        append(&mut self.log.lock().unwrap(), drafts(events)).unwrap();
    }

    fn import(&self, export: &str) -> Result<Imported, LogError> {
        self.log.lock()?.import(None, export.as_bytes(), |_| {})
    }

    fn lines(&self) -> Vec<String> {
        lines(&mut self.log.lock().unwrap(), 0).unwrap()
    }

    fn export(&self) -> String {
        self.lines().join("\n") + "\n"
    }

    fn verify(&self) -> Result<u64, LogError> {
        let head = self
            .log
            .reader(&|_| {})?
            .scan(0, |_, _| Ok::<_, LogError>(()))?;
        Ok(head.events)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.log.dir().join(name)
    }

    fn volumes(&self) -> Vec<PathBuf> {
        let dirs = volume::list(self.log.dir()).unwrap();
        dirs.into_iter().map(|dir| dir.path).collect()
    }

    fn open_volume(&self, index: usize) -> Volume {
        Volume::open(volume::list(self.log.dir()).unwrap().remove(index)).unwrap()
    }

    /// Runs a shell script in the directory that holds `store`.
    fn sh(&self, script: &str) {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.scratch.path());
        assert!(shell.status().unwrap().success(), "{script}");
    }
}

fn small_volumes(dir: PathBuf) -> Log {
    Log {
        dir,
        volume_events: 10,
    }
}

fn unmasked(text: &str) -> Cow<'_, str> {
    text.into()
}

fn draft(words: impl Into<String>) -> Draft {
    let mut finding = FindingRaised::default();
    finding.text.finding = words.into();
    Draft::new(finding)
}

fn drafts(count: u64) -> impl Iterator<Item = Draft> {
    (0..count).map(|n| draft(format!("finding {n}")))
}

fn append(writer: &mut Writer, drafts: impl IntoIterator<Item = Draft>) -> Result<(), LogError> {
    writer.append(&Actor::new("author@example.com"), unmasked, drafts)
}

fn lines(writer: &mut Writer, after: u64) -> Result<Vec<String>, LogError> {
    let mut lines = Vec::new();
    writer.scan(after, |position, line| {
        lines.push(line);
        assert_eq!(position, after + lines.len() as u64);
        Ok::<_, LogError>(())
    })?;
    Ok(lines)
}

fn event(line: &str) -> Event {
    Event::parse(line.to_owned()).unwrap()
}

/// Edits an event and hashes it again, by the rule in `docs/format.md`.
fn rehashed(line: &str, edit: impl FnOnce(&mut Value)) -> String {
    let digest = |value: &Value| Digest::of(canonical::from_value(value).unwrap()).to_string();
    let mut event: Value = serde_json::from_str(line).unwrap();
    edit(&mut event);
    let members = event.as_object_mut().unwrap();
    let text = members.remove("text").unwrap();
    members.remove("hash");
    event["text_digest"] = digest(&text).into();
    event["hash"] = digest(&event).into();
    event["text"] = text;
    canonical::from_value(&event).unwrap()
}

/// Repeatable numbers from a seed.
struct Dice(Digest);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(Digest::of(seed.to_be_bytes()))
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.0 = Digest::of(self.0.as_bytes());
        self.0.leading_u64() % bound
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn files_under(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        match entry.unwrap().path() {
            path if path.is_dir() => files.extend(files_under(&path)),
            path => files.push(path),
        }
    }
    files.sort();
    files
}
