//! The audit: whether what landed is what was reviewed, and what people say about that.

mod ancestry;
mod assessor;
pub mod decide;
mod fixes;
mod flagged;
mod graph;
mod judging;
mod oversight;
mod prove;
mod questions;
mod range;
mod replaced;
mod resolve;
mod review_each;
mod review_landed;
pub mod rewrites;
mod runs;
mod scope;
mod search;
mod signed;
mod statement;
mod why;
mod witness;

pub use assessor::Assessor;
pub use decide::Lines;
pub use oversight::{rule, waive};
pub use range::{Audit, AuditedCommit};
pub use range::{judge, judge_each};
pub use review_each::Each;
pub use review_landed::{Request, Selection, review_landed};
pub use scope::{AuditedRange, Scope};
pub use statement::statement;
pub use why::{Source, Why, stories, story};
pub use witness::witness;
