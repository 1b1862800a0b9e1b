use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::{CLEAN, Repo, column, items, wait_until};

fn staged() -> Repo {
    let repo = Repo::gated();
    repo.stage("a.txt", "a\n");
    repo
}

fn outcomes(repo: &Repo) -> Vec<String> {
    column(&repo.rows(&["ledger"]), "outcome")
}

#[test]
fn clean_lands_at_once_and_quietly() {
    let repo = staged();
    repo.reviewer_says(CLEAN);
    assert_eq!(repo.try_commit(&["Add a"]).ok().stderr, "");
    assert_eq!(outcomes(&repo), ["clean"]);
}

#[test]
fn unsettled_pauses_once() {
    let repo = staged();
    repo.reviewer_says("J1-J5: PASS\nJ6: N/A - the config is not shown\nCLEAN\n");
    repo.try_commit(&["Add a"])
        .exits(1)
        .says("J6, J7 unsettled")
        .says("the config is not shown");
    repo.try_commit(&["Add a"]).ok();
    assert_eq!(
        (outcomes(&repo), repo.prompts().len()),
        (vec!["unsettled".into()], 1)
    );
    repo.docket(&["audit", "HEAD"]).ok();
    repo.docket(&["audit", "HEAD", "--strict"])
        .exits(1)
        .says("unsettled");
}

#[test]
fn unreviewed_pauses_with_the_cause_then_tries_once_more() {
    let repo = staged();
    repo.reviewer_runs("echo 'Usage limit reached'");
    repo.try_commit(&["Add a"])
        .exits(1)
        .says("Usage limit reached")
        .says("Do tests cover it?");
    assert_eq!(repo.prompts().len(), 2);
    repo.try_commit(&["Add a"]).ok().says("unreviewed");
    assert_eq!(
        (outcomes(&repo), repo.prompts().len()),
        (vec!["unreviewed".into(); 2], 3)
    );
    repo.docket(&["audit", "HEAD"])
        .exits(1)
        .says("no completed review");

    repo.reviewer_says(CLEAN);
    repo.docket(&["review", "HEAD"]).ok();
    repo.docket(&["audit", "HEAD"]).ok();
}

#[test]
fn a_reviewer_that_recovers_is_heard() {
    let repo = staged();
    repo.reviewer_runs("echo 'J1-J7: PASS'; echo broken >&2; exit 3");
    repo.try_commit(&["Add a"]).exits(1).says("broken");
    repo.reviewer_says(&crate::support::flagged(&["J4"]));
    repo.try_commit(&["Add a", "Review-Response: J4 accepted - early"])
        .exits(1)
        .says("trouble number 4");
}

fn stopped_mid_review(signal: Signal) -> Repo {
    let repo = staged();
    repo.reviewer_runs("sleep 600");
    let git = repo
        .command("git")
        .args(["commit", "-m", "Add a"])
        .process_group(0)
        .spawn()
        .unwrap();
    wait_until("the reviewer runs", || repo.prompts().len() == 1);
    kill_process_group(Pid::from_child(&git), signal).unwrap();
    // The pipes close only when the hook has gone too.
    assert!(!git.wait_with_output().unwrap().status.success());
    repo.git(&["rev-parse", "--verify", "-q", "HEAD"]).exits(1);
    repo
}

#[test]
fn a_killed_review_is_concluded_by_the_next_gate_run_and_made_afresh() {
    let repo = stopped_mid_review(Signal::KILL);
    assert!(outcomes(&repo).is_empty());
    repo.reviewer_says(CLEAN);
    repo.try_commit(&["Add a"]).ok();
    assert_eq!(
        column(items(&repo.why("HEAD")["reviews"]), "outcome"),
        ["interrupted", "clean"]
    );
}

#[test]
fn ctrl_c_is_recorded_at_once() {
    assert_eq!(outcomes(&stopped_mid_review(Signal::INT)), ["interrupted"]);
}

#[test]
fn an_ill_behaved_reviewer_does_no_harm() {
    let answer = "echo 'J1-J7: PASS'";
    for (command, cause) in [
        (
            format!("git init -q; git config core.bare true; touch stray; {answer}"),
            None,
        ),
        (answer.to_owned(), None),
        (format!("sleep 600 & {answer}"), None),
        ("sleep 600".to_owned(), Some("timeout")),
        ("true".to_owned(), Some("no_answer")),
        ("cat".to_owned(), Some("no_answer")),
        ("yes 'J1-J7: PASS'".to_owned(), Some("too_long")),
    ] {
        let repo = Repo::gated();
        repo.commit("first.txt", "1\n", "Add the first");
        // Only in a linked worktree does git hand its hooks a GIT_DIR.
        repo.git(&["worktree", "add", "-q", "../linked"]).ok();
        let timeout = if cause == Some("timeout") { "1" } else { "100" };
        for (key, value) in [
            ("docket.reviewer", command.as_str()),
            ("docket.timeout", timeout),
            ("docket.attempts", "1"),
        ] {
            repo.git(&["config", key, value]).ok();
        }
        let linked = repo.folder("linked");
        linked.stage("big.txt", "more than a pipe holds\n".repeat(4000));
        linked
            .try_commit(&["Add much"])
            .exits(i32::from(cause.is_some()));
        let review = repo.rows(&["ledger", "-n", "1"]).remove(0);
        assert_eq!(
            column(items(&review["failures"]), "cause"),
            Vec::from_iter(cause),
            "{command}"
        );
        assert_eq!(repo.git(&["config", "core.bare"]).ok().stdout, "false\n");
        linked.git(&["status", "--short"]).ok().never_says("stray");
    }
}

#[test]
fn a_large_diff_is_read_in_parts_and_the_worst_answer_wins() {
    let repo = Repo::gated();
    let lines = |name: &str| {
        (0..8000)
            .map(|number| format!("{name} {number}\n"))
            .collect::<String>()
    };
    for name in ["first", "second", "third"] {
        repo.stage(name, lines(name));
    }
    let reviewer = |on_third: &str| {
        format!(
            "if grep -q '^+third 7999' \"$prompt\"; then {on_third}; else echo 'J1-J7: PASS'; fi"
        )
    };
    repo.reviewer_runs(&reviewer("echo 'J4: FAIL - at the very end'"));
    repo.try_commit(&["Add three"])
        .exits(1)
        .says("at the very end");
    assert_eq!(repo.prompts().len(), 3);

    repo.reviewer_runs(&reviewer("exit 1"));
    repo.stage("fourth", "4\n");
    repo.try_commit(&["Add all three"])
        .exits(1)
        .says("not read: third");
    repo.try_commit(&["Add all three"]).ok();
    assert_eq!(outcomes(&repo), ["flagged", "unsettled"]);
    repo.docket(&["audit", "HEAD"])
        .exits(1)
        .says("no completed review");
}

#[test]
fn a_file_past_the_limit_is_named_and_never_clean() {
    let repo = staged();
    repo.reviewer_says(CLEAN);
    repo.stage("huge.txt", "0123456789012345678\n".repeat(150_000));
    repo.try_commit(&["Add a lot"])
        .exits(1)
        .says("not read: huge.txt");
    assert!(repo.prompts()[0].contains("+++ b/a.txt"));
    assert_eq!(outcomes(&repo), ["unsettled"]);
}

#[test]
fn a_text_that_objects_and_then_breaks_off_is_flagged_but_not_completed() {
    let repo = Repo::gated();
    repo.reviewer_says("J1-J7: PASS\nJ4: FAIL - it never stops\n<think>\nAnd the other file");
    repo.stage("a", "a\n");
    repo.try_commit(&["Add a"]).exits(1).says("it never stops");
    repo.try_commit(&["Add a", "Review-Response: J4 accepted - later"])
        .ok();
    repo.docket(&["audit", "HEAD"])
        .exits(1)
        .says("no completed review");
}
