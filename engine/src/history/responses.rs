//! Imports the responses in the messages of commits from before Docket.

use docket_events::log::Draft;
use docket_events::{MessageResponse, Purpose, ResponsesImported, make};
use serde::Serialize;

use crate::audit::coverage::Assessor;
use crate::git::CommitObject;
use crate::review::message::Message;
use crate::review::response::Claim;
use crate::{Docket, Result};

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ImportedHistory {
    pub commits: u64,
    pub responses: u64,
    /// Commits whose responses the log had already, from an import or from the gate.
    pub known: u64,
    /// Response lines that could not be read, and were left out.
    pub malformed: u64,
}

pub fn import_history(docket: &Docket, specs: &[String]) -> Result<ImportedHistory> {
    let repo = docket.repo()?;
    let mut commits = repo.range(specs)?;
    commits.retain(|commit| !Message::parse(&commit.message).responses.is_empty());
    docket.store.write(docket.actor()?, |snapshot| {
        let mut counts = ImportedHistory::default();
        let drafts =
            Assessor::new(snapshot, Some(repo)).assess_all(&commits, |commit, evidence| {
                let reviews = evidence
                    .vouching()
                    .into_iter()
                    .flat_map(|commit| &commit.reviews);
                let is_gated = reviews
                    .into_iter()
                    .any(|review| review.purpose == Purpose::Gate);
                if is_gated || !evidence.record.message_only.is_empty() {
                    counts.known += 1;
                    return Ok(None);
                }
                let (imported, malformed) = responses_of(commit);
                counts.malformed += malformed;
                counts.responses += imported.responses.len() as u64;
                counts.commits += u64::from(!imported.responses.is_empty());
                Ok((!imported.responses.is_empty())
                    .then(|| Draft::new(imported).at(Some(commit.authored_at))))
            })?;
        Ok((drafts.into_iter().flatten(), counts))
    })
}

/// A commit's readable responses, and how many were not.
fn responses_of(commit: &CommitObject) -> (ResponsesImported, u64) {
    let mut imported = make!(ResponsesImported {
        commit: commit.id.clone(),
        author: commit.author.clone()
    });
    let mut malformed = 0;
    for response in Message::parse(&commit.message).responses {
        let disposition = match response.claim {
            Claim::Answer(disposition) => Some(disposition),
            Claim::Fixed => None,
            Claim::Malformed => {
                malformed += 1;
                continue;
            }
        };
        imported.responses.push(make!(MessageResponse {
            question: response.question,
            disposition
        }));
        imported.text.reasons.push(response.reason);
    }
    (imported, malformed)
}
