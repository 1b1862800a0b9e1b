//! The belief graph, the calls made on it, and what became of their suggestions.

mod belief;
mod call;
mod counts;
mod graph;
mod listing;
mod payload;
mod rows;
mod search;

pub use belief::{Belief, BeliefHistory, Evidence, EvidenceChange, Link};
pub use call::{Call, Update, UpdateMove, WorkerAnswer};
pub use counts::ReasonCounts;
pub use graph::import_digest;
pub use listing::UpdateFilter;
pub use payload::{Dispatch, Hop, Impasse, Path, Payload, Seed, Suggestion};
pub(crate) use rows::refold;
