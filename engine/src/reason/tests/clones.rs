//! Stores that work apart, and then exchange their events.

use std::ops::ControlFlow;

use docket_events::log::Draft;
use docket_events::{Body, EdgeType, Mark, ReasonVerdict, Signal, UpdateState};
use docket_projections::Horizon;
use docket_projections::stats::Request;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::Scratch;
use crate::history::replay::check;
use crate::{Call, FeedbackOptions, NewBelief, ReasonRequest, UpdateFilter};

const GRAPH: &str = r#"{
    "beliefs": [{"id":"a","content":"ferry dawn","alpha":9,"beta":1}, {"id":"b","content":"pier","alpha":4.1,"beta":0.7},
                {"id":"c","content":"tide","alpha":1.3,"beta":5}, {"id":"d","content":"kiosk","alpha":3.3,"beta":1.1}],
    "edges": [{"src":"a","dst":"b","type":"SUPPORTS"}, {"src":"a","dst":"c","type":"CONTRADICTS"},
              {"src":"b","dst":"d","type":"CITES"}, {"src":"d","dst":"a","type":"TESTS"}]}"#;

/// Two stores that share the graph and one call on it.
fn pair() -> ([Scratch; 2], Call) {
    let (one, other) = (Scratch::new(), Scratch::new());
    one.import_beliefs(GRAPH).unwrap();
    let call = one.reason(&ReasonRequest::new("ferry")).unwrap();
    other.pull(&one);
    ([one, other], call)
}

/// Everything that a store says about beliefs and calls.
fn answers(scratch: &Scratch) -> Value {
    let beliefs = scratch.beliefs().unwrap();
    let histories = Vec::from_iter(
        beliefs
            .iter()
            .map(|belief| scratch.belief(&belief.id).unwrap()),
    );
    let counts = scratch.read(|snapshot| Ok(snapshot.stats(&Request::default())?.reason));
    json!([
        beliefs,
        histories,
        scratch.updates(&UpdateFilter::default()).unwrap(),
        counts.unwrap()
    ])
}

#[test]
fn an_update_resolved_in_two_clones_counts_once() {
    for (dismisses, alpha, state) in [
        (false, 5.1, UpdateState::Applied),
        (true, 4.1, UpdateState::Dismissed),
    ] {
        let ([first, later], call) = pair();
        let (update, options) = ([call.updates[0].id], FeedbackOptions::default());
        if dismisses {
            first.dismiss_updates(&update, None).unwrap();
        } else {
            first.apply_updates(&update, &options).unwrap();
        }
        later
            .add_belief(&NewBelief::new("moves the clock on"))
            .unwrap();
        later.apply_updates(&update, &options).unwrap();
        later.pull(&first);
        assert_eq!(
            later
                .beliefs()
                .unwrap()
                .iter()
                .find(|belief| belief.id == "b")
                .unwrap()
                .alpha,
            alpha
        );
        assert_eq!(
            later.call(&call.id.to_string()).unwrap().updates[0].state,
            state
        );
        assert_eq!(later.evidence("d"), first.evidence("d"));
        later.assert_views_equal_a_rebuild();
    }
}

#[test]
fn applying_a_call_equals_applying_its_updates_in_turn() {
    let ([at_once, in_turn], call) = pair();
    let applied = at_once
        .apply_call(&call.id.to_string(), &FeedbackOptions::default())
        .unwrap();
    assert_eq!(applied.len(), 3);
    for update in applied {
        in_turn
            .apply_updates(&[update.id], &FeedbackOptions::default())
            .unwrap();
    }
    assert_eq!(at_once.beliefs().unwrap(), in_turn.beliefs().unwrap());
}

#[test]
fn a_call_checks_against_its_own_evidence_and_a_wrong_verdict_is_named() {
    let ([scratch, _], call) = pair();
    scratch
        .apply_call(&call.id.to_string(), &FeedbackOptions::default())
        .unwrap();
    scratch.mark_belief("b", Mark::Retired).unwrap();
    let stored = scratch
        .read(|snapshot| Ok(snapshot.event(call.id)?))
        .unwrap();
    let Some(Body::ReasonCalled(mut wrong)) = stored.unwrap().body else {
        panic!()
    };
    wrong.verdict = ReasonVerdict::Partial;
    let wrong = Draft::new(*wrong);
    scratch
        .store
        .append(scratch.actor().unwrap(), [wrong.clone()])
        .unwrap();

    let mut found = Vec::new();
    let checked = scratch.read(|snapshot| {
        check(&scratch, snapshot, &[], |difference| {
            found.push((difference.call, difference.disagreement.today));
            ControlFlow::Continue(())
        })
    });
    assert_eq!(checked.unwrap().decisions, 5);
    assert_eq!(found, [(Some(wrong.id), "SUFFICIENT".to_owned())]);
}

fn act(scratch: &Scratch, (action, one, other): (u8, usize, usize)) {
    let (ids, options) = (["a", "b", "c", "d"], FeedbackOptions::default());
    let updates = scratch.updates(&UpdateFilter::default()).unwrap();
    let update = [updates[one % updates.len()].id];
    let (id, other_id) = (ids[one], ids[other]);
    // What a rule refuses, such as a retired belief, is as good a step as any.
    let _ = match action {
        0 => scratch
            .feedback(id, Signal::ALL[other % 2], &options)
            .map(drop),
        1 => scratch.mark_belief(id, Mark::ALL[other % 3]).map(drop),
        2 => scratch
            .link_beliefs(id, other_id, EdgeType::Supports, other as f64)
            .map(drop),
        3 => scratch.reason(&ReasonRequest::new("ferry pier")).map(drop),
        4 => scratch.dismiss_updates(&update, None).map(drop),
        5 => scratch
            .import_beliefs(
                &GRAPH
                    .replace("4.1", &format!("4.{one}"))
                    .replace("pier", other_id),
            )
            .map(drop),
        6 => scratch
            .add_belief(&NewBelief {
                id: Some(id.to_owned()),
                ..NewBelief::new("ferry again")
            })
            .map(drop),
        _ => scratch.apply_updates(&update, &options).map(drop),
    };
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: prop::test_runner::RngSeed::Fixed(4), ..Default::default() })]

    #[test]
    fn any_arrival_order_gives_one_answer_and_the_past_stays_as_it_was(
        steps in prop::collection::vec((0..2_usize, (0..10_u8, 0..4_usize, 0..4_usize)), 8..20),
    ) {
        let ([mut one, other], _) = pair();
        let mut past = Vec::new();
        for (clone, step) in steps {
            act([&one, &other][clone], step);
            past.push((one.store.log.head().unwrap().events, answers(&one)));
        }
        one.pull(&other);
        other.pull(&one);
        assert_eq!(answers(&one), answers(&other));
        let [here, there] = [&one, &other].map(|scratch| {
            scratch.assert_views_equal_a_rebuild();
            scratch.reason(&ReasonRequest::new("ferry pier tide")).unwrap().payload
        });
        assert_eq!(here, there);
        for (position, then) in past {
            one.docket.horizon = Horizon::Position(position);
            assert_eq!(answers(&one), then);
        }
    }
}
