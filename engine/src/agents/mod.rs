//! The gate at a coding agent's tool call.

mod decide;
pub(crate) mod intent;
mod post_tool;
mod pre_tool;
mod predict;
pub mod protocol;

pub use pre_tool::{BRIEFING_ROWS, ToolVerdict, judge};
