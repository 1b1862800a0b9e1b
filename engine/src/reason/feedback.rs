//! Moving beliefs: by feedback, or by applying what a call suggested.

use std::collections::HashSet;

use docket_events::log::Draft;
use docket_events::{FeedbackGiven, Signal, UpdateDismissed, UpdateRef, UpdateState, make};
use docket_projections::{Belief, Horizon, Snapshot, Update, UpdateFilter, UpdateMove};
use serde::Serialize;
use uuid::Uuid;

use super::decide::Graph;
use super::decide::feedback::{moves, signal_of};
use super::live::Live;
use super::lookup;
use crate::audit::oversight::checked_reason;
use crate::{Docket, Error, Result};

/// How feedback is given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FeedbackOptions {
    /// Why it is given.
    pub reason: Option<String>,
    /// Move the target alone, and pass nothing on along its edges.
    pub no_propagation: bool,
    /// Move the target even if it is locked.
    pub ignore_lock: bool,
}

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
        let (id, given) = self.store.write(self.actor()?, |snapshot| {
            let target = lookup::belief(snapshot, belief)?.id;
            let given = give(&mut Live::new(snapshot), &target, signal, options)?;
            let given = given.ok_or_else(|| lookup::no_belief(belief))?;
            let draft = Draft::new(given.clone());
            let id = draft.id;
            Ok(([draft], (id, given)))
        })?;
        let belief = self.store.read(Horizon::Now, |snapshot| {
            lookup::any_belief(snapshot, &given.belief)
        })?;
        Ok(Feedback {
            id,
            signal,
            belief,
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
        self.resolve(
            |snapshot| pending(snapshot, ids),
            |graph, update| applying(graph, update, options),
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
        self.resolve(applicable, |graph, update| applying(graph, update, options))
    }

    /// Turns down all of these updates or none.
    pub fn dismiss_updates(
        &self,
        ids: &[impl ToString],
        reason: Option<&str>,
    ) -> Result<Vec<Update>> {
        self.resolve(
            |snapshot| pending(snapshot, ids),
            |_, update| dismissing(update, reason),
        )
    }

    /// Turns down every pending update of a call.
    pub fn dismiss_call(&self, call: &str, reason: Option<&str>) -> Result<Vec<Update>> {
        self.resolve(
            |snapshot| pending_of(snapshot, call),
            |_, update| dismissing(update, reason),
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
    fn resolve(
        &self,
        choose: impl Fn(&Snapshot) -> Result<Vec<Update>>,
        decide: impl Fn(&mut Live, &Update) -> Result<Draft>,
    ) -> Result<Vec<Update>> {
        let ids = self.store.write(self.actor()?, |snapshot| {
            let (updates, mut graph) = (choose(snapshot)?, Live::new(snapshot));
            let drafts: Result<Vec<_>> = updates
                .iter()
                .map(|update| decide(&mut graph, update))
                .collect();
            Ok((
                drafts?,
                Vec::from_iter(updates.iter().map(|update| update.id)),
            ))
        })?;
        self.store.read(Horizon::Now, |snapshot| {
            ids.iter()
                .map(|id| lookup::update(snapshot, &id.to_string()))
                .collect()
        })
    }
}

/// The feedback for a signal, which `graph` then shows as given. `None` if the belief is missing.
fn give(
    graph: &mut Live,
    belief: &str,
    signal: Signal,
    options: &FeedbackOptions,
) -> Result<Option<FeedbackGiven>> {
    let Some(mut target) = graph.node(belief)? else {
        return Ok(None);
    };
    target.belief.locked &= !options.ignore_lock;
    let moves = moves(graph, &target, signal, !options.no_propagation)?;
    graph.apply(&moves)?;
    Ok(Some(make!(FeedbackGiven {
        belief: belief.to_owned(),
        signal,
        propagated: !options.no_propagation,
        moves,
        text.reason: reason_given(options.reason.as_deref())?,
    })))
}

fn reason_given(reason: Option<&str>) -> Result<String> {
    Ok(reason.map(checked_reason).transpose()?.unwrap_or_default())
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

pub(super) fn applying(
    graph: &mut Live,
    update: &Update,
    options: &FeedbackOptions,
) -> Result<Draft> {
    let Update { id, belief_id, .. } = update;
    let dismiss = format!("close it with `docket updates dismiss {id}`");
    if let Some(scope) = &update.owning_scope {
        let refusal = format!("the update {id} is for a foreign belief, which `{scope}` owns");
        return Err(
            Error::refused(refusal).with_hint(format!("give the feedback there, and {dismiss}"))
        );
    }
    let signal = signal_of(update.direction).ok_or_else(|| {
        Error::refused(format!(
            "the update {id} is a `?`, which has no direction to apply"
        ))
        .with_hint(format!("decide with `docket feedback`, and {dismiss}"))
    })?;
    let mut given = give(graph, belief_id, signal, options)?.ok_or_else(|| {
        Error::input(format!(
            "the update {id} is for the belief `{belief_id}`, which is missing or retired"
        ))
        .with_hint(format!(
            "bring it in with `docket import aelfrice`, or {dismiss}"
        ))
    })?;
    given.update = Some(cited(update));
    Ok(Draft::new(given))
}

pub(super) fn dismissing(update: &Update, reason: Option<&str>) -> Result<Draft> {
    Ok(Draft::new(
        make!(UpdateDismissed { update: cited(update), text.reason: reason_given(reason)? }),
    ))
}

fn cited(update: &Update) -> UpdateRef {
    make!(UpdateRef {
        call: update.call,
        id: update.id
    })
}
