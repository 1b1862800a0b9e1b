//! Reviews: what is asked, running a reviewer, and reading its answer.

pub mod builtin;
pub mod classify;
pub mod key;
pub mod message;
pub mod parts;
pub mod patch;
pub mod prompt;
pub mod questions;
pub mod reading;
pub mod response;
pub mod reviewer;
pub mod run;
pub mod subject;
