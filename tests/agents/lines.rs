//! Each line of `lines.txt` is read by the door, and then run by real bash and git.

use std::fs;

use super::knock;
use crate::support::{CLEAN, Ran, Repo, items};

const FIXTURE: &str = "mkdir sub
    for f in kept staged edited gone sub/staged sub/edited; do echo 1 > $f; done
    git add . && git commit -q -m 'Start' -m 'With a body.'
    for f in staged edited new sub/staged sub/edited; do echo 22 > $f; done
    git add staged sub/staged; rm gone
    git config alias.ci commit
    printf 'From a file\\r\\n\\r\\nSaved on Windows.' > ../message";

/// Runs `check` on each line with this verdict, and reports all that fail.
fn each_line(verdict: &str, at_least: usize, check: impl Fn(&Repo, &str) -> Result<(), String>) {
    let is_old_bash = Ran::of(
        Repo::plain()
            .command("bash")
            .args(["-c", "((BASH_VERSINFO < 4))"]),
    )
    .code
        == Some(0);
    let cases = include_str!("lines.txt")
        .split("\n=== ")
        .skip(1)
        .map(|case| case.split_once('\n').unwrap());
    let lines: Vec<_> = cases
        .filter(|(head, _)| head.starts_with(verdict) && !(is_old_bash && head.ends_with("bash4")))
        .collect();
    assert!(lines.len() >= at_least);
    let mut faults = String::new();
    for (_, line) in lines {
        let repo = Repo::plain();
        repo.sh(FIXTURE).ok();
        repo.reviewer_says(CLEAN);
        if let Err(fault) = check(&repo, line) {
            faults += &format!("\n{line}\n  -> {fault}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

fn require(holds: bool, fault: impl std::fmt::Debug) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| format!("{fault:?}"))
}

/// Knocks where no git hook would stand in for the door, and checks that nothing was run.
fn read(repo: &Repo, line: &str) -> Option<String> {
    let state = || {
        (
            fs::read(repo.dir.join(".git/index")).unwrap(),
            repo.head(),
            repo.read("edited"),
            repo.read("../message"),
        )
    };
    let before = state();
    let answer = knock(repo, line);
    assert!(state() == before, "reading `{line}` changed the repository");
    answer
}

/// Runs the line under the git hooks, and says whether it made a commit.
fn run(repo: &Repo, line: &str) -> bool {
    let before = repo.clone().init().head();
    Ran::of(repo.command("bash").args(["-c", line]));
    repo.head() != before
}

#[test]
fn what_is_predicted_is_what_lands() {
    each_line("predicted", 60, |repo, line| {
        let answer = read(repo, line);
        require(answer.is_none(), answer)?;
        let at_door = repo.rows(&["ledger"]);
        require(
            at_door.len() == 1 && run(repo, line),
            "no review, or no commit",
        )?;
        // The git hook reuses a review only under the same key: the same change and message.
        require(repo.prompts().len() == 1, repo.prompts())?;
        let why = repo.why("HEAD");
        require(
            why["coverage"] == "reviewed" && items(&why["reviews"])[0]["id"] == at_door[0]["id"],
            &why,
        )?;
        require(why["landing"]["agent"] == "claude", &why)
    });
}

#[test]
fn what_cannot_be_predicted_is_said_to_be_so() {
    each_line("unknown", 20, |repo, line| {
        let answer = read(repo, line);
        require(
            answer
                .as_ref()
                .is_some_and(|reason| reason.contains("cannot tell")),
            answer,
        )?;
        require(repo.prompts().is_empty(), repo.prompts())?;
        let answer = knock(&repo.clone().init(), line);
        require(answer.is_none(), answer)?;
        require(run(repo, line), "no commit")?;
        let why = repo.why("HEAD");
        require(
            why["coverage"] == "reviewed" && why["landing"]["agent"] == "claude",
            why,
        )
    });
}

#[test]
fn what_would_skip_the_gate_is_refused() {
    each_line("skips", 20, |repo, line| {
        let answer = read(repo, line);
        require(
            answer
                .as_ref()
                .is_some_and(|reason| reason.contains("would skip the git hooks")),
            answer,
        )?;
        require(
            run(repo, line) && repo.prompts().is_empty(),
            "git does not skip the reviewer",
        )
    });
}

#[test]
fn what_is_no_commit_passes_without_a_store() {
    each_line("other", 5, |repo, line| {
        let answer = read(repo, line);
        require(answer.is_none() && !repo.store().exists(), answer)?;
        require(!run(repo, line), "it made a commit")
    });
}
