//! The user's own `git`, run as a subprocess, and what Docket must know of its ways.

mod args;
pub(crate) mod blame;
mod changes;
mod cleanup;
mod commit;
mod config;
mod content;
mod expected;
mod ids;
mod invocation;
mod line_sum;
mod measure;
pub(crate) mod merge;
pub(crate) mod objects;
pub mod paths;
pub(crate) mod raw_diff;
pub(crate) mod rebase;
mod renames;
mod repo;
mod revisions;
mod run;
pub(crate) mod tree;
mod trunk;

pub use args::{CommitArgs, GitCall};
pub use blame::Blamed;
#[cfg(test)]
pub use changes::Base;
pub use changes::{Delta, NextCommit};
pub use cleanup::Cleanup;
pub use commit::{CommitObject, is_plain_address};
pub use config::Config;
pub use content::{Content, probe};
pub use expected::Expected;
pub use ids::{BlobId, CommitId, TreeId, Version};
pub use invocation::{Invocation, about_process, ancestors};
pub use line_sum::LineSum;
pub use objects::Objects;
pub use rebase::{Rebase, RebaseSteps};
pub use repo::Repo;
pub use revisions::is_range;
pub use run::{Git, is_executable};
