//! The gate: git's commit hooks, the responses that they require, and what landed.

pub mod attempt;
pub mod commit_msg;
pub mod decide;
pub mod landing;
pub mod obtain;
pub mod plan;
pub mod ticket;
