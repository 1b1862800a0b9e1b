//! The rules, as pure functions: no git, no disk, no clock.

pub mod builtin;
pub mod classify;
pub mod mask;
pub mod patch;
pub mod reading;
