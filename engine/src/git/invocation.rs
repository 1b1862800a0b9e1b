//! The git process that is running this hook.

use std::path::Path;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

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
        let is_git = |words: &[String]| {
            let program = words
                .first()
                .and_then(|program| Path::new(program).file_name());
            program.is_some_and(|name| name == "git" || name == "git-commit")
                // `git hook run` is only a go-between.
                && GitCall::split(words).is_none_or(|call| call.subcommand != "hook")
        };
        let (pid, words) = ancestors().find(|(_, words)| is_git(words))?;
        Some(Self { pid, words })
    }

    /// Its arguments, if it is `git commit`.
    pub fn commit_args(&self) -> Option<CommitArgs> {
        let call = GitCall::split(&self.words).filter(|call| call.subcommand == "commit")?;
        Some(CommitArgs::parse(call.args))
    }
}

/// The id and the words of each process above this one, nearest first.
pub fn ancestors() -> impl Iterator<Item = (u32, Vec<String>)> {
    let mut system = System::new();
    let wanted = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always);
    let mut next = Some(Pid::from_u32(std::os::unix::process::parent_id()));
    let ancestors = std::iter::from_fn(move || {
        let pid = next.take()?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid)?;
        next = process.parent();
        let words = process
            .cmd()
            .iter()
            .map(|word| word.to_string_lossy().into_owned());
        Some((pid.as_u32(), words.collect()))
    });
    ancestors.take(ANCESTORS_MAX)
}
