//! What is recorded of things that happened elsewhere, as pure functions.

pub mod check;
mod external;
mod imports;
pub mod pull_request;

pub use external::ExternalReview;
pub use imports::{ImportedHistory, pull_requests};
