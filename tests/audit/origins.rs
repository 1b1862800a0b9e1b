//! A claim of origin gives no coverage, but it carries open findings.

use serde_json::json;

use super::planted::Lie;
use super::{SQUASH, on_topic};
use crate::support::{CLEAN, Repo, column};

/// `topic`, whose one commit has an open finding.
fn flagged() -> Repo {
    let repo = on_topic();
    repo.edit(5, "a hole");
    let record = ["record", "review", "HEAD", "-", "--reviewer", "bot"];
    repo.docket_fed(&record, "J6: FAIL - it is a hole");
    repo
}

/// A fresh review does not pass `HEAD`, and an answer does.
#[track_caller]
fn keeps_the_finding(repo: &Repo, case: &str) {
    repo.reviewer_says(CLEAN);
    repo.docket(&["review", "--again"]);
    assert_eq!(repo.audited("HEAD^!"), "reviewed!", "{case}");
    repo.docket(&["why"]).says("it is a hole");
    let finding = column(&repo.rows(&["findings", "--status", "open"]), "id").remove(0);
    repo.docket(&["respond", &finding, "accepted", "-m", "known"])
        .ok();
    assert_eq!(repo.audited("HEAD^!"), "reviewed", "{case}");
}

#[test]
fn through_a_rewrite_that_changes_the_patch() {
    let edit =
        "sed 's/a hole/another hole/' shared.txt > new; mv new shared.txt; git add shared.txt";
    for rewrite in [
        format!("{edit}; git commit -q --amend --no-edit"),
        format!(
            "{edit}; git commit -qn --amend --no-edit; git rebase -q --force-rebase --signoff main"
        ),
        format!("git checkout -q main; git merge -q --squash topic; {edit}; git commit -qm Squash"),
        "git reset -q --soft main; echo more >> shared.txt; git commit -qam 'All in one'"
            .to_owned(),
    ] {
        let repo = flagged();
        repo.sh(&rewrite).ok();
        keeps_the_finding(&repo, &rewrite);
    }
}

#[test]
fn through_a_squash_that_cannot_be_proven() {
    let squash = "git merge -q --squash topic";
    for landing in [
        format!("{squash}; echo extra > extra; git add extra; git commit -qm Other"),
        format!("{squash}; echo extra >> shared.txt; git commit -qam 'a hole (#1)'"),
        format!("echo first >> shared.txt; git commit -qam First; {squash}; echo extra >> shared.txt; git commit -qa --no-edit"),
        "echo first >> shared.txt; git commit -qam First; git cherry-pick -x topic; echo extra >> shared.txt; git commit -qa --amend --no-edit".to_owned(),
        format!("echo first >> shared.txt; git commit -qam First; {squash}; echo extra >> shared.txt; git commit -qam 'Fix (#1)' -m '* a hole'"),
        format!("{squash}; echo extra >> shared.txt; git commit -qam 'Another title'"),
        format!("git mv shared.txt moved.txt; git commit -qm Move; {SQUASH}"),
    ] {
        let ci = flagged().on_the_forge(&landing);
        assert_eq!(ci.audited("HEAD^!"), "unknown!");
        keeps_the_finding(&ci, &landing);
    }
}

#[test]
fn through_a_squash_that_can_be_proven_and_is_reviewed_anyway() {
    let repo = flagged();
    repo.edit(10, "second");
    repo.advance_main(30);
    keeps_the_finding(&repo.on_the_forge(SQUASH), "a plain squash");
}

#[test]
fn through_a_squash_by_hand_of_which_only_the_result_is_shared() {
    let repo = flagged();
    repo.advance_main(30);
    repo.sh("git rebase -q main; git reset -q --soft main; echo more >> shared.txt; git commit -qam 'All in one'").ok();
    keeps_the_finding(&repo.on_the_forge("git merge -q topic"), "reset --soft");
}

#[test]
fn whatever_the_record_says_of_the_squash() {
    for lie in [Lie::Merge, Lie::CopiedLanding] {
        let repo = flagged();
        repo.edit(10, "second");
        let ci =
            repo.on_the_forge("echo other >> shared.txt; git commit -qam 'Fix (#1)' -m '* a hole'");
        ci.plant(lie, &ci.head(), &repo.gated_landings().pop().unwrap());
        keeps_the_finding(&ci, &format!("{lie:?}"));
    }
}

#[test]
fn through_an_unproven_copy_of_a_commit_that_took_it_on_or_kept_its_subject() {
    let edit = "echo extra >> shared.txt";
    for (rewrite, landing) in [
        (
            "git commit -q --amend -m Renamed",
            format!(
                "git merge -q --squash topic; {edit}; git commit -qam 'Fix (#1)' -m '* Renamed'"
            ),
        ),
        (
            "true",
            format!("git cherry-pick topic; {edit}; git commit -qa --amend --no-edit"),
        ),
    ] {
        let repo = flagged();
        repo.stage("shared.txt", repo.edited(10, "more"));
        repo.sh(&format!("{rewrite}; git reset -q --hard")).ok();
        repo.advance_main(30);
        keeps_the_finding(&repo.on_the_forge(&landing), &landing);
    }
}

#[test]
fn from_a_head_that_adds_no_lines() {
    let update = "git -c core.hooksPath=/dev/null merge -q --no-edit main";
    for head in [update, "git commit -q --allow-empty -m 'Run CI again'"] {
        for landing in [SQUASH, "git cherry-pick topic~"] {
            let repo = on_topic();
            repo.edit(5, "a hole");
            repo.advance_main(30);
            repo.sh(&format!("{head}; echo 'J6: FAIL - it is a hole' | docket record review HEAD - --reviewer bot || true")).ok();
            let ci = repo.on_the_forge(landing);
            assert_eq!(ci.audited("HEAD^!"), "carried!");
            keeps_the_finding(&ci, head);
        }
    }
}

#[test]
fn through_the_list_of_a_pull_request() {
    let repo = flagged();
    let ci = repo.on_the_forge("echo rewritten > other; git add other; git commit -qm Rewritten");
    let request = json!({
        "number": 1, "state": "MERGED", "title": "A hole",
        "commits": [{ "oid": repo.head() }], "mergeCommit": { "oid": ci.head() },
    });
    ci.docket_fed(&["import", "pr", "-"], request.to_string())
        .ok();
    assert_eq!(ci.audited("HEAD^!"), "unknown!");
    keeps_the_finding(&ci, "an imported pull request");
}

#[test]
fn not_to_a_commit_that_only_looks_alike() {
    let repo = flagged();
    repo.edit(10, "a hole");
    repo.sh("git checkout -qb other main").ok();
    repo.edit(5, "mended from the start");
    repo.sh("git checkout -qb late main; echo 'a hole' > note; git add note; git commit -qnm Note; docket review").ok();
    for branch in ["topic", "other", "late"] {
        assert_eq!(repo.audited(&format!("{branch}^!")), "reviewed", "{branch}");
    }
}
