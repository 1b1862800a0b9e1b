//! Turns an answer, ours or aelfrice's, into the event that records it.

use std::collections::{HashMap, HashSet};

use docket_events::{
    Direction, DispatchRow, Double, HopRow, ImpasseRow, PathRow, ReasonCalled, SeedRow, UpdateRow,
    make,
};
use docket_projections::{Payload, Suggestion};
use uuid::Uuid;

use super::statement::check_id;
use crate::{Error, Result};

const PAYLOAD_HINT: &str = "give the output of `aelf reason QUERY --json`";

/// Reads what any generation of `aelf reason --json` prints.
pub fn read_payload(text: &str) -> Result<Payload> {
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.starts_with('{') {
        return serde_json::from_str(text).map_err(|cause| {
            Error::input(format!("this is not a reason payload: {cause}")).with_hint(PAYLOAD_HINT)
        });
    }
    Err(if text.to_lowercase().contains("no seeds") {
        Error::input("aelf found no seeds for this query, so there is no call to record")
            .with_hint("ask again with other words, or with --seed-id")
    } else if text.is_empty() {
        Error::input("the payload is empty").with_hint(PAYLOAD_HINT)
    } else {
        Error::input("this is not a reason payload: it is not a JSON object")
            .with_hint(PAYLOAD_HINT)
    })
}

/// Checks a payload that was made elsewhere, and supplies its dispatch if it has none.
pub fn complete(mut payload: Payload) -> Result<Payload> {
    let updates = payload.suggested_updates.iter().chain(&payload.rejections);
    let seeds = payload.seeds.iter().map(|seed| &seed.id);
    let mut ids = seeds
        .chain(payload.hops.iter().map(|hop| &hop.id))
        .chain(updates.map(|row| &row.belief_id));
    ids.try_for_each(|id| check_id(id))?;
    if payload
        .rejections
        .iter()
        .any(|row| row.direction != Direction::Down)
    {
        return Err(Error::input("a rejection's direction must be `-1`"));
    }
    if payload.dispatch.is_empty() {
        payload.dispatch = super::dispatch(&payload.impasses);
    }
    Ok(payload)
}

/// The words of a call, each kept once.
#[derive(Default)]
struct Strings<'a> {
    all: Vec<String>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Strings<'a> {
    fn place(&mut self, text: &'a str) -> usize {
        *self.places.entry(text).or_insert_with(|| {
            self.all.push(text.to_owned());
            self.all.len() - 1
        })
    }
}

/// Parts a payload's facts from its words. `new_id` names each update.
pub fn event(payload: &Payload, mut new_id: impl FnMut() -> Uuid) -> ReasonCalled {
    let mut strings = Strings::default();
    let mut called =
        make!(ReasonCalled { verdict: payload.verdict, text.query: payload.query.clone() });
    called.seeds.extend(payload.seeds.iter().map(|seed| {
        make!(SeedRow {
            id: seed.id.clone(),
            content: strings.place(&seed.content),
            owning_scope: seed.owning_scope.clone()
        })
    }));
    called.hops.extend(payload.hops.iter().map(|hop| {
        make!(HopRow {
            id: hop.id.clone(),
            content: strings.place(&hop.content),
            score: Double(hop.score),
            depth: hop.depth,
            path: hop.path.clone(),
            owning_scope: hop.owning_scope.clone(),
        })
    }));
    called.paths.extend(payload.paths.iter().map(|path| {
        make!(PathRow {
            belief_ids: path.belief_ids.clone(),
            edge_kinds: path.edge_kinds.clone(),
            compound_confidence: Double(path.compound_confidence),
            weakest_link_belief_id: path.weakest_link_belief_id.clone(),
            fork_from: path.fork_from.clone(),
        })
    }));
    called.impasses.extend(payload.impasses.iter().map(|row| {
        make!(ImpasseRow {
            kind: row.kind,
            belief_ids: row.belief_ids.clone(),
            note: strings.place(&row.note)
        })
    }));
    called.dispatch.extend(payload.dispatch.iter().map(|row| {
        make!(DispatchRow {
            role: row.role,
            belief_ids: row.belief_ids.clone(),
            note: strings.place(&row.note)
        })
    }));
    let rejected: HashSet<_> = payload
        .rejections
        .iter()
        .map(|row| &row.belief_id)
        .collect();
    let is_replaced =
        |row: &Suggestion| row.direction == Direction::Up && rejected.contains(&row.belief_id);
    for (rows, into) in [
        (&payload.suggested_updates, &mut called.suggested_updates),
        (&payload.rejections, &mut called.rejections),
    ] {
        into.extend(rows.iter().map(|row| {
            make!(UpdateRow {
                id: (!is_replaced(row)).then(&mut new_id),
                belief_id: row.belief_id.clone(),
                direction: row.direction,
                note: strings.place(&row.note),
                owning_scope: row.owning_scope.clone(),
            })
        }));
    }
    called.text.strings = strings.all;
    called
}
