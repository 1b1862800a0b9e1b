//! A tool's runs over a branch.

use serde_json::{Value, json};

use super::code;
use crate::support::{Ran, Repo};

fn sarif(results: &[(&str, u32)]) -> Value {
    let result = |(rule, line): &(&str, u32)| {
        let file = json!({"uri": "file:///ci/build/up.py"});
        let place = json!({"artifactLocation": file, "region": {"startLine": line}});
        let level = if rule.starts_with('N') {
            "note"
        } else {
            "error"
        };
        json!({"ruleId": rule, "level": level, "message": {"text": "bad"}, "locations": [{"physicalLocation": place}]})
    };
    let results = Vec::from_iter(results.iter().map(result));
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]})
}

fn check(repo: &Repo, revision: &str, results: &[(&str, u32)]) -> Ran {
    repo.docket_fed(
        &["record", "check", revision, "-"],
        sarif(results).to_string(),
    )
}

/// A branch of two reviewed commits, which change lines 10 and 30.
fn branch() -> Repo {
    let repo = Repo::gated();
    repo.commit("up.py", code(&[]), "Base");
    repo.git(&["checkout", "-qb", "topic"]).ok();
    repo.commit("up.py", code(&[(10, "a()")]), "First");
    repo.commit("up.py", code(&[(10, "a()"), (30, "b()")]), "Second");
    repo
}

/// The same, with a finding on line 10 that a third commit and run have cleared.
fn cleared() -> Repo {
    let repo = branch();
    check(&repo, "main..HEAD", &[("E1", 10)]);
    repo.commit("up.py", code(&[(10, "fine()"), (30, "b()")]), "Third");
    check(&repo, "main..HEAD", &[]);
    repo
}

#[test]
fn each_result_goes_to_the_commit_that_changed_its_line() {
    let repo = branch();
    for _ in 0..2 {
        check(
            &repo,
            "main..HEAD",
            &[("E1", 10), ("E1", 20), ("E2", 30), ("N1", 30)],
        );
        let (first, second) = (repo.rev("HEAD~"), repo.head());
        assert_eq!(
            repo.findings("rule path status commit"),
            [
                format!("E1 up.py open {first}"),
                format!("E2 up.py open {second}"),
                format!("N1 up.py noted {second}")
            ]
        );
    }
    repo.docket(&["audit", "main..HEAD"])
        .exits(1)
        .says("up.py:10")
        .says("up.py:30")
        .never_says("N1");
    assert_eq!(repo.rows(&["findings", "--rule", "E2"]).len(), 1);
    repo.docket(&["stats", "--by", "rule"]).ok().says("E2");
    repo.docket(&["replay", "--check"]).ok();
}

#[test]
fn all_lines_keeps_old_problems_too() {
    let repo = branch();
    repo.docket_fed(
        &["record", "check", "HEAD", "-", "--all-lines"],
        sarif(&[("E1", 20)]).to_string(),
    );
    assert_eq!(
        repo.findings("line commit"),
        [format!("20 {}", repo.head())]
    );
}

#[test]
fn a_check_covers_no_commit() {
    let repo = Repo::plain();
    repo.commit("up.py", code(&[]), "Base");
    check(&repo, "HEAD", &[]).ok();
    repo.docket_fed(
        &["record", "review", "HEAD", "-", "--reviewer", "lint"],
        sarif(&[]).to_string(),
    )
    .ok();
    repo.docket(&["audit", "HEAD"]).exits(1);
}

#[test]
fn a_problem_that_only_moved_is_not_fixed() {
    let repo = branch();
    check(&repo, "main..HEAD", &[("E1", 10)]);
    repo.commit(
        "up.py",
        code(&[(1, "x()\ny()"), (10, "a()"), (30, "b()")]),
        "Third",
    );
    check(&repo, "HEAD", &[("E1", 11)]);
    assert_eq!(repo.findings("status"), ["open"]);
}

#[test]
fn a_failed_run_or_another_tool_clears_nothing() {
    let repo = branch();
    check(&repo, "main..HEAD", &[("E1", 10)]);
    repo.commit("up.py", code(&[(30, "b()")]), "Third");
    let (mut failed, mut other) = (sarif(&[]), sarif(&[]));
    failed["runs"][0]["invocations"] = json!([{"executionSuccessful": false}]);
    other["runs"][0]["tool"]["driver"]["name"] = json!("other");
    for report in [failed, other] {
        repo.docket_fed(&["record", "check", "HEAD", "-"], report.to_string());
        assert_eq!(repo.findings("status"), ["open"]);
    }
}

#[test]
fn a_fix_counts_only_in_a_history_that_has_it() {
    let repo = cleared();
    assert_eq!(
        repo.findings("status resolved_by"),
        [format!("fixed {}", repo.head())]
    );
    repo.docket(&["audit", "main..HEAD"]).ok();
    repo.docket(&["audit", "main..HEAD~"])
        .exits(1)
        .says("this history lacks");
}

#[test]
fn a_fix_is_followed_through_what_a_forge_does() {
    for landing in [
        "merge -q --no-ff topic -m Merge",
        "merge -q --squash topic; git -c core.hooksPath=/dev/null commit -qm Squash",
        "cherry-pick main..topic",
    ] {
        let repo = cleared();
        repo.git(&["checkout", "-q", "main"]).ok();
        repo.commit("other", "other\n", "Move main");
        repo.sh(&format!("git -c core.hooksPath=/dev/null {landing}"))
            .ok();
        repo.docket(&["audit", "main"]).ok();
    }
}

#[test]
fn a_broken_report_records_nothing() {
    let repo = branch();
    let (before, report) = (repo.rows(&["log"]).len(), sarif(&[("E1", 10)]).to_string());
    for command in [
        &["record", "check", "HEAD", "-"][..],
        &["record", "review", "HEAD", "-", "--reviewer", "x"],
    ] {
        repo.docket_fed(command, &report[..report.len() - 9])
            .exits(2)
            .says("nothing was recorded");
    }
    assert_eq!(repo.rows(&["log"]).len(), before);
}

#[test]
fn a_problem_that_a_partial_run_missed_comes_back() {
    let repo = branch();
    check(&repo, "main..HEAD", &[("E1", 10)]);
    repo.commit("other.py", "x\n", "Add another");
    check(&repo, "HEAD", &[]);
    for _ in 0..2 {
        check(&repo, "HEAD", &[("E1", 10)]);
        assert_eq!(repo.findings("status"), ["fixed", "open"]);
    }
}

#[test]
fn a_reference_is_for_one_commits_run() {
    let (repo, report) = (branch(), sarif(&[("E1", 10)]).to_string());
    let record =
        |revision| repo.docket_fed(&["record", "check", revision, "-", "--ref", "r"], &report);
    record("HEAD~").ok();
    record("HEAD~").ok();
    record("HEAD").exits(2).says("a --ref of its own");
    assert_eq!(repo.findings("rule"), ["E1"]);
}
