//! Putting Docket into each coding agent's settings.

mod agent;
pub mod install;
mod settings;

pub use agent::{Agent, HOST_TIMEOUT_SECONDS};
