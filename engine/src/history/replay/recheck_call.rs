//! Runs today's rules over what a call, or the applying of an update, put on record.

use docket_events::{CallEvidence, FeedbackGiven, ReasonCalled};
use docket_projections::{Payload, Update};
use serde_json::{Value, json};

use super::recheck::Disagreement;
use crate::reason::decide::moves::signal_of;
use crate::reason::decide::{Limits, RecordedGraph};

/// The first part of a call's answer that would now come out otherwise.
pub fn call(called: &ReasonCalled, evidence: &CallEvidence) -> Option<Disagreement> {
    let limits = Limits {
        depth: evidence.depth,
        fanout: evidence.fanout,
        budget: evidence.budget,
    };
    let recorded = Payload::of(called);
    let seeds: Vec<_> = recorded.seeds.iter().map(|seed| seed.id.clone()).collect();
    match crate::reason::decide::reason(
        &RecordedGraph::new(evidence, &recorded),
        &recorded.query,
        &seeds,
        limits,
    ) {
        Ok((today, _)) => {
            let mut parts = facts(&recorded).into_iter().zip(facts(&today));
            parts
                .find_map(|((decision, recorded), (_, today))| compare(decision, &recorded, &today))
        }
        Err(refusal) => compare(
            "verdict",
            &json!(recorded.verdict),
            &json!(refusal.to_string()),
        ),
    }
}

/// How the feedback that applied an update departs from what that update gives today.
pub fn applying(update: &Update, given: &FeedbackGiven) -> Option<Disagreement> {
    let today = match signal_of(update.direction).filter(|_| update.owning_scope.is_none()) {
        Some(signal) => format!("{} {signal}", update.belief_id),
        None => "refused".to_owned(),
    };
    compare(
        "update",
        &json!(format!("{} {}", given.belief, given.signal)),
        &json!(today),
    )
}

fn compare(decision: &'static str, recorded: &Value, today: &Value) -> Option<Disagreement> {
    let words = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    (recorded != today).then(|| Disagreement {
        decision,
        recorded: words(recorded),
        today: words(today),
    })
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
