//! History: replaying it, adding what happened elsewhere, and reporting on it.

pub mod batch;
pub mod decide;
pub mod external;
pub mod pull_requests;
pub mod replay;
pub mod report;
pub mod responses;
pub mod trial;
