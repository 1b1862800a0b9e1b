//! Running a reviewer.

pub mod command;
