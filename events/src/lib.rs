//! Docket's events and the append-only log that holds them.
//!
//! The event types are a supported API. `docs/format.md` describes their bytes.

mod canonical;
mod digest;
mod envelope;
mod event;
mod invalid;
#[doc(hidden)]
pub mod log;
mod types;

pub use digest::Digest;
pub use envelope::Malformed;
pub use event::{Actor, Event, timestamp};
pub use invalid::Invalid;
pub use types::*;
