//! History: replaying it, adding what happened elsewhere, and reporting on it.

mod batch;
pub mod decide;
mod external;
mod imports;
pub mod replay;
pub mod report;
pub mod trial;

pub use batch::record_batch;
pub use decide::ExternalReview;
pub use imports::{PULL_REQUESTS_BYTES_MAX, import_history, import_pull_requests};
