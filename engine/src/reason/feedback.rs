//! Moving beliefs: by feedback, or by applying what a call suggested.

use std::collections::HashSet;

use docket_events::log::Draft;
use docket_events::{Body, Signal, UpdateState};
use docket_projections::{Belief, Horizon, Snapshot, Update, UpdateFilter, UpdateMove};
use serde::Serialize;
use uuid::Uuid;

use super::decide::moves::signal_of;
use super::decide::updates::{Moved, dismiss};
use super::live::Live;
use super::{FeedbackOptions, lookup};
use crate::{Docket, Error, Result};

/// What one signal did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Feedback {
    /// Its event's id.
    pub id: Uuid,
    /// The signal.
    pub signal: Signal,
    /// The target afterwards.
    pub belief: Belief,
    /// What each belief got: the target first, then the others by id.
    pub moves: Vec<UpdateMove>,
}

impl Docket {
    /// Moves a belief's evidence, and passes a share on along its edges.
    pub fn feedback(
        &self,
        belief: &str,
        signal: Signal,
        options: &FeedbackOptions,
    ) -> Result<Feedback> {
        let event = self.write(|snapshot| {
            let target = lookup::belief(snapshot, belief)?.id;
            let event = Moved::new(Live::new(snapshot)).give((&target, signal), None, options)?;
            let event = event.ok_or_else(|| lookup::no_belief(belief))?;
            Ok(([event.clone()], event))
        })?;
        let Body::FeedbackGiven(given) = event.body else {
            return Err(Error::bug("feedback was recorded as something else"));
        };
        Ok(Feedback {
            id: event.id,
            signal,
            belief: self.recorded_belief(&given.belief)?,
            moves: given.moves.iter().map(UpdateMove::from).collect(),
        })
    }

    /// The suggested updates that match.
    pub fn updates(&self, filter: &UpdateFilter) -> Result<Vec<Update>> {
        let filter = self.with_whole_ids(filter)?;
        self.collect(|snapshot, each| snapshot.updates(&filter, each))
    }

    /// Applies all of these updates or none: `+1` as `used`, `-1` as `harmful`.
    pub fn apply_updates(
        &self,
        ids: &[impl ToString],
        options: &FeedbackOptions,
    ) -> Result<Vec<Update>> {
        self.close_updates(
            |snapshot| pending(snapshot, ids),
            |graph, update| graph.apply(update, options),
        )
    }

    /// Applies every pending `+1` and `-1` that a call suggested for a local belief.
    pub fn apply_call(&self, call: &str, options: &FeedbackOptions) -> Result<Vec<Update>> {
        let applicable = |snapshot: &Snapshot| {
            let mut updates = pending_of(snapshot, call)?;
            updates.retain(|update| {
                signal_of(update.direction).is_some() && update.owning_scope.is_none()
            });
            Ok(updates)
        };
        self.close_updates(applicable, |graph, update| graph.apply(update, options))
    }

    /// Turns down all of these updates or none.
    pub fn dismiss_updates(
        &self,
        ids: &[impl ToString],
        reason: Option<&str>,
    ) -> Result<Vec<Update>> {
        self.close_updates(
            |snapshot| pending(snapshot, ids),
            |_, update| dismiss(update, reason),
        )
    }

    /// Turns down every pending update of a call.
    pub fn dismiss_call(&self, call: &str, reason: Option<&str>) -> Result<Vec<Update>> {
        self.close_updates(
            |snapshot| pending_of(snapshot, call),
            |_, update| dismiss(update, reason),
        )
    }

    /// The same filter, with its abbreviations spelled out.
    #[doc(hidden)]
    pub fn with_whole_ids(&self, filter: &UpdateFilter) -> Result<UpdateFilter> {
        self.read(|snapshot| {
            let mut whole = filter.clone();
            if let Some(typed) = &filter.belief {
                let id = lookup::find_belief_id(snapshot, typed)?;
                whole.belief = Some(id.ok_or_else(|| lookup::no_belief(typed))?);
            }
            if let Some(typed) = &filter.call {
                whole.call = Some(lookup::call(snapshot, typed)?.id.to_string());
            }
            Ok(whole)
        })
    }

    /// Decides under the log's lock, so that two processes cannot both find an update pending.
    fn close_updates(
        &self,
        choose: impl Fn(&Snapshot) -> Result<Vec<Update>>,
        decide: impl Fn(&mut Moved<Live>, &Update) -> Result<Draft>,
    ) -> Result<Vec<Update>> {
        let ids = self.write(|snapshot| {
            let (updates, mut graph) = (choose(snapshot)?, Moved::new(Live::new(snapshot)));
            let events = updates.iter().map(|update| decide(&mut graph, update));
            let ids = Vec::from_iter(updates.iter().map(|update| update.id));
            Ok((events.collect::<Result<Vec<_>>>()?, ids))
        })?;
        self.store.read(Horizon::Now, |snapshot| {
            ids.iter()
                .map(|id| lookup::update(snapshot, &id.to_string()))
                .collect()
        })
    }
}

/// The updates that these ids name, each once. One that is resolved already is refused.
fn pending(snapshot: &Snapshot, ids: &[impl ToString]) -> Result<Vec<Update>> {
    let (mut updates, mut seen) = (Vec::new(), HashSet::new());
    for typed in ids {
        let update = lookup::update(snapshot, &typed.to_string())?;
        if let Some(by) = &update.resolved_by {
            return Err(Error::refused(format!(
                "the update {} was already {} by {by}",
                update.id, update.state
            ))
            .with_hint("an update is resolved once; `docket feedback` moves a belief directly"));
        }
        updates.extend(seen.insert(update.id).then_some(update));
    }
    Ok(updates)
}

fn pending_of(snapshot: &Snapshot, call: &str) -> Result<Vec<Update>> {
    let mut updates = lookup::call(snapshot, call)?.updates;
    updates.retain(|update| update.state == UpdateState::Pending);
    Ok(updates)
}
