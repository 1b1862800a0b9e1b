//! What an import adds to the record, as pure functions.

pub mod pull_request;
