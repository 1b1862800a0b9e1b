//! The demo's invented history, which must hold every kind of record.

use std::collections::BTreeSet;

use docket_events::{Body, Coverage, Purpose};
use serde_json::Value;

use crate::support::{Repo, column, items, text};

const SECRET: &str = "sample-not-a-real-login-0451";

fn distinct<'a>(rows: impl IntoIterator<Item = &'a Value>, pointer: &str) -> BTreeSet<&'a str> {
    let values = rows.into_iter().filter_map(|row| row.pointer(pointer));
    values.filter_map(Value::as_str).collect()
}

#[test]
fn a_thousand_events_hold_every_kind_of_record() {
    let demo = Repo::plain().folder("demo");
    let made = demo.json(&["demo", ".", "--events", "1000"]);
    assert!((1000..1100).contains(&made["sample_events"].as_u64().unwrap()));
    demo.docket(&["verify"]).ok();
    demo.docket(&["replay", "--check"]).ok();
    let mut events = demo.rows(&["export"]);
    events.truncate(made["sample_events"].as_u64().unwrap() as usize);
    assert!(column(&events, "at").is_sorted());
    assert_eq!(
        distinct(&events, "/type"),
        Body::KINDS.iter().copied().collect()
    );
    assert_eq!(
        distinct(&events, "/data/purpose"),
        Purpose::ALL.iter().map(|it| it.as_str()).collect()
    );
    assert_eq!(
        distinct(&events, "/data/how"),
        ["disputed", "missed", "open", "waived"].into()
    );
    let calls = events.iter().filter(|it| it["type"] == "reason_called");
    assert_eq!(distinct(calls, "/data/verdict").len(), 5);
    assert_eq!(
        distinct(&demo.rows(&["updates"]), "/state"),
        ["applied", "dismissed", "pending"].into()
    );

    audit_has_every_coverage_and_few_failures(&demo);
    findings_point_at_lines_that_changed(&demo);
    secret_is_left_only_in_git(&demo);
    demo.git(&[
        "config",
        "gpg.ssh.allowedSignersFile",
        ".git/sample_allowed_signers",
    ])
    .ok();
    let unsigned = demo.docket(&["verify", "--signed"]).exits(1);
    unsigned.says("sample-backend@").never_says("sample-lead@");
}

fn audit_has_every_coverage_and_few_failures(demo: &Repo) {
    let audit = demo.docket(&["audit", "HEAD", "--json"]).exits(1).json();
    let commits = items(&audit["commits"]);
    assert_eq!(
        distinct(commits, "/coverage"),
        Coverage::ALL.iter().map(|it| it.as_str()).collect()
    );
    let problems = Vec::from_iter(commits.iter().map(|it| items(&it["problems"])));
    assert_eq!(
        distinct(problems.iter().copied().flatten(), "/kind"),
        ["not_completed", "not_covered", "open_finding"].into()
    );
    assert!(problems.iter().filter(|it| !it.is_empty()).count() * 20 < commits.len());
}

fn findings_point_at_lines_that_changed(demo: &Repo) {
    let findings = demo.rows(&["findings", "--author", "sample"]);
    let placed = Vec::from_iter(findings.iter().filter(|it| !it["line"].is_null()));
    assert!(placed.len() * 4 > findings.len() * 3 && placed.len() < findings.len());
    for finding in placed.iter().filter(|it| !it["commit"].is_null()) {
        let (commit, path) = (text(&finding["commit"]), text(&finding["path"]));
        let lines = format!("-L{0},{0}", finding["line"]);
        assert!(!finding["severity"].is_null());
        // The commits of one squashed branch are pruned.
        if demo.git(&["rev-list", "--all"]).stdout.contains(commit) {
            demo.git(&["blame", "-l", &lines, commit, "--", path])
                .says(commit);
        }
    }
}

fn secret_is_left_only_in_git(demo: &Repo) {
    demo.docket(&["export"]).ok().never_says(SECRET);
    let leak = demo.git(&["log", "-p", "--grep", SECRET]).ok();
    leak.says(&format!("log_in(\"{SECRET}\""));
}

#[test]
fn it_needs_no_ssh_keygen_and_then_signs_nothing() {
    let demo = Repo::plain().folder("demo");
    demo.sh("mkdir ../bin && ln -s \"$(command -v git)\" ../bin/")
        .ok();
    let demo = demo.with("PATH", demo.root().join("bin"));
    demo.docket(&["demo", ".", "--events", "1"]).ok();
    assert!(demo.rows(&["log", "--type", "chain_signed"]).is_empty());
}

#[test]
fn an_audit_in_parts_gives_the_verdicts_of_a_whole_one() {
    let repo = Repo::plain().folder("demo");
    repo.docket(&["demo", ".", "--events", "2000"]).ok();
    let docket = docket_engine::Docket::open_store(repo.store(), &repo.dir);
    let audit = |size| {
        let mut commits = std::collections::BTreeMap::new();
        let each = |part: &docket_engine::Audit| {
            commits.extend(
                part.commits
                    .iter()
                    .map(|it| (it.commit.clone(), serde_json::json!(it))),
            );
            Ok(())
        };
        let whole = docket_engine::internal::audit_in_parts(
            &docket,
            &[],
            (&Default::default(), size),
            each,
        );
        (serde_json::json!(whole.unwrap()), commits)
    };
    assert!(audit(7) == audit(usize::MAX));
}
