//! Running a reviewer.

pub mod command;
mod session;
mod settings;
mod stop;

pub use session::{Finished, Session, conclude_abandoned};
pub use settings::Reviewer;
pub use stop::Stop;
