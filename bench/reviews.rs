//! Waiting for a slow reviewer, and what it is sent.

use std::fs;
use std::path::Path;

use crate::measure::{once, row, side_by_side, times};
use crate::stores::{Repo, Stores};

const SLOW: &str = "sleep 2; echo J1-J7: PASS";

fn fresh(stores: &Stores, name: &str, init: &[&str]) -> Repo {
    let repo = stores.fresh(name);
    repo.output(repo.git(&["init", "-q"]));
    if !init.is_empty() {
        repo.output(repo.docket(init));
    }
    repo
}

pub fn waiting(stores: &Stores) {
    let range = fresh(stores, "range", &[]);
    (0..16).for_each(|_| drop(range.output(range.commit())));
    let review = |jobs| {
        once(range.docket(&[
            "review",
            "--all",
            "--again",
            "--reviewer",
            SLOW,
            "--jobs",
            jobs,
        ]))
    };
    let (alone, together) = (review("1"), review("4"));
    let against = format!(
        "{:.2}× as fast as one at a time ({:.1} s)",
        alone.ms / together.ms,
        alone.ms / 1000.0
    );
    row(
        "`review` of 16 commits, 2 s each",
        together,
        &against,
        "3.5× as fast",
    );

    let gated = fresh(stores, "at-commit", &["init"]);
    let deferred = fresh(
        stores,
        "at-push",
        &["init", "--when", "push", "--reviewer", SLOW],
    );
    // With a pause, each commit finds no worker running, and must start one.
    for (what, rounds, pause_ms) in [("in a burst", 40, 0), ("on its own", 9, 2500)] {
        let commit = || {
            std::thread::sleep(std::time::Duration::from_millis(pause_ms));
            gated.commit()
        };
        let samples = side_by_side(rounds, &[&commit, &|| deferred.commit()]);
        let against = times(samples[1], samples[0], "with the built-in reviewer");
        row(
            &format!("A commit under `--when push`, {what}"),
            samples[1],
            &against,
            "1×",
        );
        while fs::read_dir(deferred.dir.join(".git/docket/queue"))
            .unwrap()
            .next()
            .is_some()
        {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    }
}

pub fn prompts(stores: &Stores) {
    let repo = stores.fresh("prompts");
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    repo.output(repo.git(&["clone", "-q", project.to_str().unwrap(), "."]));
    let sizes = repo.dir.join(".git/sizes");
    let reviewer = format!("wc -c >> '{}'; echo J1-J7: PASS", sizes.display());
    // A commit with a file that cannot be shown is not clean, so the exit code says nothing.
    repo.docket(&["review", "--all", "--reviewer", &reviewer])
        .output()
        .unwrap();
    let sizes = fs::read_to_string(sizes).unwrap();
    let sent: f64 = sizes
        .split_whitespace()
        .map(|it| it.parse::<f64>().unwrap())
        .sum();
    let log = repo.git(&["log", "-p"]).output().unwrap().stdout.len() as f64;
    let (count, ratio) = (sizes.lines().count(), sent / log);
    println!(
        "| The {count} prompts of this project's history | | | {ratio:.2}× `git log -p` ({:.1} MB) | 2× |",
        log / 1e6
    );
}
