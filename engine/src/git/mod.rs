//! The user's own `git`, run as a subprocess.

pub mod args;
mod changes;
pub mod cleanup;
mod commit;
mod config;
pub mod content;
mod invocation;
pub mod line_sum;
mod merge;
mod objects;
pub mod paths;
mod raw_diff;
mod rebase;
mod repo;
mod revisions;
mod run;

pub use changes::{Changes, Delta};
pub use commit::CommitObject;
pub use config::Config;
pub use invocation::{Invocation, ancestors};
pub use objects::{Object, Objects};
pub use rebase::{Rebase, Steps};
pub use repo::Repo;
pub use revisions::is_range;
pub use run::{Git, Running};
