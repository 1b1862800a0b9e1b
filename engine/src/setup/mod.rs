//! Setting Docket up, checking the set-up, and the demo's sample history.

pub mod agents;
pub mod doctor;
pub mod hooks;
mod replace;
pub mod sample;
pub mod team;
