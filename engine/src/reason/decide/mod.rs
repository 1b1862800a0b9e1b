//! Reasoning over the belief graph. `docs/reason.md` states these rules.
//!
//! The arithmetic is in a fixed order, without rounding, so that it agrees with aelfrice's to the bit.

pub mod feedback;
mod graph;
mod judge;
pub mod record;
pub mod statement;
mod walk;

use docket_events::CallEvidence;
use docket_projections::Payload;

pub use graph::{Graph, Node, Recorded};
pub use judge::dispatch;
pub use walk::Limits;

use crate::Result;

/// Answers a question from these seeds, and returns what was read on the way.
pub fn reason(
    graph: &impl Graph,
    query: &str,
    seeds: &[String],
    limits: Limits,
) -> Result<(Payload, CallEvidence)> {
    let walked = walk::walk(graph, seeds, limits)?;
    Ok((judge::judge(query, &walked)?, walked.evidence(limits)))
}

#[cfg(test)]
mod tests;
