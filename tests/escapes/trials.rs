//! `replay --escapes`.

use serde_json::Value;

use super::{failing, fields, squashed, started};
use crate::support::{Repo, column, items};

/// Tries a reviewer that always finds this problem, and keeps its prompts.
fn tried(repo: &Repo, problem: &str, more: &[&str]) -> Value {
    let review = repo.folder("candidate").write("review", failing(problem));
    let reviewer = format!("cat >> '{0}.prompts'; cat '{0}'", review.display());
    repo.json(&[&["replay", "--escapes", "--reviewer", &reviewer], more].concat())
}

#[test]
fn a_defect_is_caught_only_by_a_finding_at_its_place() {
    let (repo, [first, second, third]) = squashed();
    repo.escape("up.py:12", &[]);
    repo.escape("up.py:32", &[]);
    repo.escape(&third, &[]);
    repo.escape(&third, &["--question", "J4"]);
    let wrong = repo.escape_id("up.py:20", &[]);
    repo.docket(&["escape", "--withdraw", &wrong, "-m", "No"])
        .ok();
    let before = (
        repo.json(&["stats"]),
        repo.rows(&["findings"]),
        repo.why("HEAD"),
    );

    let trial = tried(&repo, "up.py:11 it never stops", &[]);
    assert_eq!(
        fields(items(&trial["escapes"]), "commit result"),
        [
            format!("{first} caught"),
            format!("{second} elsewhere"),
            format!("{third} no_place"),
            format!("{third} caught")
        ]
    );
    assert_eq!([&trial["caught"]["count"], &trial["caught"]["n"]], [2, 3]);
    assert_eq!([&trial["reviews"], &trial["other_findings"]], [3, 1]);
    assert_eq!(repo.rows(&["ledger", "--purpose", "trial"]).len(), 3);
    assert!(
        !repo
            .folder("candidate")
            .read("review.prompts")
            .contains("It broke")
    );
    assert_eq!(
        before,
        (
            repo.json(&["stats"]),
            repo.rows(&["findings"]),
            repo.why("HEAD")
        )
    );
    let only = tried(&repo, "up.py:30 no file is named", &[&second]);
    assert_eq!(column(items(&only["escapes"]), "result"), ["caught"]);
}

#[test]
fn the_squash_stands_in_for_a_commit_that_is_gone() {
    let (repo, [_, second, _]) = squashed();
    repo.escape("up.py:12", &[]);
    repo.escape(&second, &[]);
    let trial = tried(&repo.without_the_branch(), "up.py:15 it never stops", &[]);
    assert_eq!(
        fields(items(&trial["escapes"]), "commit result"),
        [format!("{} caught", repo.head())]
    );
    assert_eq!(trial["skipped"], 1);
}

#[test]
fn a_reviewer_that_fails_is_not_said_to_have_missed_anything() {
    let repo = started();
    repo.docket(&["replay", "--escapes"])
        .exits(2)
        .says("--reviewer");
    repo.docket(&["replay", "--escapes", "--reviewer", "false"])
        .ok()
        .says("on 0 escapes");
    repo.git(&["config", "docket.attempts", "1"]).ok();
    let wrote = repo.swap_ungated("step_5()", "a()");
    repo.swap("a()", "b()");
    repo.escape(&wrote, &["--fixed-by", "HEAD"]);
    let failed = repo
        .docket(&["replay", "--escapes", "--reviewer", "false", "--json"])
        .exits(1)
        .json();
    assert_eq!([&failed["failed"], &failed["caught"]["n"]], [1, 0]);
    repo.docket(&["replay", "--escapes", "--reviewer", "builtin"])
        .ok()
        .says("flagged nothing")
        .says("0 of 1");
}
