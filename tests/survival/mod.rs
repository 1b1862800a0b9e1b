//! Crashes, full disks, damage and crowds. Variables that start `DOCKET_TEST_` make the runs longer.

mod crowd;
mod damage;
mod full_disk;
mod fuzz;
mod kills;
mod limits;
mod trace;
mod users;
mod writers;

use serde_json::json;

use crate::support::{Repo, text};

/// Enough reviews to fill a volume and start the next.
const VOLUME_REVIEWS: usize = 2600;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Prints its seed, which a failing test then shows.
fn seeded() -> fastrand::Rng {
    let seed = setting("DOCKET_TEST_SEED", 9);
    println!("DOCKET_TEST_SEED={seed}");
    fastrand::Rng::with_seed(seed)
}

fn with_a_commit() -> Repo {
    let repo = Repo::gated();
    repo.commit("a.txt", "a\n", "Add a");
    repo
}

/// Lines for `record batch`: reviews of HEAD by `reviewer`, each two events.
fn batch(reviewer: &str, reviews: usize) -> String {
    format!(
        "{}\n",
        json!({"type": "review", "commit": "HEAD", "reviewer": reviewer, "text": "CLEAN"})
    )
    .repeat(reviews)
}

/// An export of a new store that holds just one batch.
fn foreign_export(repo: &Repo, lines: &str) -> String {
    let dir = tempfile::tempdir_in(repo.root()).unwrap();
    let other = repo.with("DOCKET_DIR", dir.path());
    other.docket_fed(&["record", "batch", "-"], lines).ok();
    other.docket(&["export"]).ok().stdout
}

/// How many reviews each reviewer has on record.
fn reviews_by_reviewer(repo: &Repo) -> std::collections::BTreeMap<String, u64> {
    let rows = repo.rows(&[
        "query",
        "SELECT reviewer, count(*) AS n FROM reviews GROUP BY 1",
    ]);
    rows.iter()
        .map(|row| {
            (
                text(&row["reviewer"]).to_owned(),
                row["n"].as_u64().unwrap(),
            )
        })
        .collect()
}
