//! What the record knows that bears on the next commit.

mod briefing;
mod latest;
mod lessons;
mod rank;
mod row;
mod search;

pub use row::{Recalled, RecalledKind};
pub(crate) use search::precedents;
pub use search::reason_with_precedents;
