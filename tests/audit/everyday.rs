//! Everyday git work at the edges of what the hooks are told.

use super::{SQUASH, on_topic};
use crate::support::{Repo, column, items};

impl Repo {
    /// Rebases onto `main` by the to-do list `steps`, and expects git to exit with `status`.
    fn rebase_by(&self, steps: &[String], status: i32) {
        let outside = self.folder("outside");
        let list = outside.write("steps", steps.join("\n") + "\n");
        let editor = outside.script("todo", &format!(r#"cp '{}' "$1""#, list.display()));
        self.with("GIT_SEQUENCE_EDITOR", editor)
            .git(&["rebase", "-i", "main"])
            .exits(status);
    }

    fn sources(&self, revision: &str) -> Vec<String> {
        column(items(&self.why(revision)["sources"]), "commit")
    }
}

/// A commit, and a disputed one that conflicts once the commit between them is left out.
fn kept_and_conflicting(repo: &Repo) -> (String, String) {
    let kept = repo.edit(1, "kept");
    repo.edit(5, "line 50");
    (kept, repo.edit_disputed(50, "skipped"))
}

#[test]
fn a_skip_attaches_nothing_to_a_commit_that_stayed_in_place_or_that_exec_made() {
    for (command, coverage) in [
        ("true", "reviewed"),
        ("git commit -qnm new --allow-empty", "reviewed ungated!"),
    ] {
        let repo = on_topic();
        let (kept, skipped) = kept_and_conflicting(&repo);
        let steps = [
            format!("pick {kept}"),
            format!("exec {command}"),
            format!("pick {skipped}"),
        ];
        repo.rebase_by(&steps, 1);
        repo.git(&["rebase", "--skip"]).ok();
        assert_eq!(repo.audited("main.."), coverage);
        assert!(repo.sources("HEAD").is_empty() && repo.reasons("HEAD").is_empty());
    }
}

#[test]
fn a_fixup_after_a_skipped_one_is_carried() {
    let repo = on_topic();
    let (kept, skipped) = kept_and_conflicting(&repo);
    let folded = repo.edit(20, "folded");
    let steps = [
        format!("pick {kept}"),
        format!("fixup {skipped}"),
        format!("fixup {folded}"),
    ];
    repo.rebase_by(&steps, 1);
    repo.git(&["rebase", "--skip"]).ok();
    assert_eq!(repo.audited("main.."), "carried");
    assert_eq!(repo.sources("HEAD"), [kept, folded]);
}

#[test]
fn a_commit_added_at_an_edit_stop_takes_nothing_from_the_one_below() {
    for (has_main_moved, coverage) in [(false, "reviewed ungated!"), (true, "carried ungated!")] {
        let repo = on_topic();
        let edited = repo.edit_disputed(5, "first");
        if has_main_moved {
            repo.advance_main(30);
        }
        repo.rebase_by(&[format!("edit {edited}")], 0);
        repo.edit_ungated(10, "added");
        repo.git(&["rebase", "--continue"]).ok();
        assert_eq!(repo.audited("main.."), coverage);
        assert_eq!(repo.reasons("HEAD~"), ["about first"]);
        assert!(repo.reasons("HEAD").is_empty());
    }
}

#[test]
fn edits_among_like_lines_are_carried_as_git_merges_them() {
    let lines = |letters: &str| -> String { letters.chars().flat_map(|c| [c, '\n']).collect() };
    for [base, ours, theirs] in [
        ["bb}}}}}", "bb}}}}X}}", "bb}Y}}}"],
        ["baa}}}}", "baaX}}}", "bYaa}}}}}"],
    ] {
        let repo = on_topic();
        repo.git(&["checkout", "-q", "main"]).ok();
        repo.commit("like.txt", lines(base), "Add like lines");
        repo.git(&["checkout", "-qB", "topic"]).ok();
        repo.commit("like.txt", lines(ours), "Edit them here");
        repo.git(&["checkout", "-q", "main"]).ok();
        repo.commit("like.txt", lines(theirs), "Edit them there");
        assert_eq!(repo.on_the_forge(SQUASH).audited("HEAD^!"), "carried");
        repo.git(&["rebase", "main", "topic"]).ok();
        assert_eq!(repo.audited("HEAD^!"), "carried");
    }
}

#[test]
fn an_amend_at_the_edge_of_a_shallow_clone_is_reviewed_as_the_root_that_it_becomes() {
    let repo = on_topic();
    repo.edit(5, "first");
    let shallow = repo.folder("shallow");
    shallow
        .git(&["clone", "-q", "--no-local", "--depth=1", "../repo", "."])
        .ok();
    let shallow = shallow.init();
    shallow.docket(&["why"]).exits(2).says("shallow clone ends");
    shallow
        .git(&["commit", "-q", "--amend", "-m", "Reworded"])
        .ok()
        .never_says("error");
    assert_eq!(shallow.why("HEAD")["coverage"], "reviewed");
}

#[test]
fn why_finds_a_line_that_a_sparse_checkout_leaves_out() {
    let repo = on_topic();
    let commit = repo.commit("far/a.txt", "a\n", "Add a");
    repo.git(&["sparse-checkout", "set", "near"]).ok();
    assert_eq!(repo.why("far/a.txt:1")["commit"], commit);
}

#[test]
fn why_needs_no_file_of_ignored_revisions() {
    let repo = on_topic();
    repo.git(&["config", "blame.ignoreRevsFile", "absent"]).ok();
    assert_eq!(repo.why("shared.txt:1")["commit"], repo.head());
}
