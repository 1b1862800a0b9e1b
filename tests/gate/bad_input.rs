use std::fs;

use crate::support::{Ran, Repo};

#[track_caller]
fn one_clear_error(ran: Ran, code: i32, cause: &str) {
    let ran = ran.exits(code).says(cause);
    assert_eq!(
        (
            ran.stderr.matches("error: ").count(),
            ran.stderr.matches("hint: ").count()
        ),
        (1, 1),
        "{}",
        ran.stderr
    );
}

#[test]
fn outside_a_repository() {
    let outside = Repo::plain().folder("outside");
    for command in ["why", "ledger", "init", "verify", "review"] {
        one_clear_error(outside.docket(&[command]), 2, "not a git repository");
    }
    one_clear_error(outside.docket(&["-C", "missing", "why"]), 2, "missing");
    assert_eq!(outside.json(&["-C", "../repo", "stats"])["reviews"], 0);
}

#[test]
fn unknown_revisions_and_ids() {
    let repo = Repo::gated();
    one_clear_error(repo.docket(&["why"]), 2, "unknown revision `HEAD`");
    repo.commit("a.txt", "a\n", "Add a");
    for args in [
        ["why", "nowhere"],
        ["review", "nowhere"],
        ["audit", "HEAD..nowhere"],
        ["audit", "HEAD^{tree}"],
        ["why", "HEAD:a.txt"],
        ["why", "a.txt:9"],
    ] {
        one_clear_error(
            repo.docket(&args),
            2,
            if args[1] == "a.txt:9" {
                "only 1 line"
            } else {
                args[1]
            },
        );
    }
    repo.commit("a..HEAD", "a\n", "Add a file that is named like a range");
    for range in ["HEAD..HEAD^{tree}", "HEAD~..HEAD:a.txt", "HEAD:a..HEAD"] {
        one_clear_error(repo.docket(&["audit", range]), 2, "names no commit");
    }
    one_clear_error(repo.docket(&["why", "main@{upstream}"]), 2, "upstream");
    one_clear_error(repo.docket(&["show", "ffffffffff"]), 2, "no record");
    one_clear_error(
        repo.docket(&["respond", "ffffffffff", "accepted", "-m", "x"]),
        2,
        "no finding",
    );
}

#[test]
fn a_bad_setting_refuses_the_commit_and_keeps_the_message() {
    let repo = Repo::gated();
    repo.git(&["config", "docket.timeout", "soon"]).ok();
    repo.stage("a.txt", "a\n");
    one_clear_error(
        repo.try_commit(&["A message worth keeping"]),
        1,
        "docket.timeout is `soon`",
    );
    assert_eq!(repo.read(".git/DOCKET_MSG"), "A message worth keeping\n");
}

#[test]
fn a_newer_format_asks_for_an_upgrade_and_is_left_alone() {
    let repo = Repo::gated();
    repo.commit("a.txt", "a\n", "Add a");
    let head = repo.read(".git/docket/HEAD");
    fs::write(
        repo.store().join("HEAD"),
        head.replace("\"format\":1", "\"format\":9"),
    )
    .unwrap();
    one_clear_error(repo.docket(&["ledger"]), 3, "upgrade");
    repo.stage("a.txt", "b\n");
    one_clear_error(repo.try_commit(&["Change a"]), 1, "--no-verify");
    fs::write(repo.store().join("HEAD"), head).unwrap();
    assert_eq!(repo.json(&["verify"])["events"], 4);
}

#[test]
fn a_store_that_cannot_grow_refuses_the_commit_and_loses_nothing() {
    let repo = Repo::gated();
    let first = repo.commit("a.txt", "a\n", "Add a");
    repo.stage("a.txt", "b\n");
    one_clear_error(
        repo.sh("trap '' XFSZ; ulimit -f 2; git commit -qm 'Change a'"),
        1,
        "--no-verify",
    );
    assert_eq!(repo.head(), first);
    repo.try_commit(&["Change a"]).ok();
    repo.docket(&["verify"]).ok();
    repo.docket(&["audit", "HEAD"]).ok();
}

#[test]
fn an_empty_message_costs_no_review() {
    let repo = Repo::gated();
    repo.stage("a.txt", "a\n");
    repo.git(&["commit"]).exits(1).says("empty");
    assert!(repo.rows(&["log"]).is_empty());
}
