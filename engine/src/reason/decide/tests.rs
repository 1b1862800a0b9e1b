use docket_events::log::Draft;
use docket_events::{
    Body, Direction, Double, Edge, Move, ReasonCalled, ReasonVerdict, Signal, WeighedBelief, new,
};
use serde_json::{Value, json};

use super::statement::{ImportedGraph, read_graph};
use super::*;

impl Graph for ImportedGraph {
    fn node(&self, id: &str) -> Result<Option<Node>> {
        let found = self
            .beliefs
            .iter()
            .find(|belief| belief.belief == id && !belief.retired);
        Ok(found.map(|found| Node {
            belief: new!(WeighedBelief {
                id: id.to_owned(),
                alpha: found.alpha,
                beta: found.beta,
                locked: found.locked,
                leaf: self.edges.iter().all(|edge| edge.src != id),
                stale: self
                    .edges
                    .iter()
                    .any(|edge| edge.dst == id && edge.kind == "POTENTIALLY_STALE"),
            }),
            content: found.text.content.clone(),
        }))
    }

    fn edges_from(&self, id: &str) -> Result<Vec<Edge>> {
        Ok(self
            .edges
            .iter()
            .filter(|edge| edge.src == id)
            .cloned()
            .collect())
    }

    fn superseding(&self, id: &str) -> Result<Vec<Edge>> {
        Ok(self
            .edges
            .iter()
            .filter(|edge| edge.dst == id && edge.kind == "SUPERSEDES")
            .cloned()
            .collect())
    }
}

const LIMITS: Limits = Limits {
    depth: 2,
    fanout: 8,
    budget: 10,
};

fn cases(lines: &str) -> impl Iterator<Item = (Value, ImportedGraph)> {
    lines.lines().map(|line| {
        (
            serde_json::from_str(line).unwrap(),
            read_graph(line).unwrap(),
        )
    })
}

/// Beliefs as (id, alpha, beta), where `!` marks a lock and `~` a retirement; edges as "src TYPE dst".
fn graph(beliefs: &[(&str, f64, f64)], edges: &[&str]) -> ImportedGraph {
    let beliefs = beliefs.iter().map(|(id, alpha, beta)| {
        json!({"id": id.trim_end_matches(['!', '~']), "content": "", "alpha": alpha, "beta": beta,
               "locked": id.ends_with('!'), "retired": id.ends_with('~')})
    });
    let edges = edges.iter().map(|edge| {
        let words: Vec<_> = edge.split(' ').collect();
        json!({"src": words[0], "type": words[1], "dst": words[2]})
    });
    let file = json!({"beliefs": Vec::from_iter(beliefs), "edges": Vec::from_iter(edges)});
    read_graph(&file.to_string()).unwrap()
}

fn answer(graph: &ImportedGraph, limits: Limits) -> Payload {
    reason(graph, "", &["s".to_owned()], limits).unwrap().0
}

fn called(event: Draft) -> ReasonCalled {
    let Body::ReasonCalled(called) = event.body else {
        panic!("{event:?}")
    };
    *called
}

fn event(payload: &Payload) -> ReasonCalled {
    called(calls::call(payload, &Default::default(), None, None))
}

fn all_moves(graph: &impl Graph, target: Node, signal: Signal) -> Vec<Move> {
    let own = moves::own(&target, signal);
    [
        vec![own.clone()],
        moves::passed_on(graph, target, &own).unwrap(),
    ]
    .concat()
}

#[test]
fn every_graph_gets_aelfrices_payload_and_again_from_the_record_alone() {
    let mut count = 0;
    for (case, graph) in cases(include_str!("../../../tests/data/reason.jsonl")) {
        let number = |key: &str| case[key].as_u64().unwrap() as u32;
        let limits = Limits {
            depth: number("depth"),
            fanout: number("fanout"),
            budget: number("budget"),
        };
        let seeds: Vec<String> = serde_json::from_value(case["seed_ids"].clone()).unwrap();
        let query = case["query"].as_str().unwrap();
        let (payload, evidence) = reason(&graph, query, &seeds, limits).unwrap();
        let mut printed = json!(payload);
        printed.as_object_mut().unwrap().remove("rejections");
        assert_eq!(printed, case["expected"], "{}", case["name"]);

        let again = reason(
            &RecordedGraph::new(&evidence, &payload),
            query,
            &seeds,
            limits,
        )
        .unwrap();
        assert_eq!(again.0, payload, "{}", case["name"]);
        assert_eq!(Payload::of(&event(&payload)), payload);
        count += 1;
    }
    assert_eq!(count, 150);
}

#[test]
fn every_signal_moves_what_aelfrice_moves() {
    let mut count = 0;
    for (case, graph) in cases(include_str!("../../../tests/data/feedback.jsonl")) {
        let target = graph
            .node(case["belief_id"].as_str().unwrap())
            .unwrap()
            .unwrap();
        let signal = case["signal"].as_str().unwrap().parse().unwrap();
        let moves = all_moves(&graph, target, signal);
        for (id, expected) in case["expected"].as_object().unwrap() {
            let mut belief = graph.node(id).unwrap().unwrap().belief;
            for moved in moves.iter().filter(|moved| moved.belief == *id) {
                moves::apply(&mut belief, moved);
            }
            assert_eq!(
                json!({"alpha": belief.alpha.0, "beta": belief.beta.0}),
                *expected,
                "{} {id}",
                case["name"]
            );
        }
        count += 1;
    }
    assert_eq!(count, 30);
}

#[test]
fn only_the_clear_unlocked_loser_of_a_contradiction_is_rejected() {
    let rejected = |beliefs: &[(&str, f64, f64)], edges: &[&str]| -> Vec<String> {
        let rows = answer(&graph(beliefs, edges), LIMITS).rejections;
        rows.into_iter().map(|row| row.belief_id).collect()
    };
    let fork = ["s CONTRADICTS a"];
    assert_eq!(rejected(&[("s", 9.0, 1.0), ("a", 1.0, 9.0)], &fork), ["a"]);
    assert_eq!(rejected(&[("s", 0.5, 1.0), ("a", 9.0, 1.0)], &fork), ["s"]);
    assert_eq!(rejected(&[("s!", 9.0, 1.0), ("a", 1.0, 9.0)], &fork), ["a"]);
    assert_eq!(
        rejected(&[("s", 3.0, 17.0), ("a", 0.0, 9.0)], &fork),
        ["a"],
        "a gap of just 0.15"
    );
    for (why, beliefs) in [
        ("close", [("s", 9.0, 1.0), ("a", 8.0, 2.0)]),
        ("thin winner", [("s", 2.0, 0.5), ("a", 1.0, 9.0)]),
        ("locked loser", [("s!", 1.0, 9.0), ("a", 9.0, 1.0)]),
        ("loser at a gap", [("s", 9.0, 1.0), ("a", 1.0, 2.0)]),
        ("winner at a lock", [("s", 1.0, 9.0), ("a!", 9.0, 1.0)]),
    ] {
        assert!(rejected(&beliefs, &fork).is_empty(), "{why}");
    }
    let twice = [("s", 1.0, 9.0), ("a", 9.0, 1.0), ("b", 5.0, 5.0)];
    assert_eq!(
        rejected(&twice, &["s CONTRADICTS a", "s CONTRADICTS b"]),
        ["s"]
    );
}

#[test]
fn a_rejection_replaces_the_plus_one_as_a_record_but_not_in_the_payload() {
    let payload = answer(
        &graph(&[("s", 9.0, 1.0), ("a", 1.0, 9.0)], &["s CONTRADICTS a"]),
        LIMITS,
    );
    assert_eq!(payload.suggested_updates[0].direction, Direction::Up);
    let called = event(&payload);
    assert!(called.suggested_updates[0].id.is_none() && called.rejections[0].id.is_some());
}

#[test]
fn a_retired_belief_takes_a_slot_and_prevents_a_gap_but_gets_no_feedback() {
    let beliefs = [("s", 9.0, 1.0), ("a~", 9.0, 1.0), ("b", 1.0, 1.0)];
    let graph = graph(&beliefs, &["s SUPPORTS a", "s CITES b", "b CITES a"]);
    assert!(
        answer(
            &graph,
            Limits {
                fanout: 0,
                ..LIMITS
            }
        )
        .hops
        .is_empty()
    );
    assert_eq!(answer(&graph, LIMITS).verdict, ReasonVerdict::Sufficient);
    let target = graph.node("s").unwrap().unwrap();
    let moves = all_moves(&graph, target, Signal::Used);
    let moves = Vec::from_iter(
        moves
            .iter()
            .map(|moved| (moved.belief.as_str(), moved.amount)),
    );
    assert_eq!(moves, [("s", Double(1.0)), ("b", Double(0.45))]);
}

#[test]
fn every_generation_of_payload_has_a_dispatch() {
    let read = |text| {
        let (payload, at) = (calls::read_payload(text).unwrap(), Default::default());
        Payload::of(&called(
            calls::external(payload, &at, &Default::default()).unwrap(),
        ))
    };
    let oldest = read(include_str!("../../../tests/data/aelf-payload-oldest.json"));
    let middle = read(include_str!(
        "../../../tests/data/aelf-payload-dispatch.json"
    ));
    let current = read(include_str!(
        "../../../tests/data/aelf-payload-current.json"
    ));
    assert_eq!((oldest.dispatch.len(), current.dispatch.len()), (3, 4));
    assert_eq!(oldest.dispatch, middle.dispatch);
}

#[test]
fn a_bad_graph_is_refused_with_its_cause() {
    for (json, cause) in [
        (
            r#"{"beliefs":[{"id":"a","content":"","alpha":-1}]}"#,
            "belief 1: alpha is -1",
        ),
        (
            r#"{"beliefs":[{"id":"a","content":"","beta":1e999}]}"#,
            "out of range",
        ),
        (
            r#"{"beliefs":[{"id":"a","content":"","alpha":1e308,"beta":1e308}]}"#,
            "alpha + beta is inf",
        ),
        (r#"{"beliefs":[{"id":"","content":""}]}"#, "id must be"),
        (
            r#"{"beliefs":[{"id":"a","content":"x"},{"id":"a","content":"y"}]}"#,
            "belief 2 is a duplicate of belief 1",
        ),
        (
            r#"{"edges":[{"src":"a","dst":"b","type":"LIKES"}]}"#,
            "edge 1: unknown edge type: `LIKES`",
        ),
        ("{}", "neither"),
    ] {
        let error = read_graph(json).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
