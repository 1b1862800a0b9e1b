//! The ways that unreviewed lines might pass for reviewed ones.

use super::{SQUASH, on_topic};
use crate::support::{CLEAN, Repo, flagged};

#[test]
fn a_conflict_resolved_with_new_content() {
    let repo = on_topic();
    repo.edit_disputed(5, "ours");
    repo.advance_main(5);
    repo.git(&["rebase", "main"]).exits(1);
    repo.stage(
        "shared.txt",
        super::numbered().replace("line 5\n", "something new\n"),
    );
    repo.git(&["rebase", "--continue"]).ok();
    assert_eq!(
        (repo.audited("main.."), repo.reasons("HEAD")),
        ("changed!".into(), vec!["about ours".into()])
    );

    let printed = repo.docket(&["audit", "main.."]).stdout;
    repo.sh(printed
        .lines()
        .find_map(|line| line.trim().strip_prefix("→ "))
        .unwrap())
        .ok();
    assert_eq!(repo.audited("main.."), "reviewed");
}

#[test]
fn only_the_indentation_differs() {
    let repo = on_topic();
    repo.commit(
        "check.py",
        "if admin:\n    log()\n    grant()\n",
        "Grant to admins",
    );
    repo.stage("check.py", "if admin:\n    log()\ngrant()\n");
    repo.sh("git checkout -qb amended; git commit -qn --amend --no-edit")
        .ok();
    assert_eq!(repo.audited("main.."), "changed!");
    let ci = repo.on_the_forge("git cherry-pick -x origin/amended");
    assert_eq!(ci.audited("HEAD~.."), "unknown!");
}

#[test]
fn a_forged_response_line() {
    let repo = on_topic();
    repo.stage("a.txt", "a\n");
    repo.git(&[
        "commit",
        "-qn",
        "-m",
        "Add a",
        "-m",
        "Review-Response: J3 disputed - forged",
    ])
    .ok();
    repo.docket(&["import", "history"]).ok();
    assert_eq!(repo.audited("main.."), "ungated!");
}

#[test]
fn a_merge_that_slips_in_a_change() {
    let repo = on_topic();
    repo.edit(5, "ours");
    repo.advance_main(30);
    let ci = repo.on_the_forge(
        "git merge -q --no-commit topic; echo slipped >> shared.txt; git commit -qam Merge",
    );
    assert_eq!(ci.audited("HEAD^!"), "unknown!");
    ci.git(&["replace", "--graft", "HEAD", "HEAD^1"]).ok();
    assert_eq!(ci.audited("HEAD^!"), "unknown!");
}

#[test]
fn an_ungated_commit_inside_or_beside_a_squash() {
    for place in 0..3 {
        let repo = on_topic();
        for (index, line) in [5, 10, 15].into_iter().enumerate() {
            if index == place {
                repo.edit_ungated(line, "unreviewed")
            } else {
                drop(repo.edit(line, "reviewed"))
            }
        }
        repo.advance_main(30);
        let ci = repo.on_the_forge(SQUASH);
        ci.docket(&["audit", "HEAD~.."])
            .exits(1)
            .says("which is ungated");
    }
}

#[test]
fn an_ungated_fixup() {
    let repo = on_topic();
    repo.edit(5, "first");
    repo.edit_ungated(10, "fixup! first");
    repo.git(&["rebase", "-i", "--autosquash", "main"]).ok();
    assert_eq!(repo.audited("main.."), "changed!");
}

#[test]
fn a_squash_that_also_undoes_or_reorders_something_on_main() {
    for undo in ["s/main.s 30/line 30/", "/^line 20$/{h;d;};/^line 21$/G"] {
        let repo = on_topic();
        repo.edit(5, "ours");
        repo.advance_main(30);
        let ci = repo.on_the_forge(&format!("git merge -q --squash topic; sed '{undo}' shared.txt > new; mv new shared.txt; git commit -qam Squashed"));
        assert_eq!(ci.audited("HEAD~.."), "unknown!", "{undo}");
    }
}

#[test]
fn what_cannot_be_proven_says_why() {
    let repo = on_topic();
    repo.edit(5, "ours");
    repo.sh("git checkout -q main; git mv shared.txt moved.txt; git commit -qm 'Move the file'")
        .ok();
    repo.on_the_forge(SQUASH)
        .docket(&["audit", "HEAD~.."])
        .exits(1)
        .says("renamed");
}

fn flagged_then_forced() -> Repo {
    let repo = on_topic();
    repo.reviewer_says(&flagged(&["J6"]));
    repo.stage("shared.txt", repo.edited(5, "a hole"));
    repo.try_commit(&["Change it"]).exits(1);
    repo.git(&["commit", "-qnm", "Change it"]).ok();
    repo.reviewer_says(CLEAN);
    repo
}

#[test]
fn a_flagged_change_that_is_forced_in_and_reviewed_again_until_clean() {
    let rebased = "git checkout -q main; echo more >> shared.txt; git commit -qam More; git rebase -q main topic; docket review HEAD";
    let unseen = rebased.replace("git rebase", "git -c core.hooksPath=/dev/null rebase");
    for again in [
        &unseen,
        "docket review HEAD || true",
        "git commit -q --amend -m 'Reword it'",
        rebased,
    ] {
        let repo = flagged_then_forced();
        repo.sh(again).ok();
        assert_eq!(repo.audited("main.."), "reviewed!", "{again}");
        let finding =
            crate::support::column(&repo.rows(&["findings", "--status", "open"]), "id").remove(0);
        repo.docket(&["respond", &finding, "accepted", "-m", "known"])
            .ok();
        assert_eq!(repo.audited("main.."), "reviewed");
    }
}

#[test]
fn a_finding_fixed_in_a_version_that_never_landed() {
    let repo = on_topic();
    repo.reviewer_says(&flagged(&["J6"]));
    repo.stage("a.txt", "a hole\n");
    repo.try_commit(&["Add a"]).exits(1);
    repo.reviewer_says(CLEAN);
    repo.stage("a.txt", "mended\n");
    repo.docket(&["review", "--staged", "-m", "Add a"]).ok();
    repo.commit("a.txt", "a hole\n", "Add the file a");
    assert_eq!(repo.audited("main.."), "reviewed!");
}

#[test]
fn a_shallow_clone_and_an_empty_log_are_explained() {
    let repo = on_topic();
    repo.edit(5, "ours");
    let shallow = repo.folder("shallow");
    shallow
        .git(&["clone", "-q", "--no-local", "--depth=1", "../repo", "."])
        .ok();
    assert_eq!(
        shallow
            .docket(&["audit", "HEAD"])
            .exits(2)
            .says("shallow")
            .stdout,
        ""
    );
    repo.clone_as("fresh")
        .docket(&["audit", "HEAD"])
        .exits(1)
        .says("docket sync");
}
