//! What a release stored still opens, whole, and gives the answers that it gave.

use std::collections::BTreeSet;

use serde_json::Value;

use super::auditor;
use crate::support::{Repo, column, items, text};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/format-1");
const EXPORT: &str = include_str!("../data/format-1/export.jsonl");
const UPDATED_BRANCH: &str = include_str!("../data/updated-branch/export.jsonl");
const FINDINGS: &str = include_str!("../data/findings/export.jsonl");
const POLICY: &str = include_str!("../data/policy/export.jsonl");
const ESCAPES: &str = include_str!("../data/escapes/export.jsonl");
const EXPECTED: &str = include_str!("../data/format-1/expected.jsonl");

/// A later release may add fields to an object, and do nothing else.
fn check_keeps(old: &Value, new: &Value, place: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (name, old) in old {
                check_keeps(
                    old,
                    new.get(name)
                        .unwrap_or_else(|| panic!("{place}.{name} is gone")),
                    &format!("{place}.{name}"),
                );
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter()
                .zip(new)
                .for_each(|(old, new)| check_keeps(old, new, &format!("{place}[]")));
        }
        _ => assert_eq!(old, new, "{place}"),
    }
}

fn check_answers(store: &Repo) {
    assert_eq!(store.docket(&["export"]).ok().stdout, EXPORT);
    for line in EXPECTED.lines() {
        let expected: Value = serde_json::from_str(line).unwrap();
        let query = text(&expected["query"]);
        assert!(!items(&expected["answer"]).is_empty(), "{query}");
        check_keeps(
            &expected["answer"],
            &store.rows(&query.split(' ').collect::<Vec<_>>()).into(),
            query,
        );
    }
    store.docket(&["log"]).ok().never_says("cannot read");
}

#[test]
fn a_store_of_format_1_opens_and_takes_new_events() {
    let store = auditor(&Repo::plain(), "old");
    store
        .sh(&format!("cp -R '{SAMPLE}/store' store; chmod -R u+w store"))
        .ok();
    check_answers(&store);
    store
        .docket(&[
            "respond",
            &column(&store.rows(&["findings"]), "id")[0],
            "accepted",
            "-m",
            "later",
        ])
        .ok();
    assert_eq!(
        store.json(&["verify"])["events"],
        EXPORT.lines().count() + 1
    );
}

#[test]
fn a_store_of_format_2_opens_knows_every_chain_and_takes_new_events() {
    let (store, export) = (
        auditor(&Repo::plain(), "old"),
        include_str!("../data/format-2/export.jsonl"),
    );
    store
        .sh(&format!(
            "cp -R '{SAMPLE}/../format-2/store' store; chmod -R u+w store"
        ))
        .ok();
    assert_eq!(store.docket(&["export"]).ok().stdout, export);
    assert_eq!(
        store.findings("question status reason"),
        ["J7 disputed it is a debugger"]
    );
    store
        .docket_fed(&["import", "events", "-"], export)
        .ok()
        .says("Imported 0 events");
    store
        .docket(&[
            "respond",
            &store.findings("id")[0],
            "accepted",
            "-m",
            "later",
        ])
        .ok();
    assert_eq!(
        store.json(&["verify"])["events"],
        export.lines().count() + 1
    );
}

#[test]
fn an_export_of_format_1_imports() {
    let store = auditor(&Repo::plain(), "new");
    store.docket_fed(&["import", "events", "-"], EXPORT).ok();
    check_answers(&store);
}

#[test]
fn the_record_of_an_updated_branch_keeps_its_meaning() {
    let store = auditor(&Repo::plain(), "new");
    store
        .docket_fed(&["import", "events", "-"], UPDATED_BRANCH)
        .ok();
    let why = |kind: &str| {
        let event = &store.rows(&["log", "--type", kind])[0];
        store.why(text(&event["data"]["commit"]))
    };
    let (copy, waived) = (why("commit_seen"), why("commit_waived"));
    assert_eq!(
        [&copy["coverage"], &waived["coverage"]],
        ["carried", "waived"]
    );
    assert_eq!(column(items(&copy["not_shown"]), "path"), ["logo.png"]);
}

#[test]
fn the_record_of_placed_findings_keeps_its_meaning() {
    let store = auditor(&Repo::plain(), "new");
    store.docket_fed(&["import", "events", "-"], FINDINGS).ok();
    assert_eq!(
        store.findings("label line severity rule status"),
        [
            "J4.1 2 high null fixed",
            "J4.2 8 low null disputed",
            "F1 4 high E1 open",
            "F2 6 note I1 noted"
        ]
    );
}

#[test]
fn the_record_of_a_policy_keeps_its_meaning() {
    let store = auditor(&Repo::plain(), "new");
    store.docket_fed(&["import", "events", "-"], POLICY).ok();
    let why = store.why(text(
        &store.rows(&["log", "--type", "commit_approved"])[0]["data"]["commit"],
    ));
    assert_eq!(column(items(&why["approvals"]), "by"), ["lead@example.com"]);
    assert_eq!(column(items(&why["not_shown"]), "cause"), ["policy"]);
}

#[test]
fn the_record_of_escapes_keeps_its_meaning() {
    let store = auditor(&Repo::plain(), "new");
    store.docket_fed(&["import", "events", "-"], ESCAPES).ok();
    let escapes = store.rows(&["escapes", "--all"]);
    assert_eq!(
        ["how", "line", "question", "withdrawn"].map(|field| column(&escapes, field).join(" ")),
        ["missed missed", "2 1", "J4 null", "false true"]
    );
    assert!(
        !ESCAPES
            .lines()
            .any(|it| it.contains("\"escape_") && it.contains("\"critical\":true"))
    );
}

#[test]
fn the_samples_and_the_format_page_have_every_event_type() {
    let events: Vec<Value> = EXPORT
        .lines()
        .chain(UPDATED_BRANCH.lines())
        .chain(FINDINGS.lines())
        .chain(POLICY.lines())
        .chain(ESCAPES.lines())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let sampled = BTreeSet::from_iter(column(&events, "type"));
    for kind in docket_events::Body::KINDS {
        assert!(sampled.contains(*kind), "no sample has {kind}");
        assert!(
            include_str!("../../docs/format.md").contains(&format!("| `{kind}` |")),
            "{kind} is not documented"
        );
    }
}
