//! Several commits, or the parts of one, at once.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::REVIEWER;
use crate::support::{DOCKET, Repo, column, items, wait_until};

fn unreviewed(contents: &[&str]) -> Repo {
    let repo = Repo::plain();
    repo.reviewer_runs(REVIEWER);
    for (number, content) in contents.iter().enumerate() {
        repo.commit(&format!("f{number}"), content, &format!("Commit {number}"));
    }
    repo.hold_reviews();
    repo
}

/// Runs a command until so many reviewers are running, and then lets them answer.
fn with_running(repo: &Repo, count: usize, script: &str) -> crate::support::Ran {
    let ran = std::thread::scope(|scope| {
        let command = scope.spawn(|| repo.sh(script));
        // A failure must not leave the command waiting.
        let waited = scope.spawn(|| repo.wait_for_running(count)).join();
        repo.release_reviews();
        waited.unwrap();
        command.join().unwrap()
    });
    assert_eq!(repo.most_at_once(), count);
    ran
}

#[test]
fn a_range_is_reviewed_four_at_a_time_and_told_in_order() {
    let repo = unreviewed(&["a\n", "quick\n", "b\n", "c\n", "d\n", "e\n", "f\n"]);
    let done = with_running(&repo, 4, "docket review --all --json")
        .ok()
        .json();
    let subjects = Vec::from_iter((0..7).map(|number| format!("Commit {number}")));
    assert_eq!(column(items(&done["reviews"]), "subject"), subjects);
    repo.docket(&["audit", "HEAD"]).ok();
    repo.docket(&["replay", "--check"]).ok();
    repo.hold_reviews();
    with_running(
        &repo,
        5,
        "docket replay HEAD~6.. --jobs 5 --reviewer \"$(git config docket.reviewer)\"",
    )
    .ok();
}

#[test]
fn parts_and_commits_share_one_limit() {
    let long = String::from_iter((0..400).map(|number| format!("line number {number}\n")));
    let repo = unreviewed(&[&long, &format!("{long}BAD\n")]);
    repo.git(&["config", "docket.partSize", "4"]).ok();
    with_running(&repo, 3, "docket review --all --jobs 3").exits(1);
    assert!(repo.prompts().len() >= 4);
    assert_eq!(
        column(&repo.rows(&["ledger"]), "outcome"),
        ["clean", "flagged"]
    );
}

#[test]
fn the_gate_reviews_the_parts_of_a_large_diff_at_once() {
    let repo = unreviewed(&[]).init();
    repo.stage(
        "big",
        String::from_iter((0..30_000).map(|number| format!("line number {number}\n"))),
    );
    with_running(&repo, 4, "git commit -qm Big").ok();
}

#[test]
fn two_commits_with_one_key_do_not_wait_for_each_other_for_ever() {
    let repo = unreviewed(&["a\n"]);
    repo.release_reviews();
    repo.sh("for _ in 1 2; do echo x > x; git add x; git commit -qm Add; git rm -q x; git commit -qm Drop; done").ok();
    repo.docket(&["review", "--all"])
        .ok()
        .says("Reviewed 5 commits");
}

#[test]
fn an_interrupted_run_keeps_what_had_ended() {
    let repo = unreviewed(&["a\n", "quick\n", "b\n", "c\n"]);
    let mut command = repo.command(DOCKET);
    let mut run = command
        .args(["review", "--all", "-j2"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("three reviewers have begun", || repo.prompts().len() == 3);
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(1));
    assert_eq!(
        column(&repo.rows(&["ledger"]), "outcome"),
        ["interrupted", "clean", "interrupted"]
    );
    repo.release_reviews();
    repo.docket(&["review", "--all"])
        .ok()
        .says("Reviewed 3 commits");
}
