//! End-to-end tests: the real binary, real git.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod install;
mod reason;
mod support;
