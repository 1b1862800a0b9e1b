//! Putting Docket into each coding agent's settings.

mod agent;
pub(crate) mod claude;
pub(crate) mod codex;
pub mod install;
pub(crate) mod settings;

pub use agent::{Agent, HOST_TIMEOUT_SECONDS};
