//! Calls and workers' answers that were made elsewhere.

use docket_events::log::Draft;
use docket_events::{Body, Digest};
use docket_projections::{Call, Mention, Snapshot, WorkerAnswer};
use uuid::Uuid;

use super::decide::calls;
use super::{Provenance, lookup};
use crate::{Docket, Error, Result};

/// What the record calls a worker that ran elsewhere and was given no name.
pub const UNNAMED_WORKER: &str = "external";

impl Docket {
    /// Records a call that aelfrice made, given the JSON that `aelf reason --json` printed.
    pub fn record_reason(&self, json: &str, provenance: &Provenance) -> Result<Call> {
        let draft = calls::external(calls::read_payload(json)?, &self.checkout()?, provenance)?;
        let id = self.write(|snapshot| once(snapshot, draft.clone()))?;
        self.recorded_call(id)
    }

    /// Records what a worker that ran elsewhere said about a call's dispatch row, counted from 1.
    pub fn record_answer(
        &self,
        call: &str,
        row: u32,
        worker: &str,
        answer: &str,
        provenance: &Provenance,
    ) -> Result<WorkerAnswer> {
        let (call, id) = self.write(|snapshot| {
            let call = lookup::call(snapshot, call)?;
            let rows = (call.id, call.payload.dispatch.len());
            let draft = calls::external_answer(rows, row, worker, answer, provenance)?;
            let (draft, id) = once(snapshot, draft)?;
            Ok((draft, (call.id, id)))
        })?;
        let mut answers = self.recorded_call(call)?.answers.into_iter();
        answers
            .find(|answer| answer.id == id)
            .ok_or_else(|| Error::bug(format!("answer {id} is recorded, but cannot be found")))
    }
}

/// A ref names one call, or one answer to each row of a call.
pub(super) type RefKey = (Digest, Option<(Uuid, u32)>);

/// What makes two records the same one, if the caller gave a ref.
pub(super) fn ref_key(body: &Body) -> Option<RefKey> {
    match body {
        Body::ReasonCalled(called) => Some((called.reference?, None)),
        Body::WorkerFinished(finished) => {
            Some((finished.reference?, Some((finished.call, finished.row))))
        }
        _ => None,
    }
}

/// The event that is on record under a ref.
pub(super) fn recorded_under(snapshot: &Snapshot, key: RefKey) -> Result<Option<Uuid>> {
    let mut events = snapshot.mentioning(Mention::reference(&key.0))?.into_iter();
    let found = events.find(|stored| stored.body.as_ref().and_then(ref_key) == Some(key));
    Ok(found.map(|stored| stored.event.id))
}

/// The draft if it is new, and the id that it is on record under either way.
fn once(snapshot: &Snapshot, draft: Draft) -> Result<(Option<Draft>, Uuid)> {
    let earlier = ref_key(&draft.body)
        .map(|key| recorded_under(snapshot, key))
        .transpose()?
        .flatten();
    let id = earlier.unwrap_or(draft.id);
    Ok((earlier.is_none().then_some(draft), id))
}
