//! Running a reviewer.

pub mod checkup;
pub mod command;
mod presets;
mod settings;
mod stop;

pub use presets::Preset;
pub use settings::Reviewer;
pub use stop::Stop;
