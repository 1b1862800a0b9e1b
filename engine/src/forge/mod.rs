//! Pull requests on GitHub, Gitea and Forgejo: recording what happens on one, and checking it.

pub(crate) mod address;
mod anchors;
mod api;
mod branch;
mod check;
mod comment;
mod decide;
mod gitea;
mod github;
mod held;
mod pull;
mod sync;
pub(crate) mod wire;

pub use check::{PullChecked, check_pull};
pub use sync::{PullSynced, sync_pull};
