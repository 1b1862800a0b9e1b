//! Imports pull requests. They add to a commit's story, and never to its coverage.

use std::collections::HashSet;

use docket_events::Body;
use docket_events::log::Draft;
use docket_projections::Mention;
use serde::Serialize;

use super::decide::pull_request::parse;
use crate::{Docket, Error, Result};

pub const PULL_REQUESTS_BYTES_MAX: usize = 32 << 20;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct ImportedRequests {
    pub added: usize,
    /// Those that the log has in just this state.
    pub known: usize,
}

pub fn import_pull_requests(docket: &Docket, json: &str) -> Result<ImportedRequests> {
    let hint =
        "nothing was imported; `docket import pr --help` shows the gh command that makes the file";
    let requests = parse(json).map_err(|cause| Error::input(cause).with_hint(hint))?;
    docket.store.write(docket.actor()?, |snapshot| {
        let (mut seen, mut drafts) = (HashSet::new(), Vec::new());
        for request in &requests {
            let commit = request.head.as_ref().or(request.merge_commit.as_ref());
            let held = snapshot.mentioning(Mention::commit(commit.map_or("", String::as_str)))?;
            let is_held = held.into_iter().any(|stored| {
                matches!(stored.body, Some(Body::PullRequestImported(held)) if held.digest == request.digest)
            });
            if seen.insert(request.digest) && !is_held {
                drafts.push(Draft::new(request.clone()));
            }
        }
        let added = drafts.len();
        Ok((drafts, ImportedRequests { added, known: requests.len() - added }))
    })
}
