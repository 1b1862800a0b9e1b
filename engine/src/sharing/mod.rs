//! One record for a team: sync, imports of events, signatures and redaction.

pub mod decide;
pub mod import;
pub mod redact;
pub mod remote;
mod signatures;
mod ssh;
pub mod sync;

pub use signatures::{Signers, Uncovered, sign, uncovered};
