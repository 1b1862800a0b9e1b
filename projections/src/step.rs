//! An event with the state of its subject just before and just after it.

use docket_events::Body;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Belief, Call, Commit, Escape, Link, Mention, Result, Review, Snapshot, Stored};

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
            let state = |review: Review| json!({ "review": review });
            // A check may have a great many findings, so a step of one shows that one alone.
            let (start, mention) = match (self.event(id)?, stored.findings()) {
                (Some(start), [finding]) if matches!(&start.body, Some(Body::ReviewStarted(it)) if it.check.is_some()) => {
                    (Some(start), Mention::id(*finding))
                }
                _ => (None, Mention::id(id)),
            };
            self.before_and_after(stored, mention, |events| {
                Review::fold(id, start.iter().chain(events)).map_or(Value::Null, state)
            })?
        } else if let Some(id) = stored.escape() {
            self.before_and_after(stored, Mention::id(id), |events| {
                Escape::fold(id, events).map_or(Value::Null, |it| json!({ "escape": it }))
            })?
        } else if let Some(id) = stored.commits().first() {
            self.before_and_after(stored, Mention::commit(id), |events| match events {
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

    /// The state before and after an event about beliefs or calls; null for any other.
    ///
    /// Feedback shows its target, or the belief that a replay is `about`, and its update.
    pub fn reason_states(&self, stored: &Stored, about: Option<&str>) -> Result<(Value, Value)> {
        let (mut before, mut after) = (Value::Null, Value::Null);
        let mut add = |key: &str, (old, new): (Value, Value)| {
            for (state, value) in [(&mut before, old), (&mut after, new)] {
                if !value.is_null() {
                    // Indexing null with a key makes an object of it.
                    state[key] = value;
                }
            }
        };
        if let Some(Body::EdgeSet(set)) = &stored.body {
            let fold = |events: &[Stored]| json!(Link::fold(&set.edge, events));
            add(
                "edge",
                self.before_and_after(stored, Mention::edge(&set.edge), fold)?,
            );
        }
        let beliefs = stored.beliefs();
        let about = about.filter(|id| beliefs.contains(id));
        if let Some(id) = about.or(beliefs.first().copied()) {
            let mut events = self.effective_belief_events(id)?;
            events.retain(|earlier| earlier.order() <= stored.order());
            let fold = |events: &[Stored]| {
                json!(Belief::fold(id, events).map(|belief| belief.at(stored.event.at)))
            };
            let new = fold(&events);
            events.pop_if(|last| last.position == stored.position);
            add("belief", (fold(&events), new));
        }
        if let Some(id) = stored.call() {
            let update = stored.resolves();
            let fold = |events: &[Stored]| match (Call::fold(id, events), update) {
                (Some(call), Some(update)) => json!(call.update(update.id)),
                (call, _) => json!(call),
            };
            let key = if update.is_some() { "update" } else { "call" };
            add(key, self.before_and_after(stored, Mention::id(id), fold)?);
        }
        Ok((before, after))
    }

    /// The fold of the events that make `mention`, without and with `stored`.
    fn before_and_after(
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
