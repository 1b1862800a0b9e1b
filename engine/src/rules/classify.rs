//! Turns what was read into an outcome.
