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
