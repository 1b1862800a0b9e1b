//! Running a reviewer. Nothing here knows of the log.

pub(crate) mod apis;
pub mod checkup;
pub(crate) mod clients;
mod command;
pub(crate) mod escape;
mod presets;
mod reply;
mod server;
mod settings;
mod stop;
pub(crate) mod trouble;

pub use command::{FailedRun, GUARD_VARIABLE, RunError, STDOUT_BYTES_MAX};
pub use presets::Preset;
pub use settings::{JOBS_MAX, Reviewer};
pub use stop::{Stop, catch_signals};
