//! Nothing lands in silence, and git's command line is read as git reads it.

use crate::support::Repo;

fn with_two_commits() -> Repo {
    let repo = Repo::gated();
    repo.commit("a", "one\n", "Add a");
    repo.commit("a", "two\n", "Change a");
    repo
}

#[test]
fn a_command_that_runs_no_gate_says_how_to_have_its_commit_reviewed() {
    let conflict = "git checkout -qb side HEAD~; echo three > a; git commit -qam Three
                    git rebase main >/dev/null 2>&1 || { echo four > a; git add a; git rebase --continue; }";
    for script in [
        "git revert --no-edit HEAD",
        "git revert --edit HEAD",
        "git config alias.undo revert; git undo --no-edit HEAD",
        "echo three > a; git commit -qnam Three; git format-patch -q -1; git reset -q --hard HEAD~; git am --committer-date-is-author-date -s *.patch",
        conflict,
    ] {
        let repo = with_two_commits();
        let said = repo.sh(script).ok().stderr;
        let resolve = said.split('`').find(|it| it.starts_with("docket review"));
        repo.docket(&["audit", "HEAD^!"]).exits(1);
        repo.sh(resolve.unwrap_or_else(|| panic!("{script}: {said}")))
            .ok();
        repo.docket(&["audit", "HEAD^!"]).ok();
    }
}

#[test]
fn a_rewrite_that_keeps_its_review_says_nothing() {
    for rewrite in [
        "rebase -q side main",
        "rebase -q --apply side main",
        "cherry-pick main",
    ] {
        let repo = with_two_commits();
        repo.git(&["checkout", "-qb", "side", "HEAD~"]).ok();
        repo.commit("b", "b\n", "Add b");
        assert_eq!(repo.sh(&format!("git {rewrite}")).ok().stderr, "");
    }
}

#[test]
fn an_empty_or_blank_argument_does_not_swallow_the_next() {
    for blank in ["", " "] {
        let repo = with_two_commits();
        repo.stage("a", "three\n");
        repo.git(&[
            "-C", "", "commit", "-qm", "Change a", "-m", blank, "--amend",
        ])
        .ok();
        assert_eq!(repo.why("HEAD")["coverage"], "reviewed");
        repo.stage("a", "four\n");
        repo.git(&["commit", "-qm", blank, "--allow-empty-message"])
            .ok();
        assert_eq!(repo.why("HEAD")["coverage"], "reviewed");
    }
}
