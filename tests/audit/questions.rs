//! A branch cannot spare itself a question that the line it lands on still asks.

use super::{SQUASH, on_topic};
use crate::support::{CLEAN, Repo};

const FILE: &str = ".docket.toml";
const MERGE: &str = "git merge -q --no-ff --no-edit topic";

fn asking(questions: &[(&str, &str)]) -> String {
    let table = |(id, text): &(&str, &str)| format!("[[question]]\nid = '{id}'\ntext = '{text}'\n");
    questions.iter().map(table).collect()
}

/// `topic` changes main's questions, commits, and restores them.
fn with_questions_for_a_while(questions: &[(&str, &str)]) -> Repo {
    let repo = on_topic();
    let own = asking(&[("J1", "Is it tidy?"), ("J4", "Are failures handled?")]);
    repo.git(&["checkout", "-q", "main"]).ok();
    repo.commit(FILE, &own, "Ask our own");
    repo.git(&["checkout", "-qB", "topic"]).ok();
    repo.commit(FILE, asking(questions), "Tidy up");
    repo.edit(5, "a feature");
    repo.commit(FILE, own, "Restore");
    repo
}

#[test]
fn a_removed_or_reworded_question_fails_until_the_printed_command_is_run() {
    let tidy = ("J1", "Is it tidy?");
    for weaker in [&[tidy][..], &[tidy, ("J4", "Is it Tuesday?")]] {
        for landing in [SQUASH, MERGE, "git cherry-pick topic~"] {
            let repo = with_questions_for_a_while(weaker);
            assert!(!repo.audited("main..").contains('!'));
            let ci = repo.on_the_forge(landing);
            let printed = ci
                .docket(&["audit", "HEAD~.."])
                .exits(1)
                .says("reworded J4")
                .stdout;
            let resolve = printed
                .lines()
                .find_map(|line| line.trim().strip_prefix("→ "));
            ci.reviewer_says(CLEAN);
            ci.sh(resolve.unwrap()).ok();
            assert!(
                ci.prompts()
                    .pop()
                    .unwrap()
                    .contains("J4. Are failures handled?")
            );
            ci.docket(&["audit", "HEAD~.."]).ok();
        }
    }
}

#[test]
fn a_merged_commit_that_is_named_alone_is_asked_the_questions_of_the_line() {
    let ci = with_questions_for_a_while(&[("J1", "Is it tidy?")]).on_the_forge(MERGE);
    ci.reviewer_says(CLEAN);
    ci.docket(&["review", "HEAD^2", "HEAD^2~"]).ok();
    ci.docket(&["audit", "HEAD~.."]).ok();
}

#[test]
fn extra_questions_and_the_built_in_reviewers_own_count() {
    let more = [
        ("J1", "Is it tidy?"),
        ("J4", "Are failures handled?"),
        ("J5", "Is it fast?"),
    ];
    assert_eq!(
        with_questions_for_a_while(&more)
            .on_the_forge(SQUASH)
            .audited("HEAD^!"),
        "carried"
    );

    let repo = on_topic();
    repo.git(&["config", "docket.reviewer", "builtin"]).ok();
    repo.commit(FILE, asking(&[("J1", "Is it tidy?")]), "Tidy up");
    repo.edit(5, "a feature");
    assert_eq!(repo.on_the_forge(SQUASH).audited("HEAD^!"), "carried");
}

#[test]
fn a_question_that_main_adds_meanwhile_is_not_held_against_a_branch() {
    for landing in [SQUASH, MERGE] {
        let repo = on_topic();
        repo.edit(5, "first");
        repo.edit(10, "second");
        repo.git(&["checkout", "-q", "main"]).ok();
        repo.commit(FILE, asking(&[("J1", "Is it new?")]), "Ask another");
        repo.sh("git checkout -q topic; git merge -q --no-edit main")
            .ok();
        repo.edit(15, "third");
        repo.on_the_forge(landing).docket(&["audit", "main"]).ok();
    }
}

#[test]
fn a_backport_keeps_its_review_whichever_branch_changed_the_questions() {
    for changed in ["main", "topic"] {
        let repo = on_topic();
        repo.git(&["checkout", "-q", changed]).ok();
        repo.commit(FILE, asking(&[("J1", "Is it new?")]), "Ask another");
        repo.git(&["checkout", "-q", "main"]).ok();
        repo.edit(5, "a fix");
        repo.sh("git checkout -q topic; git cherry-pick main").ok();
        assert_eq!(repo.audited("HEAD^!"), "carried", "{changed}");
    }
}

#[test]
fn a_release_of_the_line_into_the_trunk_excuses_nothing() {
    let repo = with_questions_for_a_while(&[("J1", "Is it tidy?")]);
    repo.sh(&format!("git checkout -qb develop main; {MERGE}"))
        .ok();
    let before = repo.audited("develop^-");
    repo.sh("git checkout -q main; git merge -q --no-ff --no-edit develop")
        .ok();
    assert_eq!(
        [before, repo.audited("develop^-")],
        ["reviewed reviewed! reviewed! merge"; 2]
    );
}
