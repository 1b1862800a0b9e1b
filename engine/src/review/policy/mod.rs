//! A team's `.docket.toml`: its questions, its policy and its rules for paths.

mod file;
mod loosening;
mod read;
#[cfg(test)]
mod tests;

pub use file::{Rule, TeamFile};
pub use loosening::loosened;
pub use read::{InForce, Policies, file_in, file_name};
