//! What imports add to a commit's story. They never add to its coverage.

use std::collections::HashSet;

use docket_events::log::Draft;
use docket_events::{
    Digest, MessageResponse, PullRequestImported, Purpose, ResponsesImported, ResponsesText, new,
};
use serde::Serialize;

use crate::audit::decide::Assessment;
use crate::git::CommitObject;
use crate::review::{Claim, Message};

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ImportedHistory {
    pub commits: u64,
    pub responses: u64,
    /// Commits whose responses the log had already, from an import or from the gate.
    pub known: u64,
    /// Response lines that could not be read, and were left out.
    pub malformed: u64,
}

impl ImportedHistory {
    /// Imports and counts the readable responses in a commit's message, unless the log has them.
    pub fn add(&mut self, commit: &CommitObject, held: &Assessment) -> Option<Draft> {
        let is_gated = held
            .covering_reviews()
            .iter()
            .any(|review| review.purpose == Purpose::Gate);
        if is_gated || !held.record.message_only.is_empty() {
            self.known += 1;
            return None;
        }
        let (mut responses, mut reasons) = (Vec::new(), Vec::new());
        for response in Message::parse(&commit.message).responses {
            let disposition = match response.claim {
                Claim::Answer(disposition) => Some(disposition),
                Claim::Fixed => None,
                Claim::Malformed => {
                    self.malformed += 1;
                    continue;
                }
            };
            responses.push(new!(MessageResponse {
                question: response.label.and_then(docket_events::Label::question),
                disposition
            }));
            reasons.push(response.reason);
        }
        if responses.is_empty() {
            return None;
        }
        self.commits += 1;
        self.responses += responses.len() as u64;
        let imported = new!(ResponsesImported {
            commit: commit.id.to_string(),
            author: commit.author.clone(),
            responses,
            text: new!(ResponsesText { reasons }),
        });
        Some(Draft::new(imported).at(Some(commit.authored_at)))
    }
}

/// Imports each pull request once, unless it is `held` in just this state.
pub fn pull_requests(requests: &[PullRequestImported], mut held: HashSet<Digest>) -> Vec<Draft> {
    let new = requests.iter().filter(|it| held.insert(it.digest));
    new.cloned().map(Draft::new).collect()
}
