//! The belief graph, the calls made on it, and the updates that they suggest.

mod aelfrice;
pub(crate) mod batch;
mod beliefs;
mod call;
pub mod decide;
pub mod dispatch;
pub mod external;
mod feedback;
mod import;
mod live;
pub mod lookup;
mod prompt;

pub use beliefs::NewBelief;
pub use call::ReasonRequest;
pub use external::Provenance;
pub use feedback::{Feedback, FeedbackOptions};
pub use import::GraphImport;

#[cfg(test)]
mod tests;
