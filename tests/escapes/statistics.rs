//! Escapes in `stats`.

use serde_json::Value;

use super::started;
use crate::support::{CLEAN, Repo, column, items};

/// The escapes of each group that has any, and its rate as `count/n`.
fn grouped(repo: &Repo, by: &str) -> Vec<String> {
    let row = |group: &Value| {
        let counts = group["escapes"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, it)| **it != 0);
        let counts = String::from_iter(counts.map(|(how, count)| format!(" {count} {how}")));
        let (name, rate) = (column([group], by).remove(0), &group["escape_rate"]);
        (!counts.is_empty()).then(|| format!("{name}:{counts}, {}/{}", rate["count"], rate["n"]))
    };
    items(&repo.json(&["stats", "--by", by])["groups"])
        .iter()
        .filter_map(row)
        .collect()
}

#[test]
fn escapes_are_counted_under_the_reviews_that_they_got_past() {
    let repo = started();
    repo.docket(&["stats"]).ok().never_says("escape");
    repo.swap_flagged("step_10()", "a()", "up.py:10 slow", "disputed - no");
    repo.docket_fed(
        &["record", "review", "HEAD", "--reviewer", "second", "-"],
        CLEAN,
    )
    .ok();
    repo.commit("b.py", "b\nc\n", "Add b");
    repo.commit("fine.py", "fine\n", "Add what works");
    repo.swap_ungated("step_20()", "c()");
    repo.escape("up.py:10", &["--finding", &repo.finding_with("disputed")]);
    repo.escape("b.py:1", &["--question", "J3"]);
    repo.escape("b.py:2", &[]);
    repo.escape("up.py:20", &[]);

    let stats = repo.json(&["stats"]);
    let rate = &stats["escape_rate"];
    assert_eq!(
        [&stats["escapes"]["missed"], &rate["count"], &rate["n"]],
        [2, 3, 5]
    );
    // Wilson's interval for 3 of 5.
    let bounds = ["low", "high"].map(|it| (rate[it].as_f64().unwrap() * 1000.0).round());
    assert_eq!(bounds, [231.0, 882.0]);
    let by_reviewer = grouped(&repo, "reviewer");
    assert_eq!(
        [&by_reviewer[0], &by_reviewer[2]],
        ["second: 1 missed, 1/1", "null: 1 ungated, 0/0"]
    );
    assert!(
        by_reviewer[1].ends_with(": 1 disputed 2 missed, 2/4"),
        "{by_reviewer:?}"
    );
    assert_eq!(
        grouped(&repo, "question"),
        [
            "J3: 1 missed, 1/5",
            "J4: 1 disputed, 2/5",
            "null: 1 missed 1 ungated, 0/0"
        ]
    );
    assert_eq!(
        grouped(&repo, "path"),
        ["b.py: 2 missed, 1/1", "up.py: 1 disputed 1 ungated, 2/3"]
    );
    assert_eq!(
        grouped(&repo, "severity"),
        ["null: 1 disputed 2 missed 1 ungated, 0/0"]
    );
    assert_eq!(
        repo.json(&[
            "stats",
            "--by",
            "reviewer,question,path",
            "--as-of",
            "2999-01-01"
        ]),
        repo.json(&["stats", "--by", "reviewer,question,path"])
    );
    assert_eq!(
        repo.json(&["stats", "--until", "2001-01-01"])["escapes"]["ungated"],
        0
    );
    repo.docket(&["stats", "--by", "path"])
        .ok()
        .says("only the defects that someone recorded")
        .says("60% (23–88, n=5)");
    repo.docket(&["stats", "--format", "csv"])
        .ok()
        .says("escapes_ungated,escape_rate,")
        .says(",2,1,0,0,0,1,0.6,5,");
    repo.docket(&["report", "-o", "-"]).ok().says("It broke");
}
