//! A note from an agent's hook to the git hooks, which run without the agent's variables.
//!
//! It says who is about to commit. It lets nothing through that the log does not.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use docket_events::Digest;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::git::{CommitId, Repo, ancestors};
use crate::{Error, Result};

const FOLDER: &str = "DOCKET_TICKETS";
/// Long enough for a permission prompt that waits over lunch.
const LIFETIME: Duration = Duration::from_secs(4 * 3600);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ticket {
    pub agent: String,
    pub run: Option<String>,
    /// The agent's process.
    pub pid: Option<u32>,
    /// Of the command line.
    pub line: Digest,
    /// The commit that was checked out.
    pub head: Option<CommitId>,
    pub diff: Option<Digest>,
    /// Of the message as the reviewer sees it.
    pub message: Option<Digest>,
    /// The review that the agent's hook let it through under.
    pub review: Option<Uuid>,
    /// Which commit of its command line this is.
    pub number: usize,
    /// Whether it is in a loop, and so stands for any number of commits.
    pub may_repeat: bool,
    #[serde(skip)]
    pub file: PathBuf,
}

/// The nearest ancestor that is not the shell in which the agent runs its hook.
pub fn agent_pid() -> Option<u32> {
    let is_shell = |words: &[String]| words.first().is_some_and(|program| program.ends_with("sh"));
    ancestors()
        .find(|(_, words)| !is_shell(words))
        .map(|(pid, _)| pid)
}

impl Ticket {
    pub fn leave(&self, repo: &Repo) -> Result<()> {
        let folder = repo.git_dir.join(FOLDER);
        let leave = || {
            let json = serde_json::to_vec(self)?;
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(Digest::of(&json).to_string()), json)
        };
        leave().map_err(|error| Error::unwritable(&folder, error))
    }

    /// The ticket for the commit that git is making.
    ///
    /// A commit is known by its change and its message. Where those leave a doubt, it must also
    /// be running under the agent's process.
    pub fn find(repo: &Repo, diff: Digest, message: Digest) -> Option<Self> {
        let likeness = |ticket: &Self| match (
            ticket.diff.map(|held| held == diff),
            ticket.message.map(|held| held == message),
        ) {
            (Some(true), Some(true)) => Some(3),
            (Some(true), None) | (None, Some(true)) => Some(2),
            (Some(false), Some(false) | None) => None,
            // Another hook has changed the files or the message, or the agent's hook could not see them.
            _ => ancestors()
                .any(|(pid, _)| Some(pid) == ticket.pid)
                .then_some(1),
        };
        let ranked = Self::all(repo)
            .into_iter()
            .rev()
            .filter_map(|ticket| Some((likeness(&ticket)?, ticket)));
        ranked
            .max_by_key(|(rank, _)| *rank)
            .map(|(_, ticket)| ticket)
    }

    /// This worktree's tickets, newest first. Old ones are thrown away.
    pub fn all(repo: &Repo) -> Vec<Self> {
        let files = fs::read_dir(repo.git_dir.join(FOLDER))
            .into_iter()
            .flatten()
            .flatten();
        let read = |file: fs::DirEntry| {
            let (age, file) = (
                file.metadata()
                    .ok()?
                    .modified()
                    .ok()?
                    .elapsed()
                    .unwrap_or_default(),
                file.path(),
            );
            if age > LIFETIME {
                let _ = fs::remove_file(file);
                return None;
            }
            let ticket = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
            Some((age, Self { file, ..ticket }))
        };
        let mut tickets: Vec<_> = files.filter_map(read).collect();
        tickets.sort_by_key(|(age, _)| *age);
        tickets.into_iter().map(|(_, ticket)| ticket).collect()
    }

    pub fn discard(&self) {
        // One that stays is thrown away when it is old.
        let _ = fs::remove_file(&self.file);
    }

    /// Uses the ticket up, so that it cannot name the agent for someone else's commit.
    pub fn spend(&self) {
        if !self.may_repeat {
            self.discard();
        }
    }
}
