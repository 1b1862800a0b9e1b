//! Docket's events and the append-only log that holds them.
//!
//! The event types are a supported API. `docs/format.md` describes their bytes.

mod digest;
mod types;

pub use digest::Digest;
pub use types::*;
