//! `init`, `uninstall` and `doctor`, beside hooks that were there first.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{CLEAN, DOCKET, Ran, Repo, flagged, items};

/// Every name, mode, link and byte under the git directory that `init` could touch.
const LISTING: &str = "cd .git; find hooks* docket-install 2>/dev/null | sort | while read -r f; do
    ls -ld \"$f\" | cut -c1-10; echo \"$f\"; readlink \"$f\" || :; [ ! -f \"$f\" ] || cksum < \"$f\"; done";

pub fn assert_gate_runs(repo: &Repo) {
    repo.reviewer_says(&flagged(&["J3"]));
    repo.stage("gated.txt", repo.prompts().len().to_string());
    repo.try_commit(&["Add it"]).exits(1).says("J3");
    repo.try_commit(&["Add it", "Review-Response: J3 accepted - later"])
        .ok();
    assert_eq!(repo.why("HEAD")["coverage"], "reviewed");
    repo.reviewer_says(CLEAN);
}

fn failed_checks(repo: &Repo) -> String {
    let report = repo.docket(&["doctor", "--json"]).exits(1).json();
    let failed = items(&report["checks"])
        .iter()
        .filter(|check| check["ok"] == false);
    failed
        .map(|check| format!("{} {}\n", check["name"], check["detail"]))
        .collect()
}

/// Does what a failed `init` says to do.
pub fn follow_instructions(repo: &Repo, failed: &Ran) {
    for step in failed.stderr.split("\n\n").skip(1) {
        let (heading, lines) = step.split_once(":\n").unwrap();
        let path = heading
            .split([' ', ','])
            .find(|word| word.starts_with('/'))
            .unwrap();
        let before = fs::read_to_string(path).unwrap_or_default();
        let script = match before
            .split_once('\n')
            .filter(|_| !heading.contains("at the end") && before.starts_with("#!"))
        {
            Some((shebang, rest)) => format!("{shebang}\n{lines}\n{rest}"),
            None => format!("{before}{lines}\n"),
        };
        repo.with("TEXT", script)
            .with("FILE", path)
            .sh(r#"printf %s "$TEXT" > "$FILE"; chmod +x "$FILE""#)
            .ok();
    }
}

#[test]
fn init_twice_then_uninstall_leaves_what_was_there() {
    let repo = Repo::plain();
    repo.script(".git/hooks/commit-msg", "exit 0");
    repo.write(".git/hooks/post-merge", "#!/bin/sh\necho inert\n");
    repo.script("tools/after", "true");
    symlink("../../tools/after", repo.dir.join(".git/hooks/post-commit")).unwrap();
    symlink("gone", repo.dir.join(".git/hooks/post-rewrite")).unwrap();
    let before = repo.sh(LISTING).stdout;

    repo.docket(&["init"]).ok();
    let once = repo.sh(LISTING).stdout;
    repo.docket(&["init"]).ok();
    assert_eq!(repo.sh(LISTING).stdout, once);
    assert_gate_runs(&repo);
    repo.docket(&["doctor"]).ok();

    repo.docket(&["uninstall"]).ok();
    assert_eq!(repo.sh(LISTING).stdout, before);
    assert_eq!(repo.why("HEAD")["coverage"], "reviewed");
    repo.docket(&["uninstall"]).ok();
}

#[test]
fn a_hooks_folder_that_init_made_goes_again() {
    let repo = Repo::plain_with(&["--template="]).init();
    assert_gate_runs(&repo);
    repo.docket(&["uninstall"]).ok();
    assert!(!repo.dir.join(".git/hooks").exists());
}

#[test]
fn an_earlier_hook_edits_or_rejects_before_the_gate() {
    let repo = Repo::plain();
    repo.script(
        ".git/hooks/commit-msg",
        r#"grep -q wip "$1" && exit 7; echo 'Ticket: 12' >> "$1"; exec true"#,
    );
    let repo = repo.init();
    repo.reviewer_says(CLEAN);
    repo.stage("a", "1");
    repo.try_commit(&["wip"]).exits(1);
    assert!(repo.prompts().is_empty());
    repo.try_commit(&["Add a"]).ok();
    assert!(repo.prompts()[0].contains("Ticket: 12"));
}

#[test]
fn earlier_hooks_keep_their_name_their_neighbours_and_their_input() {
    let repo = Repo::plain();
    let dispatch = r#"for part in "$(dirname "$0")/$(basename "$0").d"/*; do [ ! -x "$part" ] || "$part" "$@"; done"#;
    repo.script(".git/hooks/commit-msg", dispatch);
    for name in ["pre-commit", "post-commit", "post-rewrite"] {
        symlink("commit-msg", repo.dir.join(".git/hooks").join(name)).unwrap();
    }
    let repo = repo.init();
    // These are added after `init`.
    for name in ["pre-commit", "commit-msg", "post-commit"] {
        repo.script(
            format!(".git/hooks/{name}.d/note"),
            &format!("echo {name} >> ../ran"),
        );
    }
    repo.script(".git/hooks/post-rewrite.d/note", "cat > ../rewritten");
    let first = repo.commit("a", "1", "Add a");
    assert_eq!(repo.read("../ran"), "pre-commit\ncommit-msg\npost-commit\n");

    repo.git(&["commit", "--amend", "-m", "Add the letter a"])
        .ok();
    assert_eq!(
        repo.read("../rewritten"),
        format!("{first} {}\n", repo.head())
    );
    repo.docket(&["log", "--json"])
        .ok()
        .says("commit_rewritten");
}

#[test]
fn a_binary_or_another_interpreter_still_runs_and_an_inert_hook_does_not() {
    let repo = Repo::plain();
    repo.sh(r#"printf '#!/usr/bin/env perl\nprint STDERR "perl ran\\n";\n' > .git/hooks/post-commit; chmod +x .git/hooks/post-commit"#).ok();
    repo.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n");
    let repo = repo.init();
    repo.stage("a", "1");
    repo.try_commit(&["Add a"]).ok().says("perl ran");

    let repo = Repo::plain();
    symlink("/bin/cat", repo.dir.join(".git/hooks/commit-msg")).unwrap();
    let repo = repo.init();
    repo.stage("a", "1");
    repo.try_commit(&["Printed by cat"])
        .ok()
        .says("Printed by cat");
}

#[test]
fn a_missing_binary_refuses_and_init_repoints() {
    let repo = Repo::plain();
    let copy = repo.folder("it's a $folder").dir.join("docket");
    Ran::of(repo.command("cp").arg(DOCKET).arg(&copy)).ok();
    Ran::of(repo.command(&copy).arg("init")).ok();
    repo.commit("a", "1", "Add a");
    fs::remove_file(copy).unwrap();

    repo.stage("b", "1");
    repo.try_commit(&["Add b"])
        .exits(1)
        .says("$folder/docket is missing")
        .says("rm '.git/hooks/commit-msg'");
    assert!(failed_checks(&repo).contains("which is missing"));
    assert_gate_runs(&repo.init());
}

#[test]
fn under_hooks_path_init_fails_until_its_lines_are_added() {
    let repo = Repo::plain();
    repo.script("githooks/commit-msg", r#"! grep -q wip "$1""#);
    repo.script("githooks/post-rewrite", "cat > ../rewritten");
    repo.git(&["config", "core.hooksPath", "githooks"]).ok();
    let failed = repo.docket(&["init"]).exits(1).never_says("is running");
    assert_eq!(fs::read_dir(repo.dir.join("githooks")).unwrap().count(), 2);

    follow_instructions(&repo, &failed);
    repo.folder("repo/sub").docket(&["init"]).ok();
    assert_gate_runs(&repo);
    repo.git(&["commit", "--allow-empty", "-m", "wip"]).exits(1);
    repo.git(&["commit", "--amend", "-m", "Reword it"]).ok();
    assert!(repo.read("../rewritten").contains(&repo.head()));
    repo.docket(&["log", "--json"])
        .ok()
        .says("commit_rewritten");
    repo.docket(&["doctor"]).ok();

    repo.docket(&["uninstall"])
        .ok()
        .says("githooks/commit-msg still has lines");
    repo.reviewer_says(&flagged(&["J1"]));
    repo.commit("free", "1", "Not gated any more");
    assert_eq!(repo.git(&["config", "core.hooksPath"]).stdout, "githooks\n");
}

#[test]
fn a_line_that_cannot_refuse_is_not_success() {
    for (line, fault) in [
        (
            format!("'{DOCKET}' hook commit-msg \"$1\" || true"),
            "ignores its refusal",
        ),
        (
            format!("if false; then '{DOCKET}' hook commit-msg \"$1\"; fi"),
            "without running Docket",
        ),
        (
            format!("exit 0\n'{DOCKET}' hook commit-msg \"$1\""),
            "ends before",
        ),
    ] {
        let repo = Repo::plain();
        repo.git(&["config", "core.hooksPath", "../shared"]).ok();
        repo.folder("shared");
        follow_instructions(&repo, &repo.docket(&["init"]).exits(1));
        repo.script("../shared/commit-msg", &line);
        repo.docket(&["init"]).exits(1).says(fault);
    }
}

#[test]
fn a_hooks_folder_that_links_into_the_worktree_is_not_written_to() {
    let repo = Repo::plain_with(&["--template="]);
    symlink(
        repo.folder("repo/githooks").dir,
        repo.dir.join(".git/hooks"),
    )
    .unwrap();
    repo.docket(&["init"]).exits(1).says("githooks/commit-msg");
    assert_eq!(fs::read_dir(repo.dir.join("githooks")).unwrap().count(), 0);
}

#[test]
fn husky_gets_lines_for_its_own_files() {
    let repo = Repo::plain();
    for name in [
        "commit-msg",
        "post-commit",
        "post-merge",
        "post-rewrite",
        "post-applypatch",
    ] {
        repo.script(
            format!(".husky/_/{name}"),
            r#"own=.husky/${0##*/}; [ ! -f "$own" ] || sh -e "$own" "$@""#,
        );
    }
    repo.git(&["config", "core.hooksPath", ".husky/_"]).ok();
    follow_instructions(
        &repo,
        &repo.docket(&["init"]).exits(1).says(".husky/commit-msg"),
    );
    assert_gate_runs(&repo.init());
}

#[test]
fn a_hook_that_replaces_ours_is_noticed_and_chained_without_loss() {
    let repo = Repo::plain();
    repo.script(".git/hooks/post-commit", "echo first");
    let repo = repo.init();
    repo.script(".git/hooks/post-commit", "echo second");
    assert!(failed_checks(&repo).contains("post-commit does not call Docket"));
    repo.docket(&["init"]).ok().says("post-commit.saved-1");
    repo.stage("a", "1");
    repo.try_commit(&["Add a"])
        .ok()
        .says("second")
        .never_says("first");
    assert!(
        repo.read(".git/hooks/post-commit.saved-1")
            .contains("first")
    );
}

#[test]
fn doctor_names_each_way_that_the_gate_can_stop() {
    for (damage, found) in [
        (
            "mv .git/hooks/commit-msg .git/hooks/commit-msg.old",
            "renamed",
        ),
        ("rm .git/hooks/post-merge", "there is no"),
        ("git config core.hooksPath /dev/null", "core.hooksPath is"),
        ("git config core.hooksPath not/there", "core.hooksPath is"),
        (
            "git -c core.hooksPath=/dev/null commit -q --allow-empty -m unseen",
            "did not see 1 recent commit",
        ),
        ("git config docket.timeout soon", "docket.timeout"),
        ("git config docket.reviewer ollama", "needs a model"),
        (
            "git config docket.reviewer 'echo Please run /login; exit 1'",
            "not logged in",
        ),
        (
            "git config docket.reviewer 'echo HTTP 429 >&2; exit 1'",
            "quota",
        ),
        ("git config docket.reviewer no-such-client", "not installed"),
        ("echo '[[question' > .docket.toml", ".docket.toml is broken"),
        ("rm -r .git/docket/log/*", "\"store\""),
    ] {
        let repo = Repo::plain();
        repo.commit("old", "1", "From before Docket");
        let repo = repo.init();
        repo.commit("a", "1", "Add a");
        repo.docket(&["doctor"]).ok();
        repo.sh(damage).ok();
        let failed = failed_checks(&repo);
        assert!(failed.contains(found), "{damage}: {failed}");
    }
}

#[test]
fn doctor_notices_a_hook_that_is_not_executable_and_an_old_git() {
    let repo = Repo::gated();
    fs::set_permissions(
        repo.dir.join(".git/hooks/commit-msg"),
        fs::Permissions::from_mode(0o644),
    )
    .unwrap();
    assert!(failed_checks(&repo).contains("is not executable"));

    let repo = repo.init();
    let git = repo.sh("command -v git").stdout;
    let old = format!(
        r#"case "$*" in *--version) echo git version 2.38.5;; *) exec {} "$@";; esac"#,
        git.trim()
    );
    repo.folder("old").script("git", &old);
    let path = format!(
        "{}/old:{}",
        repo.root().display(),
        std::env::var("PATH").unwrap()
    );
    assert!(failed_checks(&repo.with("PATH", path)).contains("too old"));
}

#[test]
fn the_probe_variable_lets_no_commit_through() {
    let repo = Repo::gated();
    repo.stage("a", "1");
    repo.with("DOCKET_PROBE", "mark")
        .try_commit(&["Add a"])
        .exits(1);
    assert!(!repo.dir.join("mark").exists());
}

#[test]
fn a_preset_runs_its_client_with_tools_off_and_records_the_model() {
    let repo = Repo::plain();
    let client = format!(
        "printf '[%s]' \"$@\" > '{}/args'; printf '{CLEAN}'",
        repo.root().display()
    );
    repo.folder("bin").script("claude", &client);
    let repo = repo.with(
        "PATH",
        format!(
            "{}/bin:{}",
            repo.root().display(),
            std::env::var("PATH").unwrap()
        ),
    );
    repo.docket(&["init"])
        .ok()
        .says("docket init --reviewer claude");

    for (setting, model) in [("claude:a b;c", "a b;c"), ("claude", "haiku")] {
        repo.git(&["config", "docket.model", "haiku"]).ok();
        repo.docket(&["init", "--reviewer", setting]).ok();
        repo.commit("a", model, "Change a");
        let review = &repo.why("HEAD")["reviews"][0];
        assert_eq!(review["reviewer"], format!("claude:{model}"));
        assert_eq!(review["model"], model);
        let args = repo.read("../args");
        assert!(
            args.contains("[--tools][]") && args.ends_with(&format!("[--model={model}]")),
            "{args}"
        );
    }
    repo.docket(&["init", "--reviewer", "claude:--help"])
        .exits(2);
}
