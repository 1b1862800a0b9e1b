//! What the record gives back: searches, briefings, precedents, lessons and beliefs.

mod briefing;
mod precedents;
mod search;

use crate::support::{Repo, column, text};

fn failing(problem: &str) -> String {
    format!("J1-J3: PASS\nJ4: FAIL - {problem}\nJ5-J7: PASS\n")
}

/// Commits a change to `path`, and records a review of it with one finding, whose id it returns.
fn raise(repo: &Repo, path: &str, problem: &str) -> String {
    let count = repo.rows(&["findings"]).len();
    repo.stage(path, format!("version {count}\n"));
    repo.git(&["commit", "--no-verify", "-m", "Change"]).ok();
    let args = ["record", "review", "HEAD", "--reviewer", "bot", "-"];
    repo.docket_fed(&args, failing(problem)).ok();
    text(&repo.json(&["findings", "-n", "1"])["id"]).to_owned()
}

fn answered(repo: &Repo, path: &str, problem: &str, answer: &str, reason: &str) -> String {
    let id = raise(repo, path, problem);
    repo.docket(&["respond", &id, answer, "-m", reason]).ok();
    id
}

fn ruled(repo: &Repo, path: &str, problem: &str, ruling: &str, reason: &str) -> String {
    let id = answered(repo, path, problem, "disputed", "I disagree");
    let lead = repo.as_user("lead@example.com");
    lead.docket(&["rule", &id, ruling, "-m", reason]).ok();
    id
}

fn recalled(repo: &Repo, args: &[&str]) -> Vec<String> {
    column(&repo.rows(&[&["recall"], args].concat()), "id")
}
