//! Reasoning over the belief graph. `docs/reason.md` states these rules.
//!
//! The arithmetic is in a fixed order, without rounding, so that it agrees with aelfrice's to the bit.

pub mod beliefs;
pub mod calls;
mod graph;
mod judge;
pub mod moves;
pub mod statement;
pub mod updates;
mod walk;

use docket_events::CallEvidence;
use docket_projections::Payload;

pub use graph::{Graph, Node, RecordedGraph};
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
