//! What the record knows that bears on the next commit.

mod briefing;
mod latest;
mod lessons;
mod names;
mod precedents;
mod rank;
mod row;
mod search;

pub use precedents::{Precedents, precedents};
pub use row::{Recalled, RecalledKind};
pub use search::reason_with_precedents;
