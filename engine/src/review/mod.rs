//! Reviews: what is asked, running a reviewer, and reading its answer.

mod builtin;
pub mod claims;
mod classify;
pub mod decide;
pub mod formats;
pub mod line_map;
pub mod matching;
mod message;
mod moves;
mod parts;
mod patch;
pub mod patterns;
mod place;
pub mod plan;
pub mod policy;
mod present;
pub mod prompt;
pub mod questions;
pub mod raised;
pub mod reading;
pub mod reported;
pub mod reports;
mod response;
pub mod reviewer;
pub mod run;
mod shown;
pub mod subject;
pub mod tracer;

pub use classify::classify;
pub use decide::{Finished, NewReview, Subject};
pub use message::{Message, untrailed};
pub use raised::Raised;
pub use response::{Claim, REASON_PLACEHOLDER, Response};
pub use reviewer::Reviewer;
