//! The gate's decisions, as pure functions.

pub mod attempt;
pub mod responses;
pub mod settle;
