//! Turns what a user typed into a belief, a call or an update.

use std::ops::ControlFlow;

use docket_events::Body;
use docket_projections::{Belief, BeliefHistory, Call, Snapshot, Stored, Update};

use super::live::moment;
use crate::lookup::{ambiguous, find_event};
use crate::{Error, Result};

/// Imported ids can be as short as `b1`, where a slip must not pass for the start of `b12`.
const ABBREVIATION_CHARS_MIN: usize = 4;
const EXAMPLES_MAX: u32 = 4;

/// Any record that has an id.
pub enum Named {
    Event(Box<Stored>),
    Update(Box<Update>),
    Belief(String),
}

/// Whether `typed` is the whole id of a belief, which wins over any abbreviation.
pub fn is_belief_id(snapshot: &Snapshot, typed: &str) -> Result<bool> {
    Ok(snapshot.belief(typed)?.is_some())
}

/// The one event, update or belief whose id is, or begins with, `typed`.
pub fn find_named(snapshot: &Snapshot, typed: &str) -> Result<Option<Named>> {
    if is_belief_id(snapshot, typed)? {
        return Ok(Some(Named::Belief(typed.to_owned())));
    }
    let event = find_event(snapshot, typed, |_| true)?;
    let found = [
        event.map(|stored| (stored.event.id.to_string(), Named::Event(stored.into()))),
        find_update(snapshot, typed)?
            .map(|update| (update.id.to_string(), Named::Update(update.into()))),
        find_belief_history(snapshot, typed)?
            .map(|found| (found.belief.id.clone(), Named::Belief(found.belief.id))),
    ];
    let (ids, mut named): (Vec<_>, Vec<_>) = found.into_iter().flatten().unzip();
    if ids.len() > 1 {
        return Err(ambiguous(typed, &ids));
    }
    Ok(named.pop())
}

/// The beliefs that are wanted, by id, with their locks as they count at the horizon.
pub fn each_belief(
    snapshot: &Snapshot,
    is_wanted: impl Fn(&Belief) -> bool,
    mut each: impl FnMut(Belief) -> ControlFlow<()>,
) -> Result<()> {
    let time = moment(snapshot)?;
    Ok(snapshot.beliefs(|belief| {
        Some(belief.at(time))
            .filter(&is_wanted)
            .map_or(ControlFlow::Continue(()), &mut each)
    })?)
}

/// The whole id of a belief that the graph or an update knows. An exact id wins.
pub fn find_belief_id(snapshot: &Snapshot, typed: &str) -> Result<Option<String>> {
    let mut ids = snapshot.belief_ids_beginning(typed, EXAMPLES_MAX)?;
    if ids.first().is_some_and(|first| first == typed) {
        ids.truncate(1);
    } else if typed.chars().count() < ABBREVIATION_CHARS_MIN {
        ids.clear();
    } else if ids.len() > 1 {
        return Err(ambiguous(typed, &ids));
    }
    Ok(ids.pop())
}

/// A belief, retired or not, with its edges and its history.
pub fn find_belief_history(snapshot: &Snapshot, typed: &str) -> Result<Option<BeliefHistory>> {
    let id = find_belief_id(snapshot, typed)?;
    let Some(mut found) = id
        .map(|id| snapshot.belief_history(&id))
        .transpose()?
        .flatten()
    else {
        return Ok(None);
    };
    found.belief = found.belief.at(moment(snapshot)?);
    Ok(Some(found))
}

/// A belief as it is now, retired or not.
pub(super) fn any_belief(snapshot: &Snapshot, typed: &str) -> Result<Belief> {
    let id = find_belief_id(snapshot, typed)?;
    let found = id
        .map(|id| snapshot.current_belief(&id))
        .transpose()?
        .flatten();
    Ok(found.ok_or_else(|| no_belief(typed))?.at(moment(snapshot)?))
}

/// A belief that is in use now.
pub(super) fn belief(snapshot: &Snapshot, typed: &str) -> Result<Belief> {
    match any_belief(snapshot, typed)? {
        Belief {
            retired: true, id, ..
        } => Err(Error::input(format!("the belief `{id}` is retired"))
            .with_hint("`docket belief add --id ID TEXT` states it afresh")),
        belief => Ok(belief),
    }
}

pub(super) fn no_belief(typed: &str) -> Error {
    Error::input(format!("no belief has the id `{typed}`"))
        .with_hint("`docket belief list` lists the ids")
}

pub fn call(snapshot: &Snapshot, typed: &str) -> Result<Call> {
    let found = find_event(snapshot, typed, |stored| {
        matches!(stored.body, Some(Body::ReasonCalled(_)))
    })?;
    let call = found
        .map(|stored| snapshot.call(stored.event.id))
        .transpose()?
        .flatten();
    call.ok_or_else(|| {
        Error::input(format!("no reason call has the id `{typed}`"))
            .with_hint("`docket log --type reason_called` lists the ids")
    })
}

fn find_update(snapshot: &Snapshot, typed: &str) -> Result<Option<Update>> {
    let mut updates = snapshot.updates_beginning(typed.trim(), EXAMPLES_MAX)?;
    if updates.len() > 1 {
        return Err(ambiguous(
            typed,
            &Vec::from_iter(updates.iter().map(|update| update.id.to_string())),
        ));
    }
    Ok(updates.pop())
}

pub(super) fn update(snapshot: &Snapshot, typed: &str) -> Result<Update> {
    find_update(snapshot, typed)?.ok_or_else(|| {
        Error::input(format!("no suggested update has the id `{typed}`"))
            .with_hint("`docket updates` lists the ids")
    })
}
