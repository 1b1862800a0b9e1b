use docket_events::{Purpose, ReviewStarted};
use docket_projections::{Mention, Review, Snapshot, Stored};
use serde::Serialize;

use crate::Result;
use crate::gate::decide::is_earlier_attempt;
use crate::review::tracer::entries_between;

/// Which try at a commit a gate review was, and what had changed since the one before.
#[derive(Clone, Debug, Serialize)]
pub struct Attempt {
    pub number: usize,
    pub files_changed_since: Vec<String>,
    pub message_changed_since: bool,
    #[serde(skip)]
    pub previous: Option<Review>,
}

impl Attempt {
    pub(super) fn of(
        snapshot: &Snapshot,
        stored: &Stored,
        started: &ReviewStarted,
    ) -> Result<Option<Self>> {
        if started.purpose != Purpose::Gate {
            return Ok(None);
        }
        let mut earlier = Vec::new();
        for other in snapshot.mentioning(Mention::gate_parent(started.change.parent()))? {
            if other.event.origin == stored.event.origin && other.order() < stored.order() {
                // Whether it had landed is judged as it stood then.
                let steps = snapshot.mentioning(Mention::id(other.event.id))?;
                let review = Review::fold(
                    other.event.id,
                    steps.iter().filter(|step| step.order() < stored.order()),
                );
                earlier.extend(review.filter(|review| {
                    review.attempt_of.is_none()
                        && is_earlier_attempt(review, &started.worktree, &started.change)
                }));
            }
        }
        let previous = earlier.last().map(|review| &review.record.started);
        Ok(Some(Self {
            number: earlier.len() + 1,
            files_changed_since: (previous.iter())
                .flat_map(|previous| entries_between(&previous.change, &started.change))
                .map(|entry| entry.path)
                .collect(),
            message_changed_since: previous
                .is_some_and(|previous| previous.message_digest != started.message_digest),
            previous: earlier.pop(),
        }))
    }
}
