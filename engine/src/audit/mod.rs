//! The audit: whether what landed is what was reviewed, and what people say about that.

mod ancestry;
mod assessor;
pub mod decide;
mod fixes;
mod flagged;
mod graph;
mod oversight;
mod prove;
mod questions;
mod range;
mod resolve;
mod review_landed;
pub mod rewrites;
mod runs;
mod why;
mod witness;

pub use assessor::Assessor;
pub use decide::Lines;
pub use oversight::{rule, waive};
pub use range::{Audit, AuditedCommit, judge_each, whole_range};
pub use review_landed::{Selection, review_each, review_landed};
pub use why::{Source, Why, stories, story};
pub use witness::witness;
