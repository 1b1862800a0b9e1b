//! What `commit-msg` leaves for the hook that runs once the commit exists.

use std::fs;

use serde::{Deserialize, Serialize};

use super::decide::Allowed;
use super::{Ticket, saved_message};
use crate::audit::rewrites::MadeFrom;
use crate::git::{Expected, Invocation, Repo};
use crate::{Error, Result};

const PENDING_FILE: &str = "DOCKET_PENDING";

#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    /// Ties this to one run of git, so that a later `--no-verify` cannot claim it.
    pub git_pid: Option<u32>,
    #[serde(flatten)]
    pub allowed: Allowed,
    /// Git removes the files that name a squash's or a pick's sources before `post-commit`.
    pub made_from: Option<MadeFrom>,
    /// From the agent's hook, if the commit came through one.
    pub ticket: Option<Ticket>,
    /// The actor's address, which would cost the second hook a git process.
    pub email: Option<String>,
    /// Lets the second hook recognise the commit without starting git.
    pub expected: Option<Expected>,
}

impl Pending {
    pub fn leave(&self, repo: &Repo) -> Result<()> {
        let path = repo.git_dir.join(PENDING_FILE);
        let written = serde_json::to_vec(self)
            .map_err(Into::into)
            .and_then(|json| fs::write(&path, json));
        written.map_err(|error| Error::unwritable(&path, error))
    }

    /// Removes the record, and returns it if this run of git left it.
    pub fn take(repo: &Repo) -> Option<Self> {
        let json = repo.state_file(PENDING_FILE)?;
        let _ = fs::remove_file(repo.git_dir.join(PENDING_FILE));
        let pending: Self = serde_json::from_str(&json).ok()?;
        let git_pid = Invocation::find().map(|git| git.pid);
        if pending.git_pid != git_pid {
            return None;
        }
        saved_message::discard(repo);
        Some(pending)
    }
}
