//! `kill -9` at random moments. Syncing and redacting have tests of their own.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{
    VOLUME_REVIEWS, batch, foreign_export, reviews_by_reviewer, seeded, setting, with_a_commit,
};
use crate::support::{DOCKET, Ran, Repo};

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
    let docket = |args: &[&str], input: String| {
        let mut command = repo.command(DOCKET);
        command
            .args(args)
            .stdin(fs::File::open(repo.folder("outside").write("input", input)).unwrap());
        command
    };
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
    let (mut rng, wanted) = (seeded(), setting("DOCKET_TEST_KILLS", 12));
    let mut usual = [Duration::from_millis(100); STEPS.len()];
    let mut kills = BTreeMap::<&str, u64>::new();
    while kills.values().sum::<u64>() < wanted {
        let repo = with_a_commit();
        let mut held = reviews_by_reviewer(&repo);
        for (run, (index, step)) in STEPS
            .into_iter()
            .enumerate()
            .cycle()
            .take(RUNS_PER_STORE)
            .enumerate()
        {
            let name = format!("run {run}");
            let (mut command, reviews) = prepare(&repo, step, &name);
            let delay = usual[index].mul_f64(rng.f64() * 1.2);
            let (was_acknowledged, took) = run_for(&mut command, delay);
            usual[index] = took.unwrap_or(usual[index].mul_f64(1.1));
            *kills.entry(step).or_default() += u64::from(!was_acknowledged);

            // A killed git leaves its own locks behind, and they are no concern of ours.
            repo.sh("rm -f .git/*.lock .git/refs/heads/*.lock .git/objects/*.lock")
                .ok();
            repo.docket(&["verify"]).ok();
            let mut now = reviews_by_reviewer(&repo);
            let added = now.remove(&name).unwrap_or(0);
            assert!(
                added == reviews || (added == 0 && !was_acknowledged),
                "{added} of {reviews} after {step}"
            );
            assert!(now.remove("builtin") >= held.remove("builtin"));
            assert_eq!(now, held, "after {step}");
            held = reviews_by_reviewer(&repo);
            if kills.values().sum::<u64>() >= wanted {
                break;
            }
        }
        repo.docket(&["rebuild", "--check"]).ok();
        // A commit whose landing was never recorded is still known by the review that let it through.
        repo.docket(&["audit", "HEAD", "--reviewer", "builtin"])
            .ok();
    }
    println!("kills: {kills:?}");
}

/// Whether the command succeeded before it was killed, and how long that took.
fn run_for(command: &mut Command, delay: Duration) -> (bool, Option<Duration>) {
    let (began, mut child) = (Instant::now(), command.process_group(0).spawn().unwrap());
    while began.elapsed() < delay && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
    if child.try_wait().unwrap().is_none() {
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    let ran = Ran::from_output(format!("{command:?}"), child.wait_with_output().unwrap());
    let was_acknowledged = ran.code.is_some() && ran.ok().code.is_some();
    (was_acknowledged, was_acknowledged.then(|| began.elapsed()))
}
