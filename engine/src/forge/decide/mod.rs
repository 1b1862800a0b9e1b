//! What the record gains from a pull request, as pure functions. None repeats what is on record.

mod approvals;
mod state;
mod threads;

pub use approvals::{Approvable, approval, may_approve, may_relay, stands, withdrawals};
pub use state::{approval_reference, state};
pub use threads::{Anchor, Later, Opened, Recorded};
