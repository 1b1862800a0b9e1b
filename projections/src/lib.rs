//! Docket's views: disposable SQLite tables folded from the log, and the queries over them.
//!
//! This crate is internal. The records that `docket-engine` re-exports are the supported API.
//!
//! Every event is indexed under the things that it mentions. The state of a review or a commit
//! is a pure fold over those few events, which is what makes late arrivals, `--as-of` and replay
//! cheap. The remaining tables cache those folds for filtering and counting.

mod apply;
mod arrivals;
mod commit;
mod compare;
mod error;
mod escape;
mod finding;
mod listing;
mod lookup;
mod mention;
mod paths;
mod reason;
mod review;
mod review_rows;
pub mod search;
mod sharing;
mod snapshot;
mod sql;
mod statements;
pub mod stats;
mod step;
mod stored;
mod usage;
mod views;

pub use commit::{
    Approval, Commit, CommitLink, Landing, MessageOnly, PullRequest, Rewritten, Waiver,
};
pub use compare::Difference;
pub use error::{Result, ViewError};
pub use escape::Escape;
pub use finding::{Finding, Followed};
pub use listing::{EventFilter, Filter, collected};
pub use mention::Mention;
pub use reason::{
    Belief, BeliefHistory, Call, Dispatch, Evidence, EvidenceChange, Hop, Impasse, Link, Path,
    Payload, ReasonCounts, Seed, Suggestion, Update, UpdateFilter, UpdateMove, WorkerAnswer,
    import_digest,
};
pub use review::{Failure, GateDecision, Review};
pub use sharing::Redaction;
pub use snapshot::{Horizon, Snapshot, Trust, Unsigned};
pub use sql::{Cell, QUERY_SECONDS_MAX};
pub use step::Step;
pub use stored::Stored;
pub use usage::Usage;
pub use views::{Builder, Finished, Views};
