//! A reason call, as a fold of its event, its workers' answers and its updates' resolutions.

use std::borrow::Borrow;

use chrono::{DateTime, Utc};
use docket_events::{
    Body, CallEvidence, Direction, FailureCause, ReasonCalled, Role, UpdateState, WorkerFinished,
};
use serde::Serialize;
use uuid::Uuid;

use super::payload::{Payload, string};
use crate::Stored;

/// A question put to the belief graph, its answer, and what came of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// Its id.
    pub id: Uuid,
    /// When it was made.
    pub at: DateTime<Utc>,
    /// Who made it.
    pub actor: String,
    /// The coding agent that made it for them.
    pub agent: Option<String>,
    /// The worktree: empty for the main one, else git's name for it.
    pub worktree: String,
    /// The commit that was checked out.
    pub head: Option<String>,
    /// Whether it was made elsewhere and recorded here.
    pub external: bool,
    /// The answer, as it was given.
    #[serde(flatten)]
    pub payload: Payload,
    /// Its suggestions as records, in which a rejection replaces the belief's `+1`.
    pub updates: Vec<Update>,
    /// What its workers said, oldest first.
    pub answers: Vec<WorkerAnswer>,
    /// What the walk read.
    #[doc(hidden)]
    #[serde(skip)]
    pub evidence: Option<CallEvidence>,
    /// Its place in the fold.
    #[doc(hidden)]
    #[serde(skip)]
    pub order: (u64, Uuid, u64),
}

/// A suggested update, and what became of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Update {
    /// Its id.
    pub id: Uuid,
    /// The call that suggested it.
    pub call: Uuid,
    /// When that was.
    pub at: DateTime<Utc>,
    /// The belief.
    pub belief_id: String,
    /// Which way.
    pub direction: Direction,
    /// Why.
    pub note: String,
    /// The peer store that owns the belief; none for a local one.
    pub owning_scope: Option<String>,
    /// What became of it.
    pub state: UpdateState,
    /// Who applied or dismissed it.
    pub resolved_by: Option<String>,
    /// When they did.
    pub resolved_at: Option<DateTime<Utc>>,
    /// The reason that they gave.
    pub reason: Option<String>,
    /// What applying it moved.
    pub moves: Vec<UpdateMove>,
}

/// What feedback brought one belief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct UpdateMove {
    /// The belief.
    pub belief_id: String,
    /// Added to `alpha` if positive; otherwise its size is added to `beta`.
    pub amount: f64,
    /// Whether a lock kept the belief from moving.
    pub held: bool,
}

#[doc(hidden)]
impl From<&docket_events::Move> for UpdateMove {
    fn from(moved: &docket_events::Move) -> Self {
        Self {
            belief_id: moved.belief.clone(),
            amount: moved.amount.0,
            held: moved.held,
        }
    }
}

/// What a worker said about a dispatch row, or why it said nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WorkerAnswer {
    /// Its id.
    pub id: Uuid,
    /// The call.
    pub call: Uuid,
    /// The dispatch row, from 1.
    pub row: u32,
    /// That row's role.
    pub role: Role,
    /// When it was recorded.
    pub at: DateTime<Utc>,
    /// The worker's name or command.
    pub worker: String,
    /// Whether it ran elsewhere.
    pub external: bool,
    /// Whether it gave an answer.
    pub ok: bool,
    /// What it printed.
    pub answer: String,
    /// Why it failed.
    pub failure: Option<FailureCause>,
    /// Why it failed or was stopped, in a sentence.
    pub detail: Option<String>,
    /// How long it ran, if that is known.
    pub duration_ms: Option<u64>,
}

impl Update {
    /// The updates that a call suggests, all still pending.
    #[doc(hidden)]
    pub fn suggested_by(call: Uuid, at: DateTime<Utc>, called: &ReasonCalled) -> Vec<Self> {
        let rows = called.suggested_updates.iter().chain(&called.rejections);
        let updates = rows.filter_map(|row| {
            Some(Self {
                id: row.id?,
                call,
                at,
                belief_id: row.belief_id.clone(),
                direction: row.direction,
                note: string(called, row.note),
                owning_scope: row.owning_scope.clone(),
                state: UpdateState::Pending,
                resolved_by: None,
                resolved_at: None,
                reason: None,
                moves: Vec::new(),
            })
        });
        updates.collect()
    }
}

impl Call {
    /// One of its updates.
    pub fn update(&self, id: Uuid) -> Option<&Update> {
        self.updates.iter().find(|update| update.id == id)
    }

    /// `events` are in fold order.
    pub(crate) fn fold(id: Uuid, events: &[impl Borrow<Stored>]) -> Option<Self> {
        let steps = events.iter().map(Borrow::<Stored>::borrow);
        let steps = steps.filter(|stored| stored.call() == Some(id));
        let mut call = steps.clone().find_map(|stored| match &stored.body {
            Some(Body::ReasonCalled(called)) => Some(Self::new(stored, called)),
            _ => None,
        })?;
        for stored in steps {
            match &stored.body {
                Some(Body::WorkerFinished(finished)) => call.add_answer(stored, finished),
                _ => call.resolve(stored),
            }
        }
        Some(call)
    }

    fn new(stored: &Stored, called: &ReasonCalled) -> Self {
        let event = &stored.event;
        Self {
            id: event.id,
            at: event.at,
            actor: event.actor.clone(),
            agent: event.agent.clone(),
            worktree: called.worktree.clone(),
            head: called.head.clone(),
            external: called.evidence.is_none(),
            payload: Payload::of(called),
            updates: Update::suggested_by(event.id, event.at, called),
            answers: Vec::new(),
            evidence: called.evidence.clone(),
            order: stored.order(),
        }
    }

    fn add_answer(&mut self, stored: &Stored, finished: &WorkerFinished) {
        let index = (finished.row as usize).checked_sub(1);
        let Some(row) = index.and_then(|index| self.payload.dispatch.get(index)) else {
            return;
        };
        self.answers.push(WorkerAnswer {
            id: stored.event.id,
            call: self.id,
            row: finished.row,
            role: row.role,
            at: stored.event.at,
            worker: finished.text.worker.clone(),
            external: finished.prompt.is_none(),
            ok: finished.failure.is_none() && !finished.interrupted,
            answer: finished.text.answer.clone(),
            failure: finished.failure,
            detail: finished.text.detail.clone(),
            duration_ms: finished.duration_ms,
        });
    }

    /// Only the first resolution of an update counts.
    fn resolve(&mut self, stored: &Stored) {
        let id = stored.resolves().map(|update| update.id);
        let is_open =
            |update: &&mut Update| Some(update.id) == id && update.state == UpdateState::Pending;
        let Some(update) = self.updates.iter_mut().find(is_open) else {
            return;
        };
        let (state, text) = match &stored.body {
            Some(Body::FeedbackGiven(given)) => {
                update.moves = given.moves.iter().map(UpdateMove::from).collect();
                (UpdateState::Applied, &given.text)
            }
            Some(Body::UpdateDismissed(dismissed)) => (UpdateState::Dismissed, &dismissed.text),
            _ => return,
        };
        update.state = state;
        update.resolved_by = Some(stored.event.actor.clone());
        update.resolved_at = Some(stored.event.at);
        update.reason = Some(text.reason.clone()).filter(|reason| !reason.is_empty());
    }
}
