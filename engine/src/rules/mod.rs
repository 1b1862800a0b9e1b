//! The rules, as pure functions: no git, no disk, no clock.

pub mod audit;
pub mod builtin;
pub mod classify;
pub mod cleanup;
pub mod content;
pub mod gate;
pub mod git_args;
pub mod key;
pub mod line_sum;
pub mod mask;
pub mod message;
pub mod parts;
pub mod patch;
pub mod paths;
pub mod prompt;
pub mod proof;
pub mod pull_request;
pub mod questions;
pub mod reading;
pub mod reason;
pub mod recheck;
pub mod response;
pub mod settle;
