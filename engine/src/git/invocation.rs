//! The git process that is running this hook.

use std::collections::BTreeMap;
use std::path::Path;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::args::{CommitArgs, GitCall};

/// Hook managers put a few processes between git and its hook.
const ANCESTORS_MAX: usize = 16;

/// Only git's own arguments say for sure whether a commit is an amend.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub pid: u32,
    /// From the program's name on.
    pub words: Vec<String>,
}

impl Invocation {
    /// The nearest ancestor that is git, if this system lets us see it.
    pub fn find() -> Option<Self> {
        Self::all().next()
    }

    /// Each ancestor that is git, nearest first. A revert or a rebase may run `git commit`.
    pub fn all() -> impl Iterator<Item = Self> {
        let is_git = |it: &Self| {
            let program = it.words.first().and_then(|it| Path::new(it).file_name());
            program.is_some_and(|name| name == "git" || name == "git-commit")
                // `git hook run` is only a go-between.
                && it.subcommand() != Some("hook")
        };
        let all = ancestors().map(|(pid, words)| Self { pid, words });
        all.filter(is_git)
    }

    pub fn subcommand(&self) -> Option<&str> {
        Some(GitCall::split(&self.words)?.subcommand)
    }

    /// Its arguments, if it is `git commit`.
    pub fn commit_args(&self) -> Option<CommitArgs> {
        let call = GitCall::split(&self.words).filter(|call| call.subcommand == "commit")?;
        Some(CommitArgs::of_process(call.args))
    }

    /// Its words, then those of each git directly above it, such as one that was given an alias.
    pub fn with_callers(&self) -> Vec<Vec<String>> {
        let above = ancestors().skip_while(|(pid, _)| *pid != self.pid).skip(1);
        let is_git =
            |words: &Vec<String>| (words.first()).is_some_and(|it| Path::new(it).ends_with("git"));
        let callers = above.map(|(_, words)| words).take_while(is_git);
        std::iter::once(self.words.clone()).chain(callers).collect()
    }

    /// The environment that it started with. A hook's own has git's additions mixed in.
    pub fn variables(&self) -> BTreeMap<String, String> {
        let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
        let entries = about_process(self.pid, wanted, |it| Some(it.environ().to_vec()));
        let pairs = entries
            .iter()
            .flatten()
            .filter_map(|entry| entry.to_str()?.split_once('='));
        (pairs.map(|(name, value)| (name.to_owned(), value.to_owned()))).collect()
    }
}

/// The id and the words of each process above this one, nearest first.
pub fn ancestors() -> impl Iterator<Item = (u32, Vec<String>)> {
    let (mut last, nothing) = (None, ProcessRefreshKind::nothing());
    let ancestors = std::iter::from_fn(move || {
        let pid = match last {
            None => std::os::unix::process::parent_id(),
            Some(child) => about_process(child, nothing, Process::parent)?.as_u32(),
        };
        last = Some(pid);
        // sysinfo drops empty arguments, so that `-m ''` would take the next option for its value.
        let words = match std::fs::read(format!("/proc/{pid}/cmdline")) {
            Ok(line) => Vec::from_iter(
                String::from_utf8_lossy(&line)
                    .split_terminator('\0')
                    .map(Into::into),
            ),
            Err(_) => about_process(pid, nothing.with_cmd(UpdateKind::Always), |it| {
                Some(Vec::from_iter(
                    it.cmd().iter().map(|it| it.to_string_lossy().into()),
                ))
            })?,
        };
        Some((pid, words))
    });
    ancestors.take(ANCESTORS_MAX)
}

/// Reads one process, if this system lets us see it.
pub fn about_process<T>(
    pid: u32,
    wanted: ProcessRefreshKind,
    read: impl FnOnce(&Process) -> Option<T>,
) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        wanted.without_tasks(),
    );
    read(system.process(pid)?)
}
