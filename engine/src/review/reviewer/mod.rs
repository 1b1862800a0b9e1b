//! Running a reviewer. Nothing here knows of the log.

pub mod checkup;
mod command;
mod escape;
mod presets;
mod settings;
mod stop;

pub use command::{FailedRun, GUARD_VARIABLE, RunError, STDOUT_BYTES_MAX};
pub use presets::Preset;
pub use settings::{JOBS_MAX, Reviewer};
pub use stop::{Stop, catch_signals};
