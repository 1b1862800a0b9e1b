//! Putting Docket into each coding agent's settings.

mod agent;
mod claude;
mod codex;
pub mod install;
mod settings;

pub use agent::{Agent, HOST_TIMEOUT_SECONDS};
