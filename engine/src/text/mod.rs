//! Text that every feature handles: what people type, and what is shown to them.

mod censor;
pub mod mask;
mod short;
mod typed;

pub use censor::Censor;
pub use mask::mask;
pub use short::{on_one_line, short_commit, short_id};
pub use typed::{MESSAGE_BYTES_MAX, checked_name, checked_reason, reference_digest};
