//! The audit's decisions, as pure functions.

pub mod claims;
mod coverage;
mod lines;
mod link;
mod oversight;
pub mod proof;
mod reach;
pub mod remake;
mod verdict;

pub use coverage::{Assessment, Facts, Match, Tie, is_external_review_of, is_message_as_reviewed};
pub use lines::Lines;
pub use link::{RewriteLink, sighting};
pub use oversight::{confirmer, resolution, ruling, waiver};
pub use reach::{Reach, reaches};
pub use verdict::{AuditOptions, Problem, ProblemKind};

#[cfg(test)]
mod tests;
