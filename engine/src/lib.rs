//! Docket as a library: record reviews, answer their findings, and ask why a commit landed.
//!
//! The supported API is [`Docket`], the types that its methods name, and [`events`]. Modules
//! that are hidden from these docs serve the `docket` binary, and may change in any release.

mod docket;
mod error;
mod ssh;

#[doc(hidden)]
pub mod agents;
#[doc(hidden)]
pub mod git;
#[doc(hidden)]
pub mod hooks;
#[doc(hidden)]
pub mod progress;
#[doc(hidden)]
pub mod remote;
#[doc(hidden)]
pub mod reviewer;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod workflows;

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
pub use rules::audit::{Problem, ProblemKind};
pub use workflows::reason::{
    Feedback, FeedbackOptions, GraphImport, NewBelief, Provenance, ReasonRequest,
};
pub use workflows::record::ExternalReview;
pub use workflows::why::{Source, Why};
