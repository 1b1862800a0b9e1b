//! Docket's rules and the workflows that run them.

#[doc(hidden)]
pub mod reviewer;
#[doc(hidden)]
pub mod rules;
