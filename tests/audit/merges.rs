//! A merge is `merge` only if git merged it without a conflict, and the same in every clone.

use super::on_topic;
use crate::support::Repo;

/// `main` checked out, with a line that `topic` changes too.
fn conflicting() -> Repo {
    let repo = on_topic();
    repo.edit(5, "ours");
    repo.advance_main(5);
    repo.git(&["checkout", "-q", "main"]).ok();
    repo
}

#[test]
fn conflict_markers_need_a_review_that_is_shown_them() {
    let repo = conflicting();
    repo.sh(
        "tree=$(git merge-tree $(git rev-parse main topic) | head -1)
             git reset -q --hard $(git commit-tree -p main -p topic -m Merge $tree)",
    )
    .ok();
    assert_eq!(repo.audited("HEAD^!"), "unknown!");
    repo.docket(&["review", "--reviewer", "builtin"])
        .exits(1)
        .says("J7");
}

#[test]
fn a_conflict_that_is_left_beside_one_that_is_resolved_is_shown() {
    let repo = conflicting();
    repo.edit(30, "main's thirtieth");
    repo.git(&["checkout", "-q", "topic"]).ok();
    repo.edit(30, "the topic's thirtieth");
    repo.sh("git checkout -q main; git read-tree -u --reset $(git merge-tree $(git rev-parse main topic) | head -1)
             sed '1,12{/^[<=>]/d;}' shared.txt > new; mv new shared.txt; git add shared.txt
             git reset -q $(git commit-tree -p main -p topic -m Merge $(git write-tree))")
        .ok();
    repo.docket(&["review"]).ok();
    assert!(
        repo.prompts()
            .pop()
            .unwrap()
            .contains("\n+=======\n+the topic's thirtieth")
    );
}

#[test]
fn a_file_that_a_conflict_revives_goes_through_the_gate() {
    for (into, from) in [("main", "topic"), ("topic", "main")] {
        let repo = on_topic();
        repo.edit(5, "revived");
        repo.sh("git checkout -q main; git rm -q shared.txt; git commit -qm Remove")
            .ok();
        repo.sh(&format!(
            "git checkout -q {into}; git merge {from} || git add -A"
        ))
        .ok();
        repo.git(&["commit", "-qm", "Merge"]).ok();
        assert!(
            repo.prompts()
                .pop()
                .unwrap()
                .contains("\n+line 4\n+revived\n")
        );
        assert_eq!(repo.audited("HEAD^!"), "reviewed");
    }
}

#[test]
fn an_octopus_with_a_conflict_is_no_plain_merge() {
    let repo = conflicting();
    repo.sh(
        "first=$(git merge-tree $(git rev-parse main topic) | head -1)
             git reset -q --hard $(git commit-tree -p main -p topic -p main~ -m Merge $first)",
    )
    .ok();
    assert_eq!(repo.audited("HEAD^!"), "unknown!");
}

#[test]
fn no_attribute_driver_or_setting_changes_the_verdict() {
    let settings = [
        "echo '* merge=union' > .gitattributes",
        "echo '* merge=binary' > .gitattributes; git add .gitattributes",
        "mkdir -p .git/info; echo '* merge=union' > .git/info/attributes",
        "mkdir -p .git/info; echo '* -merge' > .git/info/attributes",
        "mkdir -p ~/.config/git; echo '* merge=mine' > ~/.config/git/attributes; git config merge.mine.driver true",
        "git config merge.default union",
        "git config merge.text.driver true",
    ];
    for setting in settings {
        let repo = on_topic();
        repo.edit(5, "ours");
        repo.advance_main(30);
        repo.git(&["merge", "--no-edit", "main"]).ok();
        repo.advance_main(5);
        let hookless = "git -c core.hooksPath=/dev/null";
        repo.sh(&format!("echo '* merge=union' > .gitattributes; {hookless} merge --no-edit main; rm .gitattributes")).ok();
        repo.sh(setting).ok();
        assert_eq!(
            [repo.audited("HEAD~^!"), repo.audited("HEAD^!")],
            ["merge", "unknown!"],
            "{setting}"
        );
    }
}

#[test]
fn a_merge_by_a_local_driver_is_reviewed_at_the_gate_and_passes_elsewhere() {
    let repo = on_topic();
    repo.edit(5, "dropped by the driver");
    repo.advance_main(30);
    repo.sh("git checkout -q main; git config merge.ours.driver true; echo '* merge=ours' > .gitattributes
             git merge -q --no-edit topic; git checkout -q topic")
        .ok();
    assert!(
        repo.prompts()
            .pop()
            .unwrap()
            .contains("\n-dropped by the driver")
    );
    assert_eq!(repo.on_the_forge("true").audited("HEAD^!"), "reviewed");
}

#[test]
fn a_plain_merge_passes_in_a_bare_a_partial_and_a_sha256_repository() {
    for format in ["sha1", "sha256"] {
        let repo = Repo::plain_with(&["--object-format", format]);
        repo.sh(
            "seq 40 > a; git add a; git commit -qm Base; git checkout -qb topic
                 echo end >> a; git commit -qam End; git checkout -q main
                 (echo start; seq 40) > a; git commit -qam Start; git merge -q --no-edit topic
                 git config uploadpack.allowFilter true; git clone -q --bare . ../bare
                 git clone -q --filter=blob:none \"file://$PWD\" ../partial",
        )
        .ok();
        for clone in ["repo", "bare", "partial"] {
            assert_eq!(
                repo.folder(clone).audited("HEAD^!"),
                "merge",
                "{format} {clone}"
            );
        }
    }
}
