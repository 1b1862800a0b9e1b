use super::{SQUASH, on_topic};
use crate::support::{Repo, column, items};

/// Three commits on `topic`, two of them disputed, and a `main` that has changed the same file.
fn diverged() -> Repo {
    let repo = on_topic();
    repo.edit_disputed(5, "first");
    repo.commit("new.txt", "new\n", "Add a file");
    repo.edit_disputed(10, "third");
    repo.advance_main(30);
    repo
}

#[test]
fn a_clean_rebase_needs_no_new_review_however_often() {
    let repo = diverged();
    for (line, backend) in [(33, "--merge"), (36, "--apply")] {
        repo.advance_main(line);
        let reviews = repo.prompts().len();
        repo.git(&["rebase", backend, "main"]).ok();
        assert_eq!(
            (repo.audited("main..topic"), repo.prompts().len()),
            ("carried carried carried".into(), reviews)
        );
    }
    assert_eq!(repo.reasons("HEAD"), ["about third"]);
    assert_eq!(
        repo.docket(&["review", "main..topic", "--json"])
            .ok()
            .json()["skipped"],
        3
    );
}

#[test]
fn a_cherry_pick_is_carried() {
    let repo = diverged();
    repo.sh("git checkout -q main; git cherry-pick topic; git cherry-pick -e topic~2")
        .ok();
    assert_eq!(repo.audited("HEAD~2.."), "carried carried");
    assert_eq!(
        [repo.reasons("HEAD~"), repo.reasons("HEAD")],
        [["about third"], ["about first"]]
    );
    assert_eq!(repo.why("HEAD~")["sources"][0]["via"], "cherry_pick");
}

#[test]
fn a_forges_squash_is_recognised_with_the_branch_gone() {
    let repo = diverged();
    let ci = repo.on_the_forge(SQUASH);
    ci.git(&["cat-file", "-e", &repo.head()]).exits(1);
    assert_eq!(ci.audited("main"), "reviewed reviewed carried");
    assert_eq!(ci.reasons("HEAD"), ["about first", "about third"]);
    ci.docket(&["why"]).ok().says("recognised from content");
    ci.docket(&["why", "shared.txt:5"]).ok().says("about first");
}

#[test]
fn a_forges_rebase_is_recognised() {
    let ci = diverged().on_the_forge("git cherry-pick main..topic");
    assert_eq!(ci.audited("HEAD~3.."), "carried carried carried");
}

#[test]
fn a_squash_of_a_branch_that_was_rebased_and_that_merged_main() {
    let repo = diverged();
    repo.git(&["rebase", "main"]).ok();
    repo.advance_main(34);
    repo.git(&["merge", "--no-edit", "main"]).ok();
    repo.edit(15, "fourth");
    repo.git(&["checkout", "-q", "main"]).ok();
    repo.edit(20, "main's twentieth");
    repo.git(&["checkout", "-q", "topic"]).ok();
    repo.edit(20, "the topic's twentieth");
    repo.git(&["merge", "main"]).exits(1);
    repo.sh("git checkout --ours shared.txt; git commit -qam 'Merge main'")
        .ok();
    repo.advance_main(38);
    let ci = repo.on_the_forge(SQUASH);
    assert_eq!(ci.audited("HEAD~.."), "carried");
    assert_eq!(ci.reasons("HEAD"), ["about first", "about third"]);
}

#[test]
fn an_autosquash_keeps_both_commits_dispositions() {
    let repo = on_topic();
    repo.edit_disputed(5, "first");
    repo.edit(20, "between");
    repo.commit_flagged(
        "shared.txt",
        &repo.edited(10, "mended"),
        "fixup! first",
        "J4",
        "accepted - about the fixup",
    );
    repo.advance_main(30);
    repo.git(&["rebase", "-i", "--autosquash", "main"]).ok();
    assert_eq!(repo.audited("main.."), "carried carried");
    assert_eq!(repo.reasons("HEAD~"), ["about first", "about the fixup"]);
    assert_eq!(items(&repo.why("HEAD~")["sources"]).len(), 2);
}

#[test]
fn a_reword_and_a_local_squash_pass_the_gate_and_show_their_sources() {
    let repo = diverged();
    let editors = repo.folder("outside");
    let todo = editors.script(
        "todo",
        r#"sed '3s/pick/reword/' "$1" > "$1.new"; mv "$1.new" "$1""#,
    );
    let message = editors.script("message", r#"echo Reworded > "$1""#);
    repo.with("GIT_SEQUENCE_EDITOR", todo)
        .with("GIT_EDITOR", message)
        .git(&["rebase", "-i", "main"])
        .ok();
    assert_eq!(
        (repo.audited("main.."), repo.reasons("HEAD")),
        (
            "carried carried reviewed".into(),
            vec!["about third".into()]
        )
    );
    repo.sh(&format!("git checkout -q main; {SQUASH}")).ok();
    assert_eq!(
        (repo.audited("HEAD~.."), repo.reasons("HEAD").len()),
        ("reviewed".into(), 2)
    );
}

#[test]
fn a_skipped_commit_is_attached_to_nothing() {
    let repo = on_topic();
    repo.edit_disputed(5, "skipped at the start");
    let kept = repo.edit(20, "kept");
    repo.edit_disputed(10, "skipped after a pick");
    repo.advance_main(5);
    repo.advance_main(10);
    repo.git(&["rebase", "main"]).exits(1);
    repo.git(&["rebase", "--skip"]).exits(1);
    repo.git(&["rebase", "--skip"]).ok();
    assert_eq!(repo.audited("main~.."), "reviewed carried");
    assert_eq!(
        column(items(&repo.why("HEAD")["sources"]), "commit"),
        [kept]
    );
    assert!(repo.reasons("HEAD").is_empty() && repo.reasons("main").is_empty());
}

#[test]
fn an_aborted_rebase_leaves_the_branch_as_it_was() {
    let repo = diverged();
    repo.advance_main(10);
    repo.git(&["rebase", "main"]).exits(1);
    repo.git(&["rebase", "--abort"]).ok();
    assert_eq!(repo.audited("main..topic"), "reviewed reviewed reviewed");
}

#[test]
fn plain_merges_pass_wherever_they_were_made() {
    let repo = diverged();
    repo.sh("git checkout -qb other main~").ok();
    repo.commit("other.txt", "other\n", "Add another");
    let ci = repo.on_the_forge("git merge -q --no-edit topic origin/other");
    assert_eq!(
        (ci.audited("HEAD^!"), ci.rev("HEAD^3")),
        ("merge".into(), repo.head())
    );
}
