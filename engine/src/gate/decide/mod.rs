//! The gate's decisions: pure functions from facts and state to events.

mod attempt;
mod landing;
mod responses;
mod retry;

pub use crate::review::decide::settle::{Compared, is_attempt, is_earlier_attempt, settle};
pub use attempt::{State, answer, attempt, obstructed, review};
pub use landing::{Allowed, Landed, claims, landing};
pub use responses::{Decision, Summary, check, response_to};
pub use retry::{Next, Obtained, Sight, next, standing};

#[cfg(test)]
mod tests;
