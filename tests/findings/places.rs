//! Labels, places and severities, wherever findings are shown.

use serde_json::json;

use super::{TWO, refused_for};
use crate::support::{Repo, column, items};

#[test]
fn each_problem_is_shown_at_its_place_and_needs_its_own_answer() {
    let repo = refused_for(&TWO);
    assert_eq!(
        repo.findings("label path line severity"),
        ["J4.1 up.py 10 high", "J4.2 up.py 30 low"]
    );
    let first = "Review-Response: J4.1 accepted - a limit comes next";
    repo.try_commit(&["Retry", first])
        .exits(1)
        .says("up.py:30")
        .says("fail()")
        .says("Review-Response: J4.2");
    repo.try_commit(&["Retry", first, "Review-Response: J4 disputed - it does"])
        .ok();
    assert_eq!(repo.findings("status"), ["accepted", "disputed"]);
    for command in ["why", "replay", "findings"] {
        repo.docket(&[command]).ok().says("J4.2").says("up.py:30");
    }
    assert_eq!(
        column(&repo.rows(&["findings", "--severity", "low"]), "label"),
        ["J4.2"]
    );
    let stats = repo.json(&["stats", "--by", "severity"]);
    let severities = column(items(&stats["groups"]), "severity");
    assert!(
        severities.contains(&"high".into()) && severities.contains(&"low".into()),
        "{stats}"
    );
    assert_eq!(
        repo.rows(&[
            "query",
            "SELECT label, path, line FROM findings WHERE severity = 'high'"
        ]),
        [json!({"label": "J4.1", "path": "up.py", "line": 10})]
    );
    repo.docket(&["replay", "--check"]).ok();
}

#[test]
fn one_response_answers_a_whole_question() {
    let repo = refused_for(&TWO);
    repo.try_commit(&["Retry", "Review-Response: J4 accepted - later"])
        .ok();
    assert_eq!(repo.findings("status"), ["accepted", "accepted"]);
    repo.docket(&["audit", "HEAD"]).ok();
}

#[test]
fn the_built_in_reviewer_raises_one_for_each_place() {
    let repo = Repo::plain().init();
    repo.stage("a.py", "breakpoint()\nx = 1\nbreakpoint()\n");
    repo.try_commit(&["Add a"])
        .exits(1)
        .says("a.py:1")
        .says("a.py:3");
    assert_eq!(repo.findings("label line"), ["J7.1 1", "J7.2 3"]);
}

#[test]
fn the_reason_for_an_n_a_is_shown_beside_a_failure() {
    let repo = Repo::gated();
    repo.reviewer_says(
        "J1-J2: PASS\nJ3: N/A - the tests are elsewhere\nJ4: FAIL - bad\nJ5-J7: PASS\n",
    );
    repo.stage("a", "a\n");
    repo.try_commit(&["Add a"])
        .exits(1)
        .says("the tests are elsewhere");
}

#[test]
fn a_reviewer_may_answer_in_another_tools_format() {
    let repo = Repo::gated();
    let place = json!({"absolute_file_path": "/ci/checkout/src/a.py", "line_range": {"start": 2, "end": 3}});
    let finding = json!({"title": "[P1] Close the file", "body": "It leaks.", "priority": 1, "code_location": place});
    repo.reviewer_says(
        &json!({"findings": [finding], "overall_correctness": "patch is incorrect"}).to_string(),
    );
    repo.stage("src/a.py", "a\nb\nc\n");
    repo.try_commit(&["Add a"]).exits(1).says("src/a.py:2");
    repo.try_commit(&["Add a", "Review-Response: F1 disputed - it is closed"])
        .ok();
    assert_eq!(
        repo.findings("label path line end_line severity status"),
        ["F1 src/a.py 2 3 high disputed"]
    );
    repo.docket(&["audit", "HEAD"]).ok();
}

#[test]
fn a_stream_that_stops_early_covers_nothing() {
    let repo = Repo::plain();
    repo.commit("a.py", "a\n", "Add a");
    let stream = "{\"type\":\"review_context\",\"reviewType\":\"all\"}\n{\"type\":\"status\",\"phase\":\"analyzing\",\"status\":\"reviewing\"}\n";
    let record = ["record", "review", "HEAD", "-", "--reviewer", "rabbit"];
    repo.docket_fed(&record, stream);
    repo.docket(&["audit", "HEAD"]).exits(1);
    let end = "{\"type\":\"complete\",\"status\":\"review_completed\",\"findings\":0}\n";
    repo.docket_fed(&record, format!("{stream}{end}")).ok();
    repo.docket(&["audit", "HEAD"]).ok();
}

#[test]
fn findings_are_written_as_sarif_with_answers_as_suppressions() {
    let repo = refused_for(&TWO);
    repo.docket(&[
        "respond",
        &repo.findings("id")[1],
        "disputed",
        "-m",
        "it does",
    ])
    .ok();
    let sarif = repo.docket(&["findings", "--format", "sarif"]).ok().json();
    let results = items(&sarif["runs"][0]["results"]);
    assert_eq!(column(results, "level"), ["error", "warning"]);
    assert_eq!(
        results[0]["locations"][0]["physicalLocation"]["region"]["startLine"],
        10
    );
    assert_eq!(results[1]["suppressions"][0]["kind"], "external");
    assert!(
        results[1]["suppressions"][0]["justification"]
            .to_string()
            .contains("it does")
    );
}

#[test]
fn a_label_that_gets_another_question_is_counted_apart() {
    let repo = Repo::gated();
    repo.commit_flagged("a", "a\n", "Add a", "J1", "disputed - no");
    repo.commit(
        ".docket.toml",
        "[[question]]\nid = 'J1'\ntext = 'Is it fast?'\n",
        "Ask",
    );
    repo.reviewer_says("J1: PASS\n");
    repo.commit("b", "b\n", "Add b");
    let stats = repo.json(&["stats", "--by", "question"]);
    let of_j1 = items(&stats["groups"])
        .iter()
        .filter(|group| group["question"] == "J1");
    assert_eq!(of_j1.count(), 2, "{stats}");
}
