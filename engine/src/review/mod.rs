//! Reviews: what is asked, running a reviewer, and reading its answer.

mod builtin;
mod classify;
pub mod decide;
mod message;
mod moves;
mod parts;
mod patch;
mod place;
pub mod plan;
mod present;
pub mod prompt;
pub mod questions;
pub mod reading;
pub mod reported;
mod response;
pub mod reviewer;
pub mod run;
mod shown;
pub mod subject;

pub use classify::classify;
pub use decide::{Finished, NewReview, Subject};
pub use message::Message;
pub use response::{Claim, REASON_PLACEHOLDER, Response};
pub use reviewer::Reviewer;
