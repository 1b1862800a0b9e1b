use super::*;
use crate::support::items;

#[test]
fn a_refusal_shows_the_most_similar_findings_and_the_reviewer_sees_none() {
    let repo = Repo::gated();
    ruled(
        &repo,
        "old.py",
        "the retry loop never stops",
        "overturned",
        "the caller has a deadline",
    );
    answered(
        &repo,
        "up.py",
        "a typo in the log line",
        "disputed",
        "it is a pun",
    );
    raise(
        &repo,
        "up.py",
        "a retry loop that never stops, which nobody answered",
    );
    repo.reviewer_says(&failing("up.py:1 (high) this loop retries and never stops"));
    repo.stage("up.py", "while True: retry()\n");
    let refusal = repo.try_commit(&["Retry"]).exits(1);
    (refusal
        .says("the retry loop never stops")
        .says("the caller has a deadline"))
    .never_says("it is a pun")
    .never_says("nobody answered");
    assert!(repo.prompts().iter().all(|it| !it.contains("deadline")));
}

#[test]
fn a_reason_call_shows_precedents_with_or_without_a_belief() {
    let repo = Repo::plain();
    let finding = answered(
        &repo,
        "up.py",
        "uploads give None on failure",
        "accepted",
        "it will raise",
    );
    let ask = ["reason", "why does upload return None"];
    for seeds in [0, 1] {
        let answer = repo.json(&ask);
        assert_eq!(items(&answer["seeds"]).len(), seeds);
        assert_eq!(column(items(&answer["precedents"]), "id"), [&*finding]);
        repo.docket(&ask)
            .ok()
            .says("PRECEDENTS")
            .says("it will raise");
        repo.docket(&["belief", "add", "An upload can fail"]).ok();
    }
}

#[test]
fn a_reason_call_says_when_its_seeds_contradict_each_other() {
    let repo = Repo::plain();
    for (id, text) in [
        ("safe", "The cache is safe"),
        ("race", "Two writers corrupt the cache"),
    ] {
        repo.docket(&["belief", "add", text, "--id", id]).ok();
    }
    repo.docket(&["reason", "cache"])
        .ok()
        .never_says("contradicts");
    repo.docket(&["belief", "link", "race", "CONTRADICTS", "safe"])
        .ok();
    let answer = repo.docket(&["reason", "cache"]).ok();
    answer.says("The seed race contradicts the seed safe");
    repo.docket(&["reason", "writers"])
        .ok()
        .never_says("The seed");
}

#[test]
fn a_review_ahead_of_the_commit_shows_a_promise_that_was_kept() {
    let repo = Repo::gated();
    let promise = answered(
        &repo,
        "up.py",
        "the retry never stops",
        "accepted",
        "a cap comes next",
    );
    repo.reviewer_says("J1-J8: PASS");
    repo.commit("up.py", "cap\n", &format!("Cap\n\nReview-Fixes: {promise}"));
    assert_eq!(repo.findings("status"), ["fixed"]);
    repo.reviewer_says(&failing("the retry never stops"));
    repo.stage("up.py", "no cap\n");
    let review = repo.docket(&["review", "--staged", "-m", "Uncap"]).exits(1);
    review.says("has come up before").says("a cap comes next");
}
