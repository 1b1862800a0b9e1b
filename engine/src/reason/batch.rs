//! The lines of `record batch` that hold calls, workers' answers and what became of updates.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use docket_events::log::Draft;
use docket_events::{Body, UpdateState};
use docket_projections::{Payload, Snapshot, Update};
use serde::Deserialize;
use uuid::Uuid;

use super::decide::calls::{self, Checkout};
use super::decide::updates::{Moved, dismiss};
use super::external::{RefKey, UNNAMED_WORKER, recorded_under, ref_key};
use super::live::Live;
use super::{FeedbackOptions, Provenance, lookup};
use crate::text::reference_digest;
use crate::{Docket, Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReasonLine {
    payload: Box<Payload>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AnswerLine {
    /// A call's `ref` or whole id; by default, the call before this line.
    call: Option<String>,
    row: u32,
    text: String,
    worker: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UpdateLine {
    update: Option<String>,
    /// As for an answer, where `belief_id` picks the update.
    call: Option<String>,
    belief_id: Option<String>,
    state: UpdateState,
    reason: Option<String>,
    /// An update is resolved once anyway, so this adds nothing.
    #[serde(rename = "ref")]
    _reference: Option<String>,
    at: Option<DateTime<Utc>>,
}

/// As much of a call as later lines need.
#[derive(Clone)]
struct CallSummary {
    id: Uuid,
    dispatch_rows: usize,
    updates: Vec<Update>,
}

/// What a batch has recorded so far, which the views do not have yet.
pub struct CallLines<'a> {
    docket: &'a Docket,
    snapshot: &'a Snapshot<'a>,
    graph: Moved<Live<'a>>,
    checkout: Option<Checkout>,
    references: HashMap<RefKey, Uuid>,
    /// The calls that a later line can name.
    summaries: HashMap<Uuid, CallSummary>,
    latest: Option<CallSummary>,
    resolved: HashMap<Uuid, UpdateState>,
}

/// Each method returns the line's event, unless that is on record already.
impl<'a> CallLines<'a> {
    pub fn new(docket: &'a Docket, snapshot: &'a Snapshot<'a>) -> Self {
        let (references, summaries, resolved) = Default::default();
        Self {
            docket,
            snapshot,
            graph: Moved::new(Live::new(snapshot)),
            checkout: None,
            references,
            summaries,
            latest: None,
            resolved,
        }
    }

    pub fn reason(&mut self, line: &ReasonLine) -> Result<Option<Draft>> {
        let checkout = self
            .checkout
            .take()
            .map_or_else(|| self.docket.checkout(), Ok)?;
        let provenance = Provenance {
            at: line.at,
            reference: line.reference.clone(),
        };
        let draft = calls::external(
            (*line.payload).clone(),
            self.checkout.insert(checkout),
            &provenance,
        )?;
        if let Some(earlier) = self.earlier(&draft)? {
            self.latest = self.summary(earlier)?;
            return Ok(None);
        }
        self.latest = CallSummary::of(&draft);
        self.summaries.extend(
            line.reference
                .as_ref()
                .and(self.latest.clone())
                .map(|summary| (draft.id, summary)),
        );
        Ok(Some(draft))
    }

    pub fn answer(&mut self, line: &AnswerLine) -> Result<Option<Draft>> {
        let call = self.named(line.call.as_deref())?;
        let provenance = Provenance {
            at: line.at,
            reference: line.reference.clone(),
        };
        let worker = line.worker.as_deref().unwrap_or(UNNAMED_WORKER);
        let rows = (call.id, call.dispatch_rows);
        let draft = calls::external_answer(rows, line.row, worker, &line.text, &provenance)?;
        Ok(self.earlier(&draft)?.is_none().then_some(draft))
    }

    pub fn update(&mut self, line: &UpdateLine) -> Result<Option<Draft>> {
        let update = match (&line.update, &line.call, &line.belief_id) {
            (Some(typed), None, None) => lookup::update(self.snapshot, typed)?,
            (None, call, Some(belief)) => {
                let mut updates = self.named(call.as_deref())?.updates.into_iter();
                let found = updates.find(|update| update.belief_id == *belief);
                found.ok_or_else(|| {
                    Error::input(format!("that call suggested no update for `{belief}`"))
                })?
            }
            _ => {
                return Err(Error::input(
                    "give `update`, or else `belief_id` and perhaps `call`",
                ));
            }
        };
        let draft = match (
            self.resolved
                .insert(update.id, line.state)
                .unwrap_or(update.state),
            line.state,
        ) {
            (_, UpdateState::Pending) => {
                return Err(Error::input("`state` must be applied or dismissed"));
            }
            (UpdateState::Pending, UpdateState::Applied) => {
                let options = FeedbackOptions {
                    reason: line.reason.clone(),
                    ..FeedbackOptions::default()
                };
                // In a batch, a line that cannot be applied is a bad line.
                self.graph
                    .apply(&update, &options)
                    .map_err(Error::caused_by)?
            }
            (UpdateState::Pending, _) => dismiss(&update, line.reason.as_deref())?,
            (held, wanted) if held == wanted => return Ok(None),
            (held, _) => {
                return Err(Error::input(format!(
                    "the update {} was already {held}",
                    update.id
                )));
            }
        };
        Ok(Some(draft.at(line.at)))
    }

    /// The event that has this draft's ref. If there is none, the draft now has it.
    fn earlier(&mut self, draft: &Draft) -> Result<Option<Uuid>> {
        let Some(key) = ref_key(&draft.body) else {
            return Ok(None);
        };
        let earlier = self.under(key)?;
        self.references.insert(key, earlier.unwrap_or(draft.id));
        Ok(earlier)
    }

    fn under(&self, key: RefKey) -> Result<Option<Uuid>> {
        self.references
            .get(&key)
            .map_or_else(|| recorded_under(self.snapshot, key), |id| Ok(Some(*id)))
    }

    fn named(&self, typed: Option<&str>) -> Result<CallSummary> {
        let (Some(typed), Some(reference)) = (typed, reference_digest(typed)?) else {
            return self
                .latest
                .clone()
                .ok_or_else(|| Error::input("no call comes before it, and it names no `call`"));
        };
        let id = self.under((reference, None))?.or(typed.trim().parse().ok());
        let found = id.map(|id| self.summary(id)).transpose()?.flatten();
        found.ok_or_else(|| Error::input(format!("no call has the ref or the whole id `{typed}`")))
    }

    fn summary(&self, id: Uuid) -> Result<Option<CallSummary>> {
        if let Some(ours) = self.summaries.get(&id) {
            return Ok(Some(ours.clone()));
        }
        let call = self.snapshot.call(id)?;
        Ok(call.map(|call| CallSummary {
            id,
            dispatch_rows: call.payload.dispatch.len(),
            updates: call.updates,
        }))
    }
}

impl CallSummary {
    fn of(draft: &Draft) -> Option<Self> {
        let Body::ReasonCalled(called) = &draft.body else {
            return None;
        };
        Some(Self {
            id: draft.id,
            dispatch_rows: called.dispatch.len(),
            updates: Update::suggested_by(draft.id, draft.at.unwrap_or_else(Utc::now), called),
        })
    }
}
