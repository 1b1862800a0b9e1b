//! Putting Docket into each coding agent's settings.

pub mod install;
pub mod settings;
