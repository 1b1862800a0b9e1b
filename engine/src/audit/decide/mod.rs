//! The audit's decisions, as pure functions.

mod coverage;
mod link;
mod oversight;
pub mod proof;
mod verdict;

pub use coverage::{
    Assessment, Facts, Reach, counted_links, is_external_review_of, is_message_as_reviewed,
};
pub use link::RewriteLink;
pub use oversight::{ruling, waiver};
pub use verdict::{AuditOptions, Problem, ProblemKind};

#[cfg(test)]
mod tests;
