//! An accepted finding, until a later commit keeps it.

use super::{TWO, code, refused_for};
use crate::support::{CLEAN, Repo};

/// A repository with one promise about line 10, its id, and a fix that is staged.
fn owing() -> (Repo, String) {
    let repo = refused_for(&TWO[..1]);
    repo.try_commit(&["Retry", "Review-Response: J4 accepted - a limit comes next"])
        .ok();
    repo.reviewer_says(CLEAN);
    repo.stage("up.py", code(&[(10, "retry(3)"), (30, "fail()")]));
    let id = repo.findings("id").remove(0);
    (repo, id)
}

#[test]
fn touching_the_place_reminds_without_a_pause() {
    let (repo, id) = owing();
    repo.try_commit(&["Limit it"])
        .ok()
        .says(&id[..8])
        .says("a limit comes next");
    repo.stage("up.py", code(&[(10, "retry(3)"), (30, "fail(name)")]));
    repo.try_commit(&["Name it"]).ok().never_says(&id[..8]);
    repo.docket(&["findings", "--status", "accepted"])
        .ok()
        .says("owed for 0 days");
}

#[test]
fn a_review_shows_that_it_is_kept_without_seeing_the_response() {
    let (repo, id) = owing();
    repo.reviewer_says("J1-J8: PASS\n");
    repo.try_commit(&["Limit it", &format!("Review-Fixes: {}", &id[..8])])
        .ok();
    let prompt = repo.prompts().pop().unwrap();
    assert!(
        prompt.contains("\nJ8.") && prompt.contains("the retry never stops"),
        "{prompt}"
    );
    assert!(!prompt.contains("a limit comes next"), "{prompt}");
    assert_eq!(
        repo.findings("status resolved_by"),
        [format!("fixed {}", repo.head())]
    );
    repo.docket(&["stats"]).ok().says("kept");
    repo.docket(&["replay", "--check"]).ok();
    repo.docket(&["rebuild"]).ok();
    assert_eq!(repo.findings("status"), ["fixed"]);
}

#[test]
fn a_claim_that_fails_is_a_new_finding() {
    let (repo, id) = owing();
    repo.reviewer_says("J1-J7: PASS\nJ8: FAIL - up.py:10 it still never stops\n");
    let claim = format!("Review-Fixes: {id}");
    repo.try_commit(&["Limit it", &claim]).exits(1);
    repo.try_commit(&["Limit it", &claim, "Review-Response: J8 disputed - it does"])
        .ok();
    assert_eq!(
        repo.findings("status resolved_by"),
        ["accepted null", "disputed null"]
    );
}

#[test]
fn an_unanswered_claim_is_owed_until_another_person_confirms_it() {
    let (repo, id) = owing();
    repo.try_commit(&["Limit it", &format!("Review-Fixes: {id}")])
        .ok();
    repo.docket(&["resolve", &id])
        .ok()
        .says("nobody has confirmed");
    repo.with("DOCKET_AGENT", "bot")
        .as_user("lead@example.com")
        .docket(&["resolve", &id]);
    assert_eq!(
        repo.findings("status resolved_by"),
        [format!("accepted {}", repo.head())]
    );
    repo.as_user("lead@example.com")
        .docket(&["resolve", &id])
        .ok();
    assert_eq!(
        repo.findings("status confirmed_by"),
        ["fixed lead@example.com"]
    );
}

#[test]
fn resolve_asks_the_reviewer_about_a_commit_that_has_landed() {
    let (repo, id) = owing();
    repo.docket(&["resolve", &id])
        .exits(1)
        .says("no later than");
    repo.try_commit(&["Limit it"]).ok();
    repo.docket(&["resolve", &id, "--by", "HEAD"]).ok();
    repo.commit("other", "other\n", "Add another");
    repo.reviewer_says("J1-J7: PASS\nJ8: FAIL - not here\n");
    repo.docket(&["resolve", &id, "--by", "HEAD"]).exits(1);
    repo.reviewer_says("J1-J8: PASS\n");
    repo.docket(&["resolve", &id, "--by", "HEAD~"]).ok();
    assert_eq!(
        repo.findings("status resolved_by")[0],
        format!("fixed {}", repo.rev("HEAD~"))
    );
}

#[test]
fn a_claim_on_no_finding_is_refused() {
    let (repo, _) = owing();
    repo.try_commit(&["Limit it", "Review-Fixes: 0000beef"])
        .exits(1)
        .says("no finding has the id");
}
