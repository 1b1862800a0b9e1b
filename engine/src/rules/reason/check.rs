//! Runs today's rules over what a call, or the applying of an update, put on record.

use docket_events::FeedbackGiven;
use docket_projections::{Call, Payload, Update};
use serde_json::{Value, json};

use super::feedback::signal_of;
use super::{Limits, Recorded};

/// A part of a decision that would now come out otherwise.
#[derive(Clone, Debug, PartialEq)]
pub struct Departure {
    pub what: &'static str,
    pub recorded: Value,
    pub now: Value,
}

/// Where a call's answer departs from today's. One made elsewhere has no evidence to run on.
pub fn of_call(call: &Call) -> Vec<Departure> {
    let Some(evidence) = &call.evidence else {
        return Vec::new();
    };
    let limits = Limits {
        depth: evidence.depth,
        fanout: evidence.fanout,
        budget: evidence.budget,
    };
    let seeds: Vec<_> = call
        .payload
        .seeds
        .iter()
        .map(|seed| seed.id.clone())
        .collect();
    let graph = Recorded::new(evidence, &call.payload);
    let now = match super::reason(&graph, &call.payload.query, &seeds, limits) {
        Ok((now, _)) => now,
        Err(refusal) => {
            return departures([(
                "verdict",
                json!(call.payload.verdict),
                json!(refusal.to_string()),
            )]);
        }
    };
    let parts = facts(&call.payload).into_iter().zip(facts(&now));
    departures(parts.map(|((what, recorded), (_, now))| (what, recorded, now)))
}

/// Where the feedback that applied an update departs from what that update gives today.
pub fn of_applying(update: &Update, given: &FeedbackGiven) -> Vec<Departure> {
    let signal = signal_of(update.direction).filter(|_| update.owning_scope.is_none());
    departures([
        ("signal", json!(given.signal), json!(signal)),
        ("belief", json!(given.belief), json!(update.belief_id)),
    ])
}

fn departures(parts: impl IntoIterator<Item = (&'static str, Value, Value)>) -> Vec<Departure> {
    let differing = parts
        .into_iter()
        .filter(|(_, recorded, now)| recorded != now);
    differing
        .map(|(what, recorded, now)| Departure {
            what,
            recorded,
            now,
        })
        .collect()
}

/// The parts of an answer without their words, which may have been masked or erased.
fn facts(payload: &Payload) -> [(&'static str, Value); 8] {
    let mut parts = [
        ("verdict", json!(payload.verdict)),
        ("seeds", json!(payload.seeds)),
        ("hops", json!(payload.hops)),
        ("paths", json!(payload.paths)),
        ("impasses", json!(payload.impasses)),
        ("dispatch", json!(payload.dispatch)),
        ("suggested_updates", json!(payload.suggested_updates)),
        ("rejections", json!(payload.rejections)),
    ];
    let rows = parts
        .iter_mut()
        .filter_map(|(_, part)| part.as_array_mut())
        .flatten();
    for row in rows.filter_map(Value::as_object_mut) {
        row.retain(|key, _| key != "note" && key != "content");
    }
    parts
}
