//! What later attempts do to the findings of earlier ones.

use crate::support::{CLEAN, Repo, column, flagged, items};

fn flagged_on(labels: &[&str]) -> Repo {
    let repo = Repo::gated();
    repo.commit("base.txt", "base\n", "Add the base");
    repo.reviewer_says(&flagged(labels));
    repo.stage("a.txt", "draft\n");
    repo.try_commit(&["Add a"]).exits(1);
    repo
}

fn statuses(repo: &Repo) -> Vec<String> {
    column(&repo.rows(&["findings"]), "status")
}

#[test]
fn a_changed_diff_fixes_or_repeats() {
    let repo = flagged_on(&["J3", "J5"]);
    let commit = repo.commit_flagged("a.txt", "better\n", "Add a", "J5", "accepted - later");
    assert_eq!(statuses(&repo), ["fixed", "repeated", "accepted"]);
    assert_eq!(
        column(&repo.rows(&["findings"]), "commit"),
        ["null", "null", &commit]
    );
    assert_eq!(items(&repo.why("HEAD")["reviews"]).len(), 2);
    repo.docket(&["audit", "HEAD", "--strict"]).ok();
    repo.docket(&["replay", "HEAD"])
        .ok()
        .says("attempt 2")
        .says("changed since attempt 1: a.txt")
        .says("open → fixed");
}

#[test]
fn rolling_the_dice_with_a_new_message_is_exposed() {
    let repo = flagged_on(&["J1", "J3"]);
    repo.reviewer_says(CLEAN);
    repo.try_commit(&["Add the file a"]).ok();
    assert_eq!(statuses(&repo), ["fixed", "reworded"]);
    repo.docket(&["audit", "HEAD"]).ok();
    repo.docket(&["audit", "HEAD", "--strict"])
        .exits(1)
        .says("J3 passed once only the message had changed");
}

#[test]
fn other_paths_other_worktrees_and_answered_findings_are_left_alone() {
    let repo = flagged_on(&["J3", "J5"]);
    repo.docket(&[
        "respond",
        &column(&repo.rows(&["findings"]), "id")[1],
        "disputed",
        "-m",
        "no",
    ])
    .ok();
    repo.reviewer_says(CLEAN);
    repo.git(&["worktree", "add", "-q", "../linked"]).ok();
    repo.folder("linked")
        .commit("a.txt", "elsewhere\n", "Add a");
    repo.git(&["reset", "-q"]).ok();
    repo.stage("b.txt", "b\n");
    repo.docket(&["review", "--staged", "-m", "Add b"]).ok();
    assert_eq!(statuses(&repo), ["open", "disputed"]);

    repo.commit("a.txt", "better\n", "Add a and b");
    assert_eq!(statuses(&repo), ["fixed", "disputed"]);
}

#[test]
fn listings_filter_as_users_expect() {
    let repo = Repo::gated();
    repo.commit_flagged("src/a.rs", "a\n", "Add a", "J3", "disputed - no");
    repo.as_user("other@example.com")
        .with("DOCKET_AGENT", "pi")
        .commit_flagged("docs/b.md", "b\n", "Add b", "J5", "accepted - yes");
    repo.commit("src2/c.rs", "c\n", "Add c");
    let subjects =
        |filter: &[&str]| column(&repo.rows(&[&["ledger"], filter].concat()), "subject").join(",");
    for (filter, expected) in [
        (&["--outcome", "clean"][..], "Add c"),
        (&["--outcome", "clean,flagged", "-n", "2"], "Add b,Add c"),
        (&["--reverse", "-n", "2"], "Add c,Add b"),
        (&["--status", "disputed"], "Add a"),
        (&["--question", "j5"], "Add b"),
        (&["--author", "OTHER"], "Add b"),
        (&["--agent", "pi"], "Add b"),
        (&["--path", "src/"], "Add a"),
        (&["--path", "*.rs"], "Add a,Add c"),
        (&["--since", "2 weeks ago", "--until", "1 hour ago"], ""),
        (
            &["--since", "yesterday", "--path", "."],
            "Add a,Add b,Add c",
        ),
    ] {
        assert_eq!(subjects(filter), expected, "{filter:?}");
    }
    assert_eq!(
        column(
            &repo
                .folder("repo/docs")
                .rows(&["findings", "--path", "b.md"]),
            "question"
        ),
        ["J5"]
    );
    assert_eq!(
        repo.rows(&["findings", "--status", "accepted", "--question", "J3"])
            .len(),
        0
    );
    assert_eq!(
        repo.rows(&["log", "--type", "commit_landed", "--actor", "author@"])
            .len(),
        2
    );
    repo.docket(&["findings", "--status", "closed"])
        .exits(2)
        .says("one of open, disputed");
}
