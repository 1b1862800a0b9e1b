//! Docket as a library: review changes, answer their findings, audit what landed, and share the record.
//!
//! The supported API is [`Docket`], the types that its methods name, and [`events`].

mod agents;
mod audit;
#[doc(hidden)]
pub mod browse;
mod docket;
mod error;
mod escapes;
mod forge;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod gate;
mod git;
mod history;
mod http;
#[doc(hidden)]
pub mod internal;
mod lookup;
mod person;
mod progress;
mod reason;
mod recall;
mod review;
mod setup;
mod sharing;
mod shell;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod threads;

pub use audit::decide::{AuditOptions, PolicyChange, Problem, ProblemKind};
pub use audit::{Audit, AuditedCommit, AuditedRange, Line, Source, Why};
pub use docket::Docket;
pub use docket_events as events;
pub use docket_projections::{
    Approval, Escape, Failure, Filter, Finding, GateDecision, Landing, MessageOnly, PullRequest,
    Redaction, Review, Usage, Waiver,
};
pub use docket_projections::{
    Belief, BeliefHistory, Call, Dispatch, Evidence, EvidenceChange, Hop, Impasse, Link, Path,
    Payload, ReasonCounts, Seed, Suggestion, Update, UpdateFilter, UpdateMove, WorkerAnswer,
};
pub use error::{Error, ErrorKind, Result};
pub use escapes::{Basis, NewEscape, Suspect};
pub use gate::StagedReview;
pub use history::{Check, ExternalReview};
pub use reason::{Feedback, FeedbackOptions, GraphImport, NewBelief, Provenance, ReasonRequest};
pub use recall::{Recalled, RecalledKind};
pub use sharing::sync::{ChainProblem, Push, SyncOptions, Synced};
