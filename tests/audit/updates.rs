//! A green pull request gives a green main, whatever the forge did to the branch on the way.

use super::{SQUASH, on_topic};
use crate::support::{Repo, items};

const HOOKLESS: &str = "git -c core.hooksPath=/dev/null";
const UPDATES: [&str; 2] = ["merge -q --no-edit main", "rebase -q main"];

impl Repo {
    fn hookless(&self, command: &str) {
        self.sh(&format!("{HOOKLESS} {command}")).ok();
    }
}

#[test]
fn updates_with_commits_after_them_are_carried_through_a_squash_and_a_rebase() {
    for landing in [SQUASH, "git rebase -q main topic; git checkout -qB main"] {
        for (first, second) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let repo = on_topic();
            repo.edit_disputed(5, "first");
            for (update, line) in [(first, 10), (second, 15)] {
                repo.advance_main(line + 20);
                repo.hookless(UPDATES[update]);
                repo.edit(line, "after an update");
            }
            repo.advance_main(39);
            let ci = repo.on_the_forge(landing);
            assert!(
                !ci.audited("main").contains('!'),
                "{landing} {first} {second}"
            );
            ci.docket(&["why", "shared.txt:5"]).ok().says("about first");
        }
    }
}

#[test]
fn an_update_that_slips_in_a_change_or_moves_a_line_passes_no_squash() {
    for slip in ["$a slipped", "/^first$/{h;d;};/^line 7$/G"] {
        for update in UPDATES {
            let repo = on_topic();
            repo.edit(5, "first");
            repo.advance_main(30);
            repo.hookless(update);
            repo.sh(&format!("sed '{slip}' shared.txt > new; mv new shared.txt"))
                .ok();
            repo.hookless("commit -qa --amend --no-edit");
            repo.edit(15, "after the update");
            assert_eq!(
                repo.on_the_forge(SQUASH).audited("HEAD^!"),
                "unknown!",
                "{slip} {update}"
            );
        }
    }
}

#[test]
fn a_branch_that_renames_a_file_or_is_stacked_on_another_is_carried_through_an_update() {
    let renames = "git mv shared.txt moved.txt; git commit -qm Move";
    let stacked =
        format!("git checkout -q main; {HOOKLESS} cherry-pick -x topic; git checkout -q topic");
    for (script, file) in [(renames, "moved.txt"), (&stacked, "shared.txt")] {
        let repo = on_topic();
        repo.edit(5, "first");
        repo.sh(script).ok();
        repo.commit(
            file,
            repo.read(file).replace("line 10\n", "second\n"),
            "Second",
        );
        repo.advance_main(30);
        repo.hookless(UPDATES[0]);
        repo.commit(
            file,
            repo.read(file).replace("line 15\n", "third\n"),
            "Third",
        );
        assert_eq!(
            repo.on_the_forge(SQUASH).audited("HEAD^!"),
            "carried",
            "{script}"
        );
    }
}

#[test]
fn commits_that_were_reviewed_after_the_fact_are_joined_across_an_update() {
    let record = "echo 'J1-J7: PASS' | docket record review $commit - --reviewer bot";
    let batch = r#"printf '{"type":"review","commit":"%s","reviewer":"bot","text":"J1-J7: PASS"}' $commit | docket record batch -"#;
    for review in [
        "docket review $commit",
        record,
        batch,
        "docket waive $commit -m fine",
    ] {
        let repo = on_topic();
        repo.edit(5, "first");
        repo.advance_main(30);
        repo.hookless(UPDATES[0]);
        repo.write("shared.txt", repo.edited(15, "second"));
        repo.hookless("commit -qam Second");
        repo.with("commit", "HEAD").sh(review).ok();
        repo.on_the_forge(SQUASH).docket(&["audit", "HEAD^!"]).ok();
    }
}

#[test]
fn a_waiver_follows_its_change_and_excuses_nothing_else() {
    let repo = on_topic();
    repo.edit(5, "reviewed");
    repo.write("shared.txt", repo.edited(10, "a bot's"));
    repo.hookless("commit -qam Bump");
    repo.docket(&["waive", "HEAD", "-m", "only a bump"]).ok();
    repo.advance_main(30);
    repo.git(&["rebase", "main"]).ok();
    assert_eq!(repo.audited("main.."), "carried waived");
    let ci = repo.on_the_forge(SQUASH);
    assert_eq!(ci.audited("HEAD^!"), "waived");
    assert_eq!(
        items(&ci.why("HEAD")["waivers"])[0]["reason"],
        "only a bump"
    );
    ci.docket(&["audit", "HEAD^!", "--strict"])
        .exits(1)
        .says("a waiver is not enough");

    let finding = ["record", "review", "HEAD~", "-", "--reviewer", "bot"];
    repo.docket_fed(&finding, "J6: FAIL - a hole");
    ci.docket_fed(&["import", "events", "-"], repo.docket(&["export"]).stdout)
        .ok();
    assert_eq!(ci.audited("HEAD^!"), "waived!");
}

#[test]
fn a_fixup_that_a_tool_without_hooks_folds_past_other_files_is_carried() {
    let repo = on_topic();
    repo.edit(5, "first");
    for number in 0..12 {
        repo.commit(
            &format!("other-{number}"),
            format!("{number}\n"),
            "Add another",
        );
    }
    repo.edit(10, "fixup! first");
    repo.advance_main(30);
    repo.hookless("rebase -qi --autosquash main");
    let ci = repo.on_the_forge("git merge -q topic");
    assert_eq!(ci.audited("HEAD~13.."), ["carried"; 13].join(" "));
}

#[test]
fn a_pick_is_linked_whichever_way_the_refs_are_stored() {
    // Before 2.45 git has no reftable, and ignores this variable.
    let repo = Repo::plain()
        .with("GIT_DEFAULT_REF_FORMAT", "reftable")
        .folder("table");
    repo.sh("git init -q; docket init; echo a > a; git add a; git commit -qm A; git checkout -qb topic
             echo b > b; git add b; git commit -qm B; git checkout -q main; git cherry-pick -x topic")
        .ok();
    assert_eq!(repo.why("HEAD")["sources"][0]["via"], "cherry_pick");
}

/// `theirs` is what the forge has of the branch, and `topic` has gone on without it.
fn pulled(on_the_forge: &str) -> Repo {
    let repo = on_topic();
    repo.edit(5, "first");
    repo.advance_main(30);
    repo.sh(&format!(
        "git checkout -qb theirs; {on_the_forge}; git checkout -q topic"
    ))
    .ok();
    repo.edit(15, "before the pull");
    repo.git(&["merge", "--no-edit", "theirs"]).ok();
    repo.edit(20, "after the pull");
    repo.advance_main(38);
    repo.on_the_forge(SQUASH)
}

#[test]
fn a_pull_that_merges_two_lines_of_the_branch_is_carried_through_a_squash() {
    let edit = "sed 's/^line 10$/theirs/' shared.txt > new; mv new shared.txt";
    for theirs in [
        format!("{HOOKLESS} {}", UPDATES[0]),
        format!("{HOOKLESS} {}", UPDATES[1]),
        format!("{edit}; git commit -qam Theirs"),
    ] {
        assert_eq!(pulled(&theirs).audited("HEAD^!"), "carried", "{theirs}");
    }
    let moves = "sed '/^first$/{h;d;};/^line 7$/G' shared.txt > new; mv new shared.txt";
    for edit in [edit, moves] {
        let theirs = format!("{edit}; {HOOKLESS} commit -qam Theirs");
        assert_eq!(pulled(&theirs).audited("HEAD^!"), "unknown!", "{theirs}");
    }
}

#[test]
fn a_rebase_in_the_clone_after_one_without_hooks_keeps_its_reviews() {
    let repo = on_topic();
    repo.edit(5, "first");
    repo.commit("other", "other\n", "Add another");
    repo.edit(10, "fixup! first");
    repo.advance_main(30);
    repo.hookless("rebase -qi --autosquash main");
    repo.advance_main(35);
    repo.git(&["rebase", "main"]).ok();
    let ci = repo.on_the_forge("git merge -q topic");
    assert_eq!(ci.audited("HEAD~2.."), "carried carried");
    assert_eq!(ci.why("HEAD~")["sources"][0]["via"], "rebase");
}
