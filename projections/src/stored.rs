use chrono::{DateTime, Utc};
use docket_events::{Body, Change, Event, UpdateRef};
use serde::Serializer;
use uuid::Uuid;

use crate::{Result, ViewError};

/// An event at its place in this store, with its body read once.
#[derive(Clone, Debug)]
pub struct Stored {
    /// Its arrival position, from 1.
    pub position: u64,
    pub event: Event,
    /// `None` if this release cannot read it.
    pub body: Option<Body>,
}

pub(crate) fn timestamp<S: Serializer>(at: &DateTime<Utc>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&docket_events::timestamp(*at))
}

impl Stored {
    pub fn parse(position: u64, line: String) -> Result<Self> {
        let event = Event::parse(line).map_err(ViewError::undecodable)?;
        Ok(Self {
            position,
            body: event.body(),
            event,
        })
    }

    /// The place in the one order that every store agrees on.
    pub fn order(&self) -> (u64, Uuid, u64) {
        self.event.order()
    }

    /// The review that this event is a step of.
    pub fn review(&self) -> Option<Uuid> {
        match self.body.as_ref()? {
            Body::ReviewStarted(_) => Some(self.event.id),
            Body::AttemptFailed(failed) => Some(failed.review),
            Body::ReviewConcluded(concluded) => Some(concluded.review),
            Body::FindingRaised(raised) => Some(raised.review),
            Body::FindingSettled(settled) => Some(settled.review),
            Body::FindingsFollowed(followed) => Some(followed.review),
            Body::DispositionRecorded(recorded) => Some(recorded.review),
            Body::FindingRuled(ruled) => Some(ruled.review),
            Body::CommitRefused(refused) => refused.review,
            Body::CommitAllowed(allowed) => Some(allowed.review),
            _ => None,
        }
    }

    /// The findings that this event is a step of.
    pub fn findings(&self) -> &[Uuid] {
        std::slice::from_ref(match &self.body {
            Some(Body::FindingRaised(_)) => &self.event.id,
            Some(Body::FindingSettled(settled)) => &settled.finding,
            Some(Body::DispositionRecorded(recorded)) => &recorded.finding,
            Some(Body::FindingRuled(ruled)) => &ruled.finding,
            Some(Body::FindingsFollowed(followed)) => return &followed.findings,
            _ => return &[],
        })
    }

    /// Every review whose state this event can change.
    pub fn reviews(&self) -> Vec<Uuid> {
        match &self.body {
            Some(Body::CommitLanded(landed)) => {
                let cited = landed
                    .review
                    .iter()
                    .chain(&landed.attempts)
                    .chain(&landed.same_diff);
                cited.copied().collect()
            }
            _ => self.review().into_iter().collect(),
        }
    }

    /// Every commit whose state this event can change.
    pub fn commits(&self) -> Vec<&str> {
        match &self.body {
            Some(Body::ReviewStarted(started)) => started.commit.as_deref().into_iter().collect(),
            Some(Body::CommitLanded(landed)) => vec![&landed.commit],
            Some(Body::CommitRewritten(rewritten)) => vec![&rewritten.commit],
            Some(Body::CommitSeen(seen)) => vec![&seen.commit],
            Some(Body::CommitWaived(waived)) => vec![&waived.commit],
            Some(Body::CommitApproved(approved)) => vec![&approved.commit],
            Some(Body::EscapeRecorded(escape)) => {
                let all = std::iter::once(&escape.commit).chain(&escape.landed_as);
                all.map(String::as_str).collect()
            }
            Some(Body::ResponsesImported(imported)) => vec![&imported.commit],
            Some(Body::PullRequestImported(request)) => {
                let all = request
                    .commits
                    .iter()
                    .chain(&request.head)
                    .chain(&request.merge_commit);
                all.map(String::as_str).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The commit and the change that this event puts on record.
    pub(crate) fn recorded_change(&self) -> Option<(&str, &Change)> {
        match self.body.as_ref()? {
            Body::CommitLanded(landed) => Some((&landed.commit, &landed.change)),
            Body::CommitSeen(seen) => Some((&seen.commit, &seen.change)),
            Body::CommitApproved(it) if !it.withdrawn => Some((&it.commit, &it.change)),
            Body::CommitWaived(waived) => Some((&waived.commit, waived.change.as_ref()?)),
            Body::ReviewStarted(started) if started.purpose.is_on_ledger() => {
                Some((started.commit.as_deref()?, &started.change))
            }
            _ => None,
        }
    }

    /// The change that this event reviews or records.
    pub(crate) fn change(&self) -> Option<&Change> {
        match self.body.as_ref()? {
            Body::ReviewStarted(started) => Some(&started.change),
            _ => Some(self.recorded_change()?.1),
        }
    }

    /// The escape that this event is a step of.
    pub fn escape(&self) -> Option<Uuid> {
        match self.body.as_ref()? {
            Body::EscapeRecorded(_) => Some(self.event.id),
            Body::EscapeWithdrawn(withdrawn) => Some(withdrawn.escape),
            _ => None,
        }
    }

    /// The reason call that this event is a step of.
    pub fn call(&self) -> Option<Uuid> {
        match self.body.as_ref()? {
            Body::ReasonCalled(_) => Some(self.event.id),
            Body::WorkerFinished(finished) => Some(finished.call),
            _ => self.resolves().map(|update| update.call),
        }
    }

    /// The update that this event applies or dismisses.
    pub fn resolves(&self) -> Option<UpdateRef> {
        match self.body.as_ref()? {
            Body::FeedbackGiven(given) => given.update,
            Body::UpdateDismissed(dismissed) => Some(dismissed.update),
            _ => None,
        }
    }

    /// Every belief whose state this event can change, its target first.
    pub fn beliefs(&self) -> Vec<&str> {
        match &self.body {
            Some(Body::BeliefAdded(added)) => vec![&added.belief],
            Some(Body::BeliefImported(imported)) => vec![&imported.belief],
            Some(Body::BeliefMarked(marked)) => vec![&marked.belief],
            Some(Body::FeedbackGiven(given)) => given
                .moves
                .iter()
                .map(|moved| moved.belief.as_str())
                .collect(),
            _ => Vec::new(),
        }
    }
}
