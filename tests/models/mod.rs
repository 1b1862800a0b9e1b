//! Reviewers that are model servers or known clients, and what they use.

mod failures;
mod mock;
mod presets;
mod real;
mod servers;
mod usage;

use serde_json::Value;

use crate::support::Repo;

/// The latest review.
fn review(repo: &Repo) -> Value {
    repo.rows(&["ledger"]).swap_remove(0)
}
