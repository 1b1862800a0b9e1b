//! Rules for people's text that every feature shares.

pub mod mask;
