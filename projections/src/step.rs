//! An event with the state of its subject just before and just after it.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Commit, Mention, Result, Review, Snapshot, Stored};

/// One step of a replay. A state is keyed by its subject, as `{"review":…}`; null before the first.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    pub event: docket_events::Event,
    pub before: Value,
    pub after: Value,
}

impl Snapshot<'_> {
    /// What `stored` changed, in fold order.
    pub fn step(&self, stored: &Stored) -> Result<Step> {
        let (before, after) = if let Some(id) = stored.review() {
            self.around(stored, Mention::id(id), |events| {
                Review::fold(id, events).map_or(Value::Null, |review| json!({ "review": review }))
            })?
        } else if let Some(id) = stored.commits().first() {
            self.around(stored, Mention::commit(id), |events| match events {
                [] => Value::Null,
                events => json!({ "commit": Commit::fold(id, events) }),
            })?
        } else {
            self.reason_states(stored, None)?
        };
        Ok(Step {
            event: stored.event.clone(),
            before,
            after,
        })
    }

    /// The fold of the events that make `mention`, without and with `stored`.
    pub(crate) fn around(
        &self,
        stored: &Stored,
        mention: Mention,
        fold: impl Fn(&[Stored]) -> Value,
    ) -> Result<(Value, Value)> {
        let mut events = self.mentioning(mention)?;
        events.retain(|earlier| earlier.order() < stored.order());
        let before = fold(&events);
        events.push(stored.clone());
        Ok((before, fold(&events)))
    }
}
