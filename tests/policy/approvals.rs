//! Approvals, and how they follow a change.

use super::{CI, HOOKLESS, LEAD, under};
use crate::support::{Repo, column, items};

fn approved() -> Repo {
    let repo = under("[policy]\napprovals = 1");
    repo.commit("a", "a\n", "Add a");
    repo.commit("b", "b\n", "Add b");
    repo.docket(&["approve", "main.."])
        .exits(1)
        .says("their own commit");
    repo.as_user(LEAD)
        .with("DOCKET_AGENT", "bot")
        .docket(&["approve", "main.."])
        .exits(1);
    repo.resolves("main..", &["approvals", "approvals"], &repo.as_user(LEAD));
    repo
}

#[test]
fn an_approval_follows_rewrites_and_covers_nothing_later() {
    let repo = approved();
    repo.sh("git checkout -q main; echo m > m; git add m; git commit -qm Main; git rebase -q main topic; git commit -q --amend -m 'Add the file b'").ok();
    assert_eq!(repo.problems("main.."), [""; 0]);
    for style in ["merge", "squash", "rebase"] {
        let fresh = repo.landed(style);
        assert_eq!(fresh.problems("before.."), [""; 0], "{style}");
        let revision = if style == "merge" { "HEAD^2" } else { "HEAD" };
        fresh
            .docket(&["why", revision])
            .ok()
            .says("Approved")
            .says(LEAD);
    }
    repo.sh("echo more >> b; git commit -qa --amend --no-edit")
        .ok();
    assert_eq!(repo.problems("main.."), ["approvals"]);
}

#[test]
fn a_squash_with_one_commit_that_nobody_approved_fails() {
    let repo = approved();
    repo.commit("c", "c\n", "Add c");
    let fresh = repo.landed("squash");
    fresh.resolves("before..", &["approvals"], &fresh.as_user(LEAD));
}

#[test]
fn whoever_only_squashed_it_is_not_its_author() {
    for git in ["git", HOOKLESS] {
        let repo = approved();
        repo.as_user(LEAD)
            .sh(&format!(
                "git checkout -q main; {git} merge -q --squash topic; {git} commit -qm Squash"
            ))
            .ok();
        let audit = repo.json(&["audit", "HEAD^!"]);
        assert_eq!(
            column(items(&audit["commits"]), "approvers"),
            [format!("[\"{LEAD}\"]")]
        );
    }
}

#[test]
fn whoever_committed_it_is_its_author() {
    let repo = under("[policy]\napprovals = 1");
    repo.sh("echo a > a; git add a; git commit -qm A --author 'Other <other@example.com>'")
        .ok();
    repo.docket(&["approve", "HEAD"]).exits(1);
    repo.as_user("OTHER@example.com")
        .docket(&["approve", "HEAD"])
        .exits(1);
}

#[test]
fn a_person_counts_once_and_can_take_it_back() {
    let repo = under("[policy]\napprovals = 1\n[[rule]]\npaths = ['auth/**']\napprovals = 2");
    repo.commit("auth/a", "a\n", "Add a");
    repo.commit("b", "b\n", "Add b");
    for lead in [LEAD, "Lead@Example.com"] {
        repo.as_user(lead).docket(&["approve", "main.."]).ok();
    }
    repo.resolves("main..", &["approvals"], &repo.as_user(CI));
    let fresh = repo.landed("squash");
    assert_eq!(fresh.problems("before.."), [""; 0]);
    fresh
        .as_user(CI)
        .docket(&["approve", "--withdraw", "HEAD"])
        .ok()
        .says("1 commit");
    fresh
        .docket(&["audit", "before.."])
        .exits(1)
        .says("1 of the 2 approvals");
}

#[test]
fn a_committer_is_still_known_once_the_original_is_gone() {
    let repo = under("[policy]\napprovals = 1");
    repo.sh(&format!(
        "echo a > a; git add a; {HOOKLESS} commit -qm A --author 'Other <other@example.com>'"
    ))
    .ok();
    repo.as_user(CI).docket(&["review"]).ok();
    repo.landed("squash")
        .docket(&["approve", "HEAD"])
        .exits(1)
        .says("their own commit");
}
