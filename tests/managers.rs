//! The gate under hook managers, in every worktree. `.ci/managers` installs the real ones.

use crate::install::{assert_gate_runs, follow_instructions};
use crate::support::{DOCKET, Repo};

/// Follows `init` where the lines go in files of the worktree, and adds a worktree without them.
fn a_worktree_that_lacks_the_lines_fails_doctor(repo: &Repo, mend: &str) {
    follow_instructions(repo, &repo.docket(&["init"]).exits(1));
    repo.docket(&["init"]).ok().says("a new worktree will not");
    assert_gate_runs(repo);
    repo.docket(&["doctor"])
        .ok()
        .says("a new worktree will not");

    repo.git(&["worktree", "add", "../other"]).ok();
    let other = repo.folder("other");
    repo.docket(&["doctor"]).exits(1).says("/other: ");
    repo.docket(&["init"]).ok().says("/other: ");
    other.docket(&["doctor"]).exits(1);

    other.sh(mend).ok();
    repo.docket(&["doctor"]).ok().says("in every worktree");
    assert_gate_runs(&other);

    repo.sh("rm -r ../other; git add .; git commit -m 'Share the hooks'")
        .ok();
    repo.docket(&["doctor"]).ok().never_says("not committed");
}

#[test]
fn hooks_in_the_worktree_are_checked_in_each() {
    let repo = Repo::plain();
    repo.sh("mkdir githooks; git config core.hooksPath githooks")
        .ok();
    a_worktree_that_lacks_the_lines_fails_doctor(&repo, "cp -R ../repo/githooks .");
}

#[test]
fn lines_that_might_not_stop_a_push_leave_the_gate_at_the_commit() {
    for script in [
        "# LINES",
        "exit 0\nLINES",
        "exec true 2>&1\nLINES",
        "exec \\\n  true\nLINES",
        "if true; then exec true; else exit 1; fi\nLINES",
        "main() { exit 0; }\nmain\nLINES",
        "never_called() {\nLINES\n}",
        "while read -r line; do :; done\nLINES",
        "exec </dev/null\nLINES",
        ": <<'OFF'\nLINES\nOFF",
        "true # docket hook gate-push goes here",
        "docket hook gate-push \"$1\"; exit 0",
        "CRLF",
    ] {
        let repo = Repo::plain();
        repo.docket(&["init", "--when", "push"]).ok();
        let own = repo.read(".git/hooks/pre-push");
        let lines = &own[own.find("refs=").unwrap()..];
        let script = script.replace("CRLF", &lines.replace('\n', "\r\n"));
        repo.script(".git/hooks/pre-push", &script.replace("LINES", lines));
        repo.docket(&["doctor"])
            .exits(1)
            .says("no hook gates a push");
        repo.stage("a.py", "breakpoint()\n");
        repo.try_commit(&["Add a"]).exits(1).says("commit guard");
    }
}

#[test]
fn an_exec_that_only_opens_a_file_ends_no_hook() {
    let repo = Repo::gated();
    for exec in ["exec 9>/dev/null", "exec {fd}>/dev/null"] {
        let hook = format!("#!/usr/bin/env bash\n{exec}\n{DOCKET} hook commit-msg \"$@\"\n");
        repo.write(".git/hooks/commit-msg", hook);
        repo.docket(&["doctor"]).ok();
    }
}

#[test]
#[ignore = "needs the real manager; run .ci/managers"]
fn lefthook_is_checked_in_each_worktree() {
    let repo = Repo::plain();
    let settings = "commit-msg:\n  commands:\n    a:\n      run: 'true'\n";
    repo.commit("lefthook.yml", settings, "Use lefthook");
    repo.sh("lefthook install").ok();
    a_worktree_that_lacks_the_lines_fails_doctor(&repo, "cp ../repo/lefthook-local.yml .");

    for harmless in [
        "      skip: [merge]",
        "  skip: false # for now",
        "  skip: []",
    ] {
        repo.write("lefthook.yml", format!("{settings}{harmless}\n"));
        repo.docket(&["doctor"]).ok();
    }
    repo.write("lefthook.yml", format!("{settings}  skip:\n    - merge\n"));
    repo.docket(&["doctor"])
        .exits(1)
        .says("skips all of commit-msg");
}

#[test]
#[ignore = "needs the real manager; run .ci/managers"]
fn husky_is_checked_in_each_worktree() {
    let repo = Repo::plain();
    repo.sh("husky").ok();
    a_worktree_that_lacks_the_lines_fails_doctor(&repo, "cp -R ../repo/.husky .");
    let init = || repo.docket(&["init", "--sync-on-push"]);
    let failed = init().exits(1).says(".husky/pre-push");
    repo.write(".husky/pre-push", failed.stderr.lines().last().unwrap());
    init().ok();
}

#[test]
#[ignore = "needs the real managers; run .ci/managers"]
fn prek_and_pre_commit_can_be_installed_again() {
    let settings = "repos:\n- repo: local\n  hooks:\n  - {id: note, name: note, entry: sh -c 'echo >> ../ran', language: system, stages: [commit-msg]}\n";
    for (first, second) in [
        ("prek", "prek"),
        ("pre-commit", "prek"),
        ("prek", "pre-commit"),
    ] {
        let repo = Repo::plain();
        repo.commit(".pre-commit-config.yaml", settings, "Use hooks");
        let install = |manager| repo.sh(&format!("{manager} install -t commit-msg")).ok();
        install(first);
        repo.docket(&["init"]).ok();
        install(second);
        repo.docket(&["doctor"]).ok();
        assert_gate_runs(&repo);

        // Earlier releases wrote no such line for prek.
        repo.sh("sed -i.old '/legacy) earlier=/d' .git/hooks/commit-msg.legacy")
            .ok();
        repo.docket(&["doctor"]).exits(1).says("call each other");
        assert_gate_runs(&repo.clone().init());
        repo.write("../ran", "");
        repo.commit("a", "1", "Add a");
        assert_eq!(repo.read("../ran"), "\n");
    }
}
