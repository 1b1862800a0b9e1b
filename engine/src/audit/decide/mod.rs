//! The audit's decisions, as pure functions.

pub mod proof;
pub mod verdict;
