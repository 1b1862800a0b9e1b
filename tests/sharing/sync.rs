use super::{Team, setting};
use crate::support::{CLEAN, column, flagged, items};

#[test]
fn clones_that_work_offline_and_sync_in_any_order_end_with_the_same_views() {
    let first = setting("DOCKET_TEST_SEED", 0);
    for seed in first..first + setting("DOCKET_TEST_ORDERS", 2) {
        let mut random = fastrand::Rng::with_seed(seed);
        let team = Team::new();
        let clones = ["author", "lead", "ops"].map(|name| team.member(name));
        clones[0].commit_flagged("a", "a\n", "Add a", "J3", "disputed - tested");
        let finding = clones[0].first_finding();
        clones.iter().for_each(|clone| drop(clone.sync()));
        for step in 0..14 {
            let (clone, words) = (&clones[random.usize(..3)], format!("step {step}"));
            match random.u8(..5) {
                0 => drop(clone.commit(&format!("f{step}"), &words, &words)),
                1 => {
                    let answer = ["accepted", "disputed"][random.usize(..2)];
                    clone
                        .docket(&["respond", &finding, answer, "-m", &words])
                        .ok();
                }
                2 => clone.note(&format!("belief {}", random.u8(..2))),
                _ => drop(clone.sync()),
            }
        }
        for _ in 0..2 {
            let mut order = clones.clone();
            random.shuffle(&mut order);
            order.iter().for_each(|clone| drop(clone.sync()));
        }
        let fresh = team.reader("ci");
        fresh.sync();
        let answers = fresh.answers();
        for clone in &clones {
            assert_eq!(clone.answers(), answers, "seed {seed}");
        }
    }
}

#[test]
fn a_squash_on_the_remote_passes_in_a_read_only_clone_that_never_had_the_branch() {
    let team = Team::new();
    let author = team.member("author");
    author.commit("a", "one\n", "Add a");
    author.commit("a", "one\ntwo\n", "Extend a");
    author.sync();
    author
        .sh("git push -q origin \"$(git commit-tree -p origin/main -m Squashed HEAD^{tree}):main\"")
        .ok();

    team.remote.script("hooks/pre-receive", "exit 1");
    let ci = team.reader("ci");
    ci.docket(&["audit", "HEAD~..HEAD"]).exits(1);
    assert_eq!(ci.sync()["pushed"], 0);
    assert_eq!(
        column(
            items(&ci.json(&["audit", "HEAD~..HEAD"])["commits"]),
            "coverage"
        ),
        ["carried"]
    );
    assert_eq!(ci.events(), author.events(), "a sync added an event");

    ci.note("this cannot be pushed");
    ci.docket(&["sync"]).exits(2).says("--no-push");
    ci.docket(&["sync", "--no-push"]).ok();
}

#[test]
fn another_clones_review_never_opens_this_gate() {
    let team = Team::new();
    let (author, lead) = (team.member("author"), team.member("lead"));
    author.reviewer_says(CLEAN);
    author.commit("a", "a\n", "Add a");
    author.sync();
    lead.sync();
    lead.reviewer_says(&flagged(&["J3"]));
    lead.stage("a", "a\n");
    lead.try_commit(&["Add a"]).exits(1).says("J3");
}

#[test]
fn a_copied_or_moved_folder_loses_nobodys_events() {
    let team = Team::new();
    let author = team.reader("author");
    author.note("pushed");
    author.sync();
    author.note("before the copy");
    let copy = author.copy_as("copy");
    copy.note("in the copy");
    author.note("in the original");
    assert_eq!(copy.sync()["pushed"], 2);
    author.sh("mv ../author ../moved").ok();
    let moved = author.folder("moved");
    moved.note("after the move");
    assert_eq!(moved.sync()["pushed"], 2);
    copy.sync();
    assert_eq!(copy.events().len(), 5);
    assert_eq!(copy.events(), moved.events());
}

#[test]
fn a_clone_pushes_only_its_own_chains_unless_told_otherwise() {
    let team = Team::new();
    let (author, lead) = (team.reader("author"), team.reader("lead"));
    author.note("the author's");
    author.sync();
    lead.note("the lead's");
    lead.sync();
    let other = lead.folder("other.git");
    other.git(&["init", "-q", "--bare"]).ok();
    assert_eq!(lead.json(&["sync", "../other.git"])["pushed"], 1);
    let refs = other.git(&["for-each-ref", "--format=%(refname)"]).stdout;
    assert_eq!(refs, format!("refs/docket/{}\n", lead.origin()));
    assert_eq!(lead.json(&["sync", "../other.git", "--all"])["pushed"], 1);
}

#[test]
fn syncing_on_push_neither_recurses_nor_stops_the_push() {
    let team = Team::new();
    let author = team.reader("author");
    author.docket(&["init", "--sync-on-push"]).ok();
    author.commit("a", "a\n", "Add a");
    author
        .git(&["push", "-q", "../remote.git", "HEAD:refs/heads/fork"])
        .ok()
        .never_says("Fetched");
    let pushed = author.git(&["push", "-q"]).ok();
    assert_eq!(pushed.stderr.matches("Fetched").count(), 1);
    team.remote.rev(&format!("refs/docket/{}", author.origin()));

    author.git(&["config", "docket.remote", "../nowhere"]).ok();
    author.commit("b", "b\n", "Add b");
    author.git(&["push", "-q"]).ok().says("nowhere");
    assert_eq!(team.remote.head(), author.head());
    author.docket(&["uninstall"]).ok().says("pre-push");

    author.script(".git/hooks/pre-push", "true");
    author
        .docket(&["init", "--sync-on-push"])
        .exits(1)
        .says("hook pre-push");
    assert_eq!(author.read(".git/hooks/pre-push"), "#!/bin/sh\ntrue\n");
}

#[test]
fn a_bad_remote_is_named_without_its_password() {
    let author = Team::new().reader("author");
    author
        .docket(&["sync", "--", "--upload-pack=false"])
        .exits(2)
        .says("not a remote");
    author
        .docket(&["sync", "file://me:opensesame@/nowhere"])
        .exits(2)
        .never_says("opensesame");
    for url in [
        "postgres://me:open@sesame@/db",
        "postgres://me:sesame@/db?sesame=1",
    ] {
        author
            .docket(&["sync", url])
            .exits(2)
            .says("cannot read")
            .never_says("sesame");
    }
    author.git(&["remote", "remove", "origin"]).ok();
    author.docket(&["sync"]).exits(2).says("docket.remote");
}
