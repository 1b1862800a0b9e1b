//! Calls and workers' answers that were made elsewhere.

use chrono::{DateTime, Utc};
use docket_events::log::Draft;
use docket_events::{Body, Digest, WorkerFinished, make};
use docket_projections::{Call, Mention, Payload, Snapshot, ViewError, WorkerAnswer};
use uuid::Uuid;

use super::call::Place;
use super::decide::record;
use super::lookup;
use crate::history::external::reference_digest;
use crate::review::reviewer::command::STDOUT_BYTES_MAX;
use crate::{Docket, Error, Result};

/// What the record calls a worker that ran elsewhere and was given no name.
pub const UNNAMED_WORKER: &str = "external";

/// When a call or an answer was made elsewhere, and what the caller knows it by.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Provenance {
    /// Its time; by default, now.
    pub at: Option<DateTime<Utc>>,
    /// The caller's own name for it. What is recorded under one name is recorded once.
    pub reference: Option<String>,
}

impl Docket {
    /// Records a call that aelfrice made, given the JSON that `aelf reason --json` printed.
    pub fn record_reason(&self, json: &str, provenance: &Provenance) -> Result<Call> {
        let draft = call_draft(record::read_payload(json)?, &self.place()?, provenance)?;
        let id = self
            .store
            .write(self.actor()?, |snapshot| once(snapshot, draft.clone()))?;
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
        let (call, id) = self.store.write(self.actor()?, |snapshot| {
            let call = lookup::call(snapshot, call)?;
            let draft = answer_draft(
                (call.id, call.payload.dispatch.len()),
                row,
                worker,
                answer,
                provenance,
            )?;
            let (draft, id) = once(snapshot, draft)?;
            Ok((draft, (call.id, id)))
        })?;
        let mut answers = self.recorded_call(call)?.answers.into_iter();
        answers
            .find(|answer| answer.id == id)
            .ok_or_else(|| ViewError::Garbled.into())
    }
}

/// The event for a call that was made elsewhere.
pub(super) fn call_draft(
    payload: Payload,
    place: &Place,
    provenance: &Provenance,
) -> Result<Draft> {
    let mut called = record::event(&record::complete(payload)?, Uuid::new_v4);
    (called.worktree, called.head) = (place.worktree.clone(), place.head.clone());
    called.reference = reference_digest(provenance.reference.as_deref())?;
    Ok(Draft::new(called).at(provenance.at))
}

/// The event for an answer to a call that has this many dispatch rows.
pub(super) fn answer_draft(
    (call, rows): (Uuid, usize),
    row: u32,
    worker: &str,
    answer: &str,
    provenance: &Provenance,
) -> Result<Draft> {
    if !(1..=rows).contains(&(row as usize)) {
        return Err(Error::input(format!(
            "the call has no dispatch row {row}: it has {rows}, counted from 1"
        ))
        .with_hint(format!("`docket show {call}` lists them")));
    }
    let answer = answer.trim_start_matches('\u{feff}').trim();
    if answer.is_empty() {
        return Err(Error::input("the answer is empty"));
    } else if answer.len() > STDOUT_BYTES_MAX {
        return Err(Error::input(format!(
            "the answer is over {} MiB",
            STDOUT_BYTES_MAX >> 20
        )));
    }
    let finished = make!(WorkerFinished {
        call,
        row,
        reference: reference_digest(provenance.reference.as_deref())?,
        text.worker: worker.to_owned(),
        text.answer: answer.replace("\r\n", "\n"),
    });
    Ok(Draft::new(finished).at(provenance.at))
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
