//! The gate, through real git hooks.

mod bad_input;
mod concurrency;
mod landing;
mod outcomes;
mod processes;
mod questions;
mod responses;
mod retry;
mod shown;
mod statuses;
mod ungated;
