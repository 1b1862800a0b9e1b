//! A review and its findings, folded from their events.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use docket_events::{
    Answer, Body, CommitLanded, Digest, Event, FailureCause, NotShown, Outcome, Purpose,
    QuestionId, Refusal, ReviewConcluded, ReviewStarted, Status,
};
use foldhash::HashMap;
use serde::Serialize;
use uuid::Uuid;

use crate::stored::timestamp;
use crate::{Finding, Followed, Stored};

/// The index of each finding, by id. A check may have a great many.
type Indexes = HashMap<Uuid, usize>;

/// One review: what was asked of whom, how it ended, and what became of its findings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The id of its `review_started` event.
    pub id: Uuid,
    /// SHA-256 over the change, the message and the declared context.
    pub key: Digest,
    /// Why it was made.
    pub purpose: Purpose,
    /// The reviewer's name or command.
    pub reviewer: String,
    /// The model that a preset was told to use.
    pub model: Option<String>,
    /// The email address of the change's author.
    pub author: String,
    /// The coding agent that asked for it.
    pub agent: Option<String>,
    /// That agent's own id for its run.
    pub agent_run: Option<String>,
    /// When it began.
    #[serde(serialize_with = "timestamp")]
    pub at: DateTime<Utc>,
    /// The commit that it is a review of; none if the change never landed as reviewed.
    pub commit: Option<String>,
    /// The commit that it was an earlier attempt at.
    pub attempt_of: Option<String>,
    /// The first line of the message.
    pub subject: String,
    /// The changed paths.
    pub paths: Vec<String>,
    /// How it ended; none while the reviewer runs.
    pub outcome: Option<Outcome>,
    /// The answer to each question that got one.
    pub answers: BTreeMap<QuestionId, Answer>,
    /// Questions answered N/A or not at all.
    pub unsettled: Vec<QuestionId>,
    /// Paths that the reviewer did not read whole.
    pub unread: Vec<String>,
    /// The changed files that the reviewer was told of, but not shown.
    pub not_shown: Vec<NotShown>,
    /// How long it took, if that is known.
    pub duration_ms: Option<u64>,
    /// Its tokens and its cost.
    pub usage: crate::Usage,
    /// Runs of the reviewer that gave no review.
    pub failures: Vec<Failure>,
    /// What the gate decided each time that this change was offered.
    pub decisions: Vec<GateDecision>,
    /// What it flagged.
    pub findings: Vec<Finding>,
    #[doc(hidden)]
    #[serde(skip)]
    pub record: ReviewRecord,
}

/// What the rules need of a review's events, beyond what is printed.
#[derive(Clone, Debug, PartialEq)]
pub struct ReviewRecord {
    pub position: u64,
    pub order: (u64, Uuid, u64),
    pub actor: String,
    pub started: ReviewStarted,
    pub concluded: Option<ReviewConcluded>,
    pub concluded_by: String,
    /// How many gate reviews its first landing took, itself included.
    pub attempts_to_land: Option<u32>,
    /// The message that the gate last let through, if its trailers are not those reviewed.
    pub allowed_message: Option<Digest>,
    /// The last arrival, and the latest time, of its events. From then on it reads as it does now.
    pub last: (u64, DateTime<Utc>),
}

/// One run of a reviewer that gave no review.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong.
    pub cause: FailureCause,
    /// The cause in a sentence.
    pub detail: String,
}

/// The gate's answer to one attempt to commit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GateDecision {
    /// When it was given.
    #[serde(serialize_with = "timestamp")]
    pub at: DateTime<Utc>,
    /// The rule that refused; none if the commit was let through.
    pub refusal: Option<Refusal>,
    /// The questions that the refusal names.
    pub questions: Vec<QuestionId>,
}

impl Review {
    /// Folds the events of review `id`, which must come in fold order. Others are passed over.
    #[doc(hidden)]
    pub fn fold(id: Uuid, events: impl IntoIterator<Item = impl Borrow<Stored>>) -> Option<Self> {
        let mut events = events.into_iter();
        let mut review = events.find_map(|stored| match stored.borrow() {
            stored @ Stored {
                body: Some(Body::ReviewStarted(started)),
                ..
            } if stored.event.id == id => Some(Self::begin(stored, started)),
            _ => None,
        })?;
        let mut indexes = Indexes::default();
        for stored in events {
            review.evolve(stored.borrow(), &mut indexes);
        }
        for finding in &mut review.findings {
            finding.finish(review.commit.as_deref());
        }
        Some(review)
    }

    /// Whether the reviewer read the whole change and answered. A check never has.
    pub fn is_completed(&self) -> bool {
        let answered = matches!(
            self.outcome,
            Some(Outcome::Clean | Outcome::Unsettled | Outcome::Flagged)
        );
        answered && self.unread.is_empty() && self.purpose != Purpose::Check
    }

    /// The store that made this review.
    pub fn origin(&self) -> Uuid {
        self.record.order.1
    }

    /// One of its findings, by id.
    pub fn finding(&self, id: Uuid) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.id == id)
    }

    fn begin(stored: &Stored, started: &ReviewStarted) -> Self {
        let event = &stored.event;
        Self {
            id: event.id,
            key: started.key,
            purpose: started.purpose,
            reviewer: started.text.reviewer.clone(),
            model: started.model.clone(),
            agent_run: started.agent_run.clone(),
            author: started.author.clone(),
            agent: event.agent.clone(),
            at: event.at,
            commit: started.commit.clone(),
            attempt_of: None,
            subject: started
                .text
                .message
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned(),
            paths: started.change.paths().map(str::to_owned).collect(),
            outcome: None,
            answers: BTreeMap::new(),
            unsettled: Vec::new(),
            unread: Vec::new(),
            not_shown: Vec::new(),
            duration_ms: None,
            usage: crate::Usage::default(),
            failures: Vec::new(),
            decisions: Vec::new(),
            findings: Vec::new(),
            record: ReviewRecord {
                position: stored.position,
                order: stored.order(),
                actor: event.actor.clone(),
                started: started.clone(),
                concluded: None,
                concluded_by: String::new(),
                attempts_to_land: None,
                allowed_message: None,
                last: (stored.position, event.at),
            },
        }
    }

    fn evolve(&mut self, stored: &Stored, indexes: &mut Indexes) {
        let (event, Some(body)) = (&stored.event, &stored.body) else {
            return;
        };
        let is_own = match body {
            Body::CommitLanded(_) => stored.reviews().contains(&self.id),
            _ => stored.review() == Some(self.id),
        };
        if !is_own {
            return;
        }
        let (position, at) = self.record.last;
        self.record.last = (position.max(stored.position), at.max(event.at));
        if let Body::CommitLanded(landed) = body {
            self.land(landed);
        } else {
            // Anyone may answer or judge a finding. The rest is known only where the review ran.
            self.evolve_response(event, body, indexes);
            if event.origin == self.origin() {
                self.evolve_local(stored, body, indexes);
            }
        }
    }

    fn evolve_local(&mut self, stored: &Stored, body: &Body, indexes: &mut Indexes) {
        let event = &stored.event;
        match body {
            Body::AttemptFailed(failed) => self.failures.push(Failure {
                cause: failed.cause,
                detail: failed.text.detail.clone(),
            }),
            Body::ReviewConcluded(concluded) if self.outcome.is_none() => {
                self.outcome = Some(concluded.outcome);
                self.answers.clone_from(&concluded.answers);
                self.unsettled.clone_from(&concluded.unsettled);
                self.unread.clone_from(&concluded.unread);
                self.not_shown.clone_from(&concluded.not_shown);
                self.duration_ms = concluded.duration_ms;
                self.usage = concluded.usage.unwrap_or_default().into();
                self.record.concluded_by.clone_from(&event.actor);
                self.record.concluded = Some((**concluded).clone());
            }
            Body::FindingRaised(raised) => {
                indexes.entry(event.id).or_insert(self.findings.len());
                let finding = Finding::raise(stored, raised, &self.author, &self.reviewer);
                self.findings.push(finding);
            }
            Body::FindingSettled(settled) => {
                let finding = self.finding_mut(settled.finding, indexes);
                if let Some(finding) = finding.filter(|finding| finding.status == Status::Open) {
                    finding.status = settled.settlement.into();
                    finding.settled_by = Some(settled.by_review);
                    finding.successor = settled.successor;
                    finding.record.blank_lines_only = settled.blank_lines_only;
                }
            }
            Body::CommitRefused(refused) => self.decisions.push(GateDecision {
                at: event.at,
                refusal: Some(refused.refusal),
                questions: refused.questions.clone(),
            }),
            Body::CommitAllowed(allowed) => {
                self.decisions.push(GateDecision {
                    at: event.at,
                    refusal: None,
                    questions: Vec::new(),
                });
                self.record.allowed_message = allowed.message_digest;
            }
            _ => {}
        }
    }

    fn evolve_response(&mut self, event: &Event, body: &Body, indexes: &Indexes) {
        match body {
            Body::DispositionRecorded(recorded) => {
                if let Some(finding) = self.finding_mut(recorded.finding, indexes) {
                    finding.status = recorded.disposition.into();
                    finding.reason = Some(recorded.text.reason.clone());
                    finding.answered_by = Some(speaker(event, &recorded.account));
                    finding.answered_by_agent.clone_from(&event.agent);
                    finding.via = Some(recorded.via);
                    finding.preempted = recorded.preempted;
                }
            }
            Body::FindingsFollowed(followed) => {
                let word = Arc::new(Followed {
                    follow_up: followed.follow_up,
                    commit: followed.commit.clone(),
                    by_review: followed.by_review,
                    actor: speaker(event, &followed.account),
                });
                for id in &followed.findings {
                    if let Some(finding) = self.finding_mut(*id, indexes) {
                        finding.record.followed.push(Arc::clone(&word));
                    }
                }
            }
            Body::FindingRuled(ruled) => {
                if let Some(finding) = self.finding_mut(ruled.finding, indexes) {
                    finding.ruling = Some(ruled.ruling);
                    finding.ruled_by = Some(event.actor.clone());
                    finding.ruling_reason = Some(ruled.text.reason.clone());
                }
            }
            _ => {}
        }
    }

    fn land(&mut self, landed: &CommitLanded) {
        if landed.review == Some(self.id) {
            let attempts = u32::try_from(landed.attempts.len() + 1).unwrap_or(u32::MAX);
            self.record.attempts_to_land.get_or_insert(attempts);
            self.commit = Some(landed.commit.clone());
        } else if landed.same_diff.contains(&self.id) {
            self.commit = Some(landed.commit.clone());
        } else if landed.attempts.contains(&self.id) {
            self.attempt_of = Some(landed.commit.clone());
        }
    }

    fn finding_mut(&mut self, id: Uuid, indexes: &Indexes) -> Option<&mut Finding> {
        self.findings.get_mut(*indexes.get(&id)?)
    }
}

/// Whose word an event is. An account's is worth only that of the actor who passed it on.
fn speaker(event: &Event, account: &Option<String>) -> String {
    match account {
        Some(account) => format!("{account} via {}", event.actor),
        None => event.actor.clone(),
    }
}
