//! The gate: it decides each attempt to commit, and records what then lands.

mod attempt;
pub mod background;
mod commit_msg;
pub mod decide;
mod excerpts;
mod landing;
mod obtain;
mod pending;
mod plan;
pub mod push;
mod reminders;
mod respond;
mod retry_command;
mod saved_message;
mod staged;
mod ticket;

pub use attempt::{Gated, Proposal, Refused, gate};
pub use commit_msg::commit_msg;
pub use landing::{post_commit, record_landing};
pub use obtain::Requester;
pub use plan::review_plan;
pub use saved_message::Retry;
pub use staged::StagedReview;
pub use ticket::{Ticket, agent_pid};
