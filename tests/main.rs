//! End-to-end tests: the real binary, real git.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod agents;
mod architecture;
mod audit;
mod escapes;
mod findings;
mod gate;
mod install;
mod library;
mod managers;
mod manual;
mod models;
mod pages;
mod policy;
mod pulls;
mod reason;
mod recall;
mod record;
mod sharing;
mod support;
mod survival;
mod tutorial;
mod waiting;
