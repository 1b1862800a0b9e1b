//! Running a reviewer.

pub mod checkup;
pub mod command;
mod presets;
mod session;
mod settings;
mod stop;

pub use presets::Preset;
pub use session::{Finished, Session, conclude_abandoned};
pub use settings::Reviewer;
pub use stop::Stop;
