//! What a later attempt does to each problem of an earlier one.

use super::{TWO, code, failing, refused_for};
use crate::support::CLEAN;

#[test]
fn a_problem_is_fixed_though_its_question_fails_for_another() {
    let repo = refused_for(&TWO[..1]);
    repo.reviewer_says(&failing(&TWO[1..]));
    repo.stage("up.py", code(&[(10, "retry(3)"), (30, "fail()")]));
    repo.try_commit(&["Retry"]).exits(1);
    assert_eq!(repo.findings("line status"), ["10 fixed", "30 open"]);
}

#[test]
fn blank_lines_fix_nothing() {
    let repo = refused_for(&TWO[..1]);
    repo.reviewer_says(CLEAN);
    repo.commit(
        "up.py",
        code(&[(10, "\nretry()"), (30, "fail()\n")]),
        "Retry",
    );
    assert_eq!(repo.findings("status"), ["reworded"]);
    repo.docket(&["audit", "HEAD", "--strict"])
        .exits(1)
        .says("only blank lines had changed");
    repo.docket(&["replay", "--check"]).ok();
}

const ANSWER: &str = "Review-Response: J4.2 accepted - later";

#[test]
fn fixing_one_and_answering_the_other_lands_at_once() {
    let repo = refused_for(&TWO);
    repo.reviewer_says(&failing(&["up.py:32 (low) which file failed?"]));
    repo.stage("up.py", code(&[(10, "a()\nb()\nretry(3)"), (30, "fail()")]));
    repo.try_commit(&["Retry", ANSWER]).ok();
    assert_eq!(
        repo.findings("label line status preempted"),
        [
            "J4.1 10 fixed false",
            "J4.2 30 repeated false",
            "J4.2 32 accepted false"
        ]
    );
    repo.docket(&["audit", "HEAD", "--strict"]).ok();
    repo.docket(&["replay", "--check"]).ok();
}

#[test]
fn an_answer_does_not_pass_to_a_problem_that_was_not_shown() {
    for problems in [
        &["up.py:20 (low) something else"][..],
        &[TWO[1], "up.py:20 something else"],
    ] {
        let repo = refused_for(&TWO);
        repo.reviewer_says(&failing(problems));
        repo.stage(
            "up.py",
            code(&[(10, "retry(3)"), (20, "other()"), (30, "fail()")]),
        );
        repo.try_commit(&["Retry", ANSWER, "Review-Response: J4 accepted - all"])
            .exits(1)
            .says("something else");
    }
}

#[test]
fn a_fresh_trailer_does_not_escape_a_flagged_review() {
    let repo = refused_for(&TWO);
    let asked = repo.prompts().len();
    repo.reviewer_says(CLEAN);
    repo.try_commit(&["Retry", "Trace-Id: 1"]).exits(1);
    repo.try_commit(&["Retry", "Review-Response: J4 accepted - later\nTrace-Id: 2"])
        .ok();
    assert_eq!(repo.prompts().len(), asked);
    repo.docket(&["audit", "HEAD"]).ok();
    assert_eq!(repo.why("HEAD")["coverage"], "reviewed");
}

#[test]
fn declaring_context_asks_again() {
    let repo = refused_for(&TWO);
    repo.reviewer_says(CLEAN);
    repo.try_commit(&["Retry", "Review-Context: up.py"]).ok();
}

#[test]
fn an_answer_does_not_pass_to_a_rewritten_line_or_a_graver_problem() {
    for (line, problem) in [
        ("drop_tables()", "up.py:10 it drops data"),
        ("retry()", "up.py:10 (critical) it drops data"),
    ] {
        let repo = refused_for(&["up.py:10 a typo"]);
        repo.reviewer_says(&failing(&[problem]));
        repo.stage("up.py", code(&[(10, line)]));
        repo.try_commit(&["Retry", "Review-Response: J4 disputed - no typo"])
            .exits(1)
            .says("it drops data");
    }
}
