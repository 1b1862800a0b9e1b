//! What the log says about one commit, folded from its events.

use chrono::{DateTime, Utc};
use docket_events::{
    Body, Change, Coverage, Digest, PullRequestImported, QuestionId, Rewrite, Status, ThreadStep,
};
use serde::Serialize;
use uuid::Uuid;

use crate::Stored;
use crate::stored::timestamp;

/// The record of one commit. It may be empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Commit {
    pub id: String,
    /// Each time that git was seen making it. The same id can be made twice within a second.
    pub landings: Vec<Landing>,
    /// Reviews and checks of it that were made once it existed.
    pub later_reviews: Vec<Uuid>,
    pub rewritten: Vec<Rewritten>,
    pub waivers: Vec<Waiver>,
    /// Those that have not been withdrawn.
    pub approvals: Vec<Approval>,
    pub message_only: Vec<MessageOnly>,
    pub pull_requests: Vec<PullRequest>,
    /// The defects that it is said to have let through, withdrawn or not.
    #[serde(skip)]
    pub escapes: Vec<Uuid>,
    /// What it is said to change: one entry for each different diff. More than one is a lie or a fault.
    #[serde(skip)]
    pub changes: Vec<Change>,
    /// Whether it is said to be a merge that adds nothing.
    #[serde(skip)]
    pub is_plain_merge: bool,
}

/// A commit, as the hook saw it land.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Landing {
    /// When it landed.
    #[serde(serialize_with = "timestamp")]
    pub at: DateTime<Utc>,
    /// The email address of its author.
    pub author: String,
    /// The coding agent that made it.
    pub agent: Option<String>,
    /// The first line of its message.
    pub subject: String,
    /// `reviewed`, `merge` or `ungated`.
    pub coverage: Coverage,
    /// The gate review that let it through.
    pub review: Option<Uuid>,
    /// Whether a later hook changed the message after the reviewer saw it.
    pub message_changed: bool,
    /// Earlier attempts at it.
    pub attempts: Vec<Uuid>,
    /// Reviews of the same diff that it landed beside.
    pub same_diff: Vec<Uuid>,
    #[doc(hidden)]
    #[serde(skip)]
    pub worktree: String,
    #[doc(hidden)]
    #[serde(skip)]
    pub actor: String,
    #[doc(hidden)]
    #[serde(skip)]
    pub order: (u64, Uuid, u64),
    #[doc(hidden)]
    #[serde(skip)]
    pub position: u64,
}

/// A claim that a commit was made from others, with the result of checking it at the time.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rewritten {
    pub sources: Vec<String>,
    /// None if it was recognised from content alone.
    pub via: Option<Rewrite>,
    pub same_patch: bool,
}

/// Someone's word for a commit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Waiver {
    /// The id of its event.
    pub id: Uuid,
    /// When it was given.
    #[serde(serialize_with = "timestamp")]
    pub at: DateTime<Utc>,
    /// Who gave it.
    pub by: String,
    /// Why.
    pub reason: String,
    #[doc(hidden)]
    #[serde(skip)]
    pub change: Option<Change>,
}

/// A person's approval of a commit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Approval {
    /// The id of its event.
    pub id: Uuid,
    /// When it was given.
    #[serde(serialize_with = "timestamp")]
    pub at: DateTime<Utc>,
    /// The commit that it was given for.
    pub commit: String,
    /// The approver's account on the forge, or else their email address.
    pub by: String,
    /// The approver's email address, if it is known.
    pub email: Option<String>,
    /// Who passed it on from the forge; none if the approver recorded it.
    pub relayed_by: Option<String>,
    /// What the approver said.
    pub reason: String,
    #[doc(hidden)]
    #[serde(skip)]
    pub reference: Option<Digest>,
    #[doc(hidden)]
    #[serde(skip)]
    pub change: Change,
}

/// A response that is known from a commit message only.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MessageOnly {
    /// The question that it names.
    pub question: Option<QuestionId>,
    /// What it claims: `disputed`, `accepted` or `fixed`.
    pub status: Status,
    /// Its reason.
    pub reason: String,
}

/// An imported pull request.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PullRequest {
    /// Its title.
    pub title: String,
    /// Its address.
    pub url: String,
    /// Its size, its thread and how it was merged.
    #[serde(flatten)]
    pub facts: PullRequestImported,
    /// The text of each step of the thread, in order.
    pub thread_text: Vec<String>,
}

impl PullRequest {
    /// Each step of the thread with its text.
    pub fn steps(&self) -> impl Iterator<Item = (&ThreadStep, &str)> {
        let texts = self.thread_text.iter().map(String::as_str);
        self.facts
            .thread
            .iter()
            .zip(texts.chain(std::iter::repeat("")))
    }
}

/// Just enough of a recorded commit to add up line sums along a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitLink {
    pub commit: String,
    pub parent: Option<String>,
    pub second_parent: Option<String>,
    pub line_sum: u64,
    pub path_keys: Vec<u32>,
}

impl CommitLink {
    /// A short hash of each changed path.
    pub fn path_keys(change: &Change) -> impl Iterator<Item = u32> {
        change.paths().map(|it| Digest::of(it).leading_u64() as u32)
    }
}

impl Commit {
    /// Folds the events of commit `id`, which must come in fold order. Others are passed over.
    pub fn fold<'a>(id: &str, events: impl IntoIterator<Item = &'a Stored>) -> Self {
        let mut commit = Self {
            id: id.to_owned(),
            ..Self::default()
        };
        for stored in events {
            if stored.commits().contains(&id) {
                commit.evolve(stored);
            }
        }
        commit
    }

    /// The landing that tells most: the latest through the gate, or else the latest.
    pub fn landing(&self) -> Option<&Landing> {
        self.landings
            .iter()
            .max_by_key(|landing| landing.review.is_some())
    }

    fn evolve(&mut self, stored: &Stored) {
        let event = &stored.event;
        if let Some((_, change)) = stored.recorded_change()
            && self.changes.iter().all(|held| held.diff != change.diff)
        {
            self.changes.push(change.clone());
        }
        self.is_plain_merge |= match &stored.body {
            Some(Body::CommitLanded(landed)) => landed.coverage == Coverage::Merge,
            Some(Body::CommitSeen(seen)) => seen.plain_merge,
            _ => false,
        };
        match &stored.body {
            Some(Body::ReviewStarted(started)) if started.purpose.is_on_ledger() => {
                self.later_reviews.push(event.id);
            }
            Some(Body::CommitLanded(landed)) => self.landings.push(Landing {
                at: event.at,
                author: landed.author.clone(),
                agent: event.agent.clone(),
                subject: landed.text.subject.clone(),
                coverage: landed.coverage,
                review: landed.review,
                message_changed: landed.message_changed,
                attempts: landed.attempts.clone(),
                same_diff: landed.same_diff.clone(),
                worktree: landed.worktree.clone(),
                actor: event.actor.clone(),
                order: stored.order(),
                position: stored.position,
            }),
            Some(Body::CommitRewritten(rewritten)) => self.rewritten.push(Rewritten {
                sources: rewritten.sources.clone(),
                via: Some(rewritten.via),
                same_patch: rewritten.same_patch,
            }),
            Some(Body::CommitSeen(seen)) if !seen.sources.is_empty() => {
                self.rewritten.push(Rewritten {
                    sources: seen.sources.clone(),
                    via: None,
                    same_patch: true,
                })
            }
            Some(Body::CommitWaived(waived)) => self.waivers.push(Waiver {
                id: event.id,
                at: event.at,
                by: event.actor.clone(),
                reason: waived.text.reason.clone(),
                change: waived.change.clone(),
            }),
            Some(Body::CommitApproved(approved)) => {
                let (by, is_relayed) = (
                    approved.account.as_ref().unwrap_or(&event.actor),
                    approved.account.is_some(),
                );
                if approved.withdrawn {
                    self.approvals.retain(|it| {
                        !it.by.eq_ignore_ascii_case(by) || it.reference != approved.reference
                    });
                } else if is_relayed || event.agent.is_none() {
                    self.approvals.push(Approval {
                        id: event.id,
                        at: event.at,
                        commit: approved.commit.clone(),
                        by: by.clone(),
                        email: if is_relayed {
                            approved.email.clone()
                        } else {
                            Some(by.clone())
                        },
                        relayed_by: is_relayed.then(|| event.actor.clone()),
                        reason: approved.text.reason.clone(),
                        reference: approved.reference,
                        change: approved.change.clone(),
                    });
                }
            }
            Some(Body::EscapeRecorded(_)) => self.escapes.push(event.id),
            Some(Body::ResponsesImported(imported)) => {
                let reasons = imported.text.reasons.iter().cloned();
                let reasons = reasons.chain(std::iter::repeat(String::new()));
                self.message_only = (imported.responses.iter().zip(reasons))
                    .map(|(response, reason)| MessageOnly {
                        question: response.question,
                        status: response.disposition.map_or(Status::Fixed, Status::from),
                        reason,
                    })
                    .collect();
            }
            Some(Body::PullRequestImported(request)) => {
                self.pull_requests.retain(|held| {
                    (held.facts.number, &held.url) != (request.number, &request.text.url)
                });
                self.pull_requests.push(PullRequest {
                    title: request.text.title.clone(),
                    url: request.text.url.clone(),
                    thread_text: request.text.thread.clone(),
                    facts: (**request).clone(),
                });
            }
            _ => {}
        }
    }
}
