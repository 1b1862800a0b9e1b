//! One record for a team: sync, signatures and redaction.

pub mod import;
pub mod redact;
pub mod remote;
pub mod signatures;
pub mod ssh;
pub mod sync;
