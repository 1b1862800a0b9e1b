//! History: replaying it, and adding what happened elsewhere.

pub(crate) mod batch;
pub mod blame;
mod check;
pub mod decide;
mod external;
mod imports;
pub mod replay;
mod standing;
pub mod subjects;
pub mod trial;

pub use batch::record_batch;
pub use check::Check;
pub use decide::ExternalReview;
pub use imports::{PULL_REQUESTS_BYTES_MAX, import_history, import_pull_requests};
