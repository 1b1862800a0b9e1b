//! Reviews at the push, among the other things that people do with git.

use super::REVIEWER;
use super::push::deferring;

#[test]
fn one_commits_reviewer_is_not_the_next_ones() {
    let repo = deferring();
    repo.hold_reviews();
    repo.stage("first", "first\n");
    let reviewer = repo.git(&["config", "docket.reviewer"]).ok().stdout;
    let lenient = format!("{} | sed s/FAIL.*/PASS/", reviewer.trim());
    repo.with("GIT_CONFIG_COUNT", "1")
        .with("GIT_CONFIG_KEY_0", "docket.reviewer")
        .with("GIT_CONFIG_VALUE_0", &lenient)
        .try_commit(&["First"])
        .ok();
    repo.wait_for_running(1);
    repo.commit("a", "BAD\n", "Add a");
    repo.docket(&["status"])
        .ok()
        .says("Not reviewed")
        .never_says("without the gate");
    repo.release_reviews();
    repo.wait_for_background();
    repo.push().exits(1).says("it is bad");
}

#[test]
fn the_worker_holds_nothing_of_the_commit_that_started_it() {
    let repo = deferring();
    repo.hold_reviews();
    // The pipe ends only when nobody holds descriptor 7.
    repo.sh("git worktree add -q ../side; (cd ../side; echo s > s; git add s; git commit -qm Side 7>&1 | cat)").ok();
    repo.wait_for_running(1);
    repo.git(&["worktree", "remove", "../side"]).ok();
    repo.commit("a", "BAD\n", "Add a");
    repo.release_reviews();
    repo.wait_for_background();
    assert_eq!(repo.findings("status"), ["open"]);
}

#[test]
fn another_branch_of_the_remote_does_not_vouch_for_the_trunk() {
    let repo = deferring();
    repo.commit("a", "BAD\n", "Add a");
    repo.sh("git push -q --no-verify origin HEAD:refs/heads/topic; git remote rename origin team")
        .ok();
    assert_eq!(repo.json(&["status"])["unpushed"], 1);
    repo.git(&["push", "-q", "team", "HEAD:refs/heads/master"])
        .exits(1)
        .says("it is bad");
    repo.sh("git clone -qb main ../remote.git ../other; cd ../other; git -c user.name=O -c user.email=o@example.com commit -q --allow-empty -m Other; git push -q").ok();
    repo.git(&["push", "-qf", "team", "main"])
        .exits(1)
        .says("it is bad");
}

#[test]
fn a_squash_fixes_nothing_by_itself_but_a_fix_after_a_long_reset_does() {
    for (mend, status) in [("echo good > a", "fixed"), (":", "open")] {
        let repo = deferring();
        repo.commit("b", "b\n", "Add b");
        repo.commit("a", "BAD\n", "Add a");
        repo.push().exits(1);
        // This time the reviewer misses it.
        repo.reviewer_runs(&REVIEWER.replace("BAD", "WORSE"));
        repo.sh(&format!(
            "git reset -q --soft origin/main; {mend}; git commit -qam Both"
        ))
        .ok();
        repo.wait_for_background();
        assert_eq!(repo.findings("status"), [status]);
    }
}

#[test]
fn a_backup_branch_keeps_a_finding_open_until_it_is_deleted() {
    let repo = deferring();
    repo.commit("a", "BAD\nkept\n", "Add a");
    repo.push().exits(1);
    repo.sh("git branch backup; echo good > a; git commit -qa --amend --no-edit")
        .ok();
    repo.push().exits(1).says("docket review --again");
    repo.git(&["branch", "-D", "backup"]).ok();
    repo.docket(&["review", "--again", "HEAD"]).ok();
    repo.push().ok();
}

#[test]
fn the_push_tells_once_what_the_reviewer_could_not_judge() {
    let repo = deferring();
    repo.reviewer_says("J1-J6: PASS\nJ7: N/A - the caller is not shown");
    repo.commit("a", "a\n", "Add a");
    repo.wait_for_background();
    repo.push().ok().says("the caller is not shown");
    repo.stage("b", "b\n");
    repo.try_commit(&["Add b"])
        .ok()
        .never_says("the caller is not shown");
    repo.wait_for_background();
}

#[test]
fn a_review_by_hand_does_not_repeat_the_one_in_the_background() {
    let repo = deferring();
    repo.hold_reviews();
    repo.commit("a", "a\n", "Add a");
    repo.wait_for_running(1);
    repo.sh("docket review HEAD 2> ../said & until grep -q waiting ../said; do sleep 0.02; done; rm ../reviewer/hold; wait $!").ok();
    assert_eq!(repo.prompts().len(), 1);
}
