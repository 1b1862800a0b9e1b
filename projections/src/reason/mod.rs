//! The belief graph, the calls made on it, and what became of their suggestions.

mod belief;
mod call;
mod counts;
mod graph;
mod listing;
mod payload;
mod rows;
mod search;

use docket_events::{Body, Digest, Edge, UpdateRef};
use serde_json::{Value, json};
use uuid::Uuid;

pub use belief::{Belief, BeliefHistory, Evidence, EvidenceChange, Link};
pub use call::{Call, Update, UpdateMove, WorkerAnswer};
pub use counts::ReasonCounts;
pub use graph::import_digest;
pub use listing::UpdateFilter;
pub use payload::{Dispatch, Hop, Impasse, Path, Payload, Seed, Suggestion};
pub(crate) use rows::refold;

use crate::mention::{Topic, leading_bits};
use crate::{Mention, Result, Snapshot, Stored};

impl Mention {
    /// Whatever changes a belief.
    pub(crate) fn belief(id: &str) -> Self {
        Self::new(Topic::Belief, Digest::of(id).leading_u64())
    }

    /// Whatever changes an edge.
    pub(crate) fn edge(edge: &Edge) -> Self {
        let parts = [edge.src.as_str(), "\0", &edge.dst, "\0", &edge.kind];
        Self::new(Topic::Edge, Digest::of_parts(parts).leading_u64())
    }

    /// Whatever applies or dismisses an update.
    pub(crate) fn resolution(update: UpdateRef) -> Self {
        Self::new(Topic::Resolution, update.id.as_u64_pair().0)
    }

    /// The calls made while a commit was checked out.
    pub(crate) fn called_on(head: Option<&str>) -> Self {
        Self::new(Topic::CalledOn, head.map_or(0, leading_bits))
    }
}

impl Stored {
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

/// What an event about beliefs or calls is indexed under.
pub(crate) fn mentions(stored: &Stored, found: &mut Vec<Mention>) {
    found.extend(stored.beliefs().into_iter().map(Mention::belief));
    found.extend(stored.call().map(Mention::id));
    found.extend(stored.resolves().map(Mention::resolution));
    match &stored.body {
        Some(Body::EdgeSet(set)) => found.push(Mention::edge(&set.edge)),
        Some(Body::ReasonCalled(called)) => {
            found.push(Mention::worktree(stored.event.origin, &called.worktree));
            found.push(Mention::called_on(called.head.as_deref()));
            found.extend(called.reference.as_ref().map(Mention::reference));
        }
        Some(Body::WorkerFinished(finished)) => {
            found.extend(finished.reference.as_ref().map(Mention::reference));
        }
        _ => {}
    }
}

impl Snapshot<'_> {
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
            add("edge", self.around(stored, Mention::edge(&set.edge), fold)?);
        }
        let beliefs = stored.beliefs();
        let about = about.filter(|id| beliefs.contains(id));
        if let Some(id) = about.or(beliefs.first().copied()) {
            let mut events = self.counted_events(id)?;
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
            add(key, self.around(stored, Mention::id(id), fold)?);
        }
        Ok((before, after))
    }
}
