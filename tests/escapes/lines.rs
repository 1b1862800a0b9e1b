//! `why FILE:LINE`.

use serde_json::json;

use super::{failing, fields, squashed, started};
use crate::support::{CLEAN, Repo, column, items};

fn written(repo: &Repo, place: &str) -> String {
    fields(
        &[repo.why(place)["line"].clone()],
        "commit written_path written_line",
    )
    .remove(0)
}

#[test]
fn a_line_of_a_squash_gets_the_story_of_the_commit_that_wrote_it() {
    let (repo, [first, second, third]) = squashed();
    assert_eq!(written(&repo, "up.py:12"), format!("{first} up.py 10"));
    assert_eq!(written(&repo, "up.py:32"), format!("{second} up.py 30"));
    assert_eq!(written(&repo, "up.py:2"), format!("{third} up.py 2"));
    assert_eq!(
        written(&repo, "up.py:22"),
        format!("{} up.py 20", repo.rev("HEAD~"))
    );

    let told = repo
        .docket(&["why", "up.py:12"])
        .ok()
        .never_says("no file is named")
        .stdout;
    assert!(
        told.find("it never stops").unwrap() < told.find("Attempt 1").unwrap(),
        "{told}"
    );
    let mut why = repo.why("up.py:12");
    let line = why.as_object_mut().unwrap().remove("line").unwrap();
    assert_eq!(why, repo.why("HEAD"));
    assert_eq!(line["story"], repo.why(&first));
    assert_eq!(column(items(&line["findings"]), "reason"), ["it does"]);
}

#[test]
fn the_last_commit_of_the_squash_to_change_a_line_wrote_it() {
    let repo = started();
    repo.git(&["checkout", "-qb", "topic"]).ok();
    repo.swap("step_10()", "draft()");
    let last = repo.swap("draft()", "final()");
    repo.swap("step_11()", "next()");
    repo.squash_topic();
    assert_eq!(written(&repo, "up.py:10"), format!("{last} up.py 10"));
}

#[test]
fn a_line_is_followed_through_a_rebase_a_rename_and_later_edits() {
    let repo = started();
    repo.git(&["checkout", "-qb", "topic"]).ok();
    let wrote = repo.swap_flagged("step_20()", "retry()", "up.py:21 slow", "disputed - no");
    repo.git(&["checkout", "-q", "main"]).ok();
    repo.swap("step_1()", "import a\nstep_1()");
    repo.sh("git checkout -q topic; git rebase -q main; mkdir src; git mv up.py src/é.py; git commit -qm Move").ok();
    repo.squash_topic();
    repo.sh("sed -i 1,5d src/é.py; git commit -qam Trim").ok();
    let inside = repo.folder("repo/src");
    assert_eq!(written(&inside, "é.py:16"), format!("{wrote} up.py 20"));
    let line = &inside.why("é.py:16")["line"];
    assert_eq!(line["path"], "src/é.py");
    assert_eq!(column(items(&line["findings"]), "line"), ["21"]);
}

#[test]
fn a_branch_that_merged_the_trunk_is_followed_too() {
    let repo = started();
    repo.git(&["checkout", "-qb", "topic"]).ok();
    let first = repo.swap("step_20()", "retry()");
    repo.git(&["checkout", "-q", "main"]).ok();
    repo.swap("step_1()", "import a\nstep_1()");
    repo.sh("git checkout -q topic; git merge -q --no-edit main")
        .ok();
    let second = repo.swap("step_30()", "fail()");
    repo.squash_topic();
    assert_eq!(written(&repo, "up.py:21"), format!("{first} up.py 20"));
    assert_eq!(written(&repo, "up.py:31"), format!("{second} up.py 31"));
}

#[test]
fn an_amend_wrote_what_it_added_and_all_of_it_if_it_passed_the_gate() {
    let repo = started();
    let first = repo.swap("step_10()", "retry()");
    repo.stage_swap("step_30()", "slipped_in()");
    repo.git(&["commit", "-qn", "--amend", "--no-edit"]).ok();
    assert_eq!(repo.escape("up.py:10", &[])["commit"], first);
    assert_eq!(
        fields(&[repo.escape("up.py:30", &[])], "commit how"),
        [format!("{} ungated", repo.head())]
    );
    repo.stage_swap("step_35()", "reviewed()");
    repo.git(&["commit", "-q", "--amend", "--no-edit"]).ok();
    assert_eq!(repo.why("up.py:10")["line"]["commit"], repo.head());
}

#[test]
fn the_findings_of_every_attempt_come_nearest_first() {
    let repo = started();
    repo.reviewer_says(&failing(
        "up.py:12 near\nJ4: FAIL - up.py:10 here\nJ4: FAIL - up.py:30 far",
    ));
    repo.stage_swap("step_10()", "draft()");
    repo.try_commit(&["Retry"]).exits(1);
    repo.reviewer_says(CLEAN);
    repo.stage_swap("draft()", "retry()");
    repo.swap("step_1()", "a\nb\nc\nd\ne\nstep_1()");
    let line = &repo.why("up.py:15")["line"];
    assert_eq!(column(items(&line["findings"]), "line"), ["10", "12"]);
    assert!(line["story"].is_null());
}

#[test]
fn a_clone_without_the_branch_says_only_what_it_can_tell() {
    let (repo, ids) = squashed();
    let clone = repo.without_the_branch();
    let line = &clone.why("up.py:12")["line"];
    assert_eq!(
        (&line["commit"], &line["among"]),
        (&json!(repo.head()), &json!(ids))
    );
    clone
        .docket(&["why", "up.py:12"])
        .ok()
        .says("Fetch the branch");
    clone.git(&["fetch", "-q", "origin", "topic"]).ok();
    assert_eq!(clone.why("up.py:12")["line"]["commit"], ids[0]);
}

#[test]
fn the_only_commit_to_change_a_file_wrote_its_lines_even_if_it_is_gone() {
    let repo = started();
    repo.git(&["checkout", "-qb", "topic"]).ok();
    let wrote = repo.swap_flagged("step_10()", "retry()", "up.py:10 slow", "disputed - no");
    repo.commit("notes.txt", "notes\n", "Add notes");
    repo.squash_topic();
    let clone = repo.without_the_branch();
    assert_eq!(written(&clone, "up.py:10"), format!("{wrote} up.py 10"));
    clone
        .docket(&["why", "up.py:10"])
        .ok()
        .says("slow")
        .never_says("notes");
    assert_eq!(clone.escape("up.py:10", &[])["how"], "missed");
}
