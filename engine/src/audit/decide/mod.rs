//! The audit's decisions, as pure functions.

pub mod claims;
mod coverage;
pub mod demands;
mod findings;
mod judged;
pub mod landing;
mod lines;
mod link;
mod oversight;
mod own;
pub mod parts;
mod problem;
pub mod proof;
mod reach;
pub mod remake;
mod verdict;

pub use coverage::{Assessment, Facts, Match, Tie};
pub use judged::{Judged, PolicyChange};
pub use lines::{Lines, Onto};
pub use link::{RewriteLink, sighting};
pub use oversight::{approval, confirmer, resolution, ruling, waiver, withdrawals};
pub use own::{is_external_review_of, is_message_as_reviewed};
pub use problem::{Problem, ProblemKind};
pub use reach::{Reach, reaches};
pub use verdict::AuditOptions;

#[cfg(test)]
mod tests;
