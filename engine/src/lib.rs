//! Docket as a library: record reviews, answer their findings, and ask why a commit landed.
//!
//! The supported API is [`Docket`], the types that its methods name, and [`events`]. Modules
//! that are hidden from these docs serve the `docket` binary, and may change in any release.

mod docket;
mod error;

#[doc(hidden)]
pub mod agents;
#[doc(hidden)]
pub mod audit;
#[doc(hidden)]
pub mod gate;
#[doc(hidden)]
pub mod git;
#[doc(hidden)]
pub mod history;
#[doc(hidden)]
pub mod lookup;
#[doc(hidden)]
pub mod progress;
#[doc(hidden)]
pub mod reason;
#[doc(hidden)]
pub mod review;
#[doc(hidden)]
pub mod setup;
#[doc(hidden)]
pub mod sharing;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod text;

pub use audit::decide::verdict::{Problem, ProblemKind};
pub use audit::why::{Source, Why};
pub use docket::Docket;
pub use docket_events as events;
pub use docket_projections::{
    Belief, BeliefHistory, Call, Dispatch, Evidence, EvidenceChange, Hop, Impasse, Link, Path,
    Payload, ReasonCounts, Seed, Suggestion, Update, UpdateFilter, UpdateMove, WorkerAnswer,
};
pub use docket_projections::{
    Failure, Filter, Finding, GateDecision, Landing, MessageOnly, PullRequest, Redaction, Review,
    Waiver,
};
pub use error::{Error, ErrorKind, Result};
pub use history::external::ExternalReview;
pub use reason::{Feedback, FeedbackOptions, GraphImport, NewBelief, Provenance, ReasonRequest};
