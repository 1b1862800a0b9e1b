//! Imports the responses in old commit messages, and pull requests.

use std::collections::HashSet;

use docket_events::Body;
use docket_projections::Mention;
use serde::Serialize;

use super::decide::{self, ImportedHistory, pull_request};
use crate::audit::{Assessor, Lines};
use crate::review::Message;
use crate::{Docket, Error, Result};

pub const PULL_REQUESTS_BYTES_MAX: usize = 32 << 20;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct ImportedRequests {
    pub added: usize,
    /// Those that the log has in just this state.
    pub known: usize,
}

pub fn import_history(docket: &Docket, specs: &[String]) -> Result<ImportedHistory> {
    let repo = docket.repo()?;
    let mut commits = repo.range(specs)?;
    commits.retain(|commit| !Message::parse(&commit.message).responses.is_empty());
    docket.write(|snapshot| {
        let (mut counts, lines) = (ImportedHistory::default(), Lines::of(&commits));
        let mut assessor = Assessor::new(snapshot, Some(repo), &lines)?;
        let events = assessor.each(&commits, |commit, held| Ok(counts.add(commit, &held)))?;
        Ok((events.into_iter().flatten(), counts))
    })
}

pub fn import_pull_requests(docket: &Docket, json: &str) -> Result<ImportedRequests> {
    let hint =
        "nothing was imported; `docket import pr --help` shows the gh command that makes the file";
    let requests =
        pull_request::parse(json).map_err(|cause| Error::input(cause).with_hint(hint))?;
    docket.write(|snapshot| {
        let mut held = HashSet::new();
        for request in &requests {
            let commit = request.head.as_ref().or(request.merge_commit.as_ref());
            for stored in snapshot.mentioning(Mention::commit(commit.map_or("", String::as_str)))? {
                if let Some(Body::PullRequestImported(earlier)) = stored.body {
                    held.insert(earlier.digest);
                }
            }
        }
        let events = decide::pull_requests(&requests, held);
        let (added, known) = (events.len(), requests.len() - events.len());
        Ok((events, ImportedRequests { added, known }))
    })
}
