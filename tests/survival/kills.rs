//! `kill -9` for each way in which the store is written.

use std::process::Command;

use super::{VOLUME_REVIEWS, batch, foreign_export, reviews_by_reviewer, with_a_commit};
use crate::support::{DOCKET, Killer, Ran, Repo};

const STEPS: [&str; 6] = [
    "appending",
    "starting a volume",
    "catching up",
    "rebuilding",
    "importing",
    "committing",
];
/// A store is given up after this many runs, so that checking it stays quick.
const RUNS_PER_STORE: usize = 18;

/// The command for a step, and how many reviews by `name` it records.
fn prepare(repo: &Repo, step: &str, name: &str) -> (Command, u64) {
    let docket = |args: &[&str], input: String| repo.fed(DOCKET, args, &input);
    match step {
        "appending" => (docket(&["record", "batch", "-"], batch(name, 3)), 3),
        "starting a volume" => (
            docket(&["record", "batch", "-"], batch(name, VOLUME_REVIEWS)),
            VOLUME_REVIEWS as u64,
        ),
        "importing" => (
            docket(
                &["import", "events", "-"],
                foreign_export(repo, &batch(name, 40)),
            ),
            40,
        ),
        "rebuilding" => (docket(&["rebuild"], String::new()), 0),
        "catching up" => {
            repo.sh("rm -f ../outside/views*; cp .git/docket/views.sqlite* ../outside")
                .ok();
            repo.docket_fed(&["record", "batch", "-"], batch(name, 40))
                .ok();
            repo.sh("rm .git/docket/views.sqlite*; cp ../outside/views* .git/docket")
                .ok();
            (docket(&["stats"], String::new()), 40)
        }
        _ => {
            repo.stage("a.txt", name);
            let mut git = repo.command("git");
            git.args(["commit", "-qm", name]);
            (git, 0)
        }
    }
}

#[test]
fn no_acknowledged_event_is_lost_and_no_batch_is_half_there() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let repo = with_a_commit();
        let mut held = reviews_by_reviewer(&repo);
        for (run, step) in STEPS.into_iter().cycle().take(RUNS_PER_STORE).enumerate() {
            let name = format!("run {run}");
            let (mut command, reviews) = prepare(&repo, step, &name);
            let before = repo.export();
            let was_acknowledged = killer.run(step, &mut command).map(Ran::ok).is_some();
            repo.added_since(&before);
            let mut now = reviews_by_reviewer(&repo);
            let added = now.remove(&name).unwrap_or(0);
            assert!(
                added == reviews || (added == 0 && !was_acknowledged),
                "{added} of {reviews} after {step}"
            );
            assert!(now.remove("builtin") >= held.remove("builtin"));
            assert_eq!(now, held, "after {step}");
            held = reviews_by_reviewer(&repo);
            if !killer.wants_more() {
                break;
            }
        }
        repo.docket(&["rebuild", "--check"]).ok();
        // A commit whose landing was never recorded is still known by the review that let it through.
        repo.docket(&["audit", "HEAD", "--reviewer", "builtin"])
            .ok();
    }
}

#[test]
fn a_killed_amend_or_rebase_leaves_commits_that_pass_the_audit() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let repo = with_a_commit();
        for round in 0..4 {
            repo.commit("base.txt", round.to_string(), "Move the base");
            repo.git(&["checkout", "-qB", "topic", "HEAD~"]).ok();
            repo.commit("topic.txt", round.to_string(), "Add to the topic");
            for line in ["commit -q --amend -m Reworded", "rebase -q main"] {
                let (before, args) = (repo.export(), Vec::from_iter(line.split(' ')));
                killer
                    .run(line, repo.command("git").args(args))
                    .map(Ran::ok);
                repo.added_since(&before);
                repo.sh("rm -rf .git/rebase-merge .git/CHERRY_PICK_HEAD; git checkout -qf topic; git clean -qf").ok();
                repo.docket(&["audit", "topic"]).ok();
            }
            repo.git(&["checkout", "-q", "main"]).ok();
        }
        repo.docket(&["rebuild", "--check"]).ok();
    }
}

#[test]
fn a_killed_init_is_finished_by_the_next_and_keeps_the_users_hook() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let repo = Repo::plain();
        repo.script(".git/hooks/commit-msg", "echo ran >> ../ran");
        killer
            .run("init", repo.command(DOCKET).arg("init"))
            .map(Ran::ok);
        repo.sh("rm -f .git/*.lock; docket init; docket doctor; : > ../ran")
            .ok();
        repo.commit("a.txt", "a\n", "Add a");
        assert_eq!(repo.why("HEAD")["coverage"], "reviewed");
        assert_eq!(repo.read("../ran"), "ran\n");
    }
}
