//! The belief graph, the calls made on it, and the updates that they suggest.

mod aelfrice;
pub mod batch;
mod beliefs;
mod call;
pub mod decide;
pub mod dispatch;
mod external;
mod feedback;
mod import;
pub mod live;
pub mod lookup;
mod prompt;

pub use call::ReasonRequest;
pub use decide::beliefs::NewBelief;
pub use decide::calls::Provenance;
pub use decide::updates::FeedbackOptions;
pub use external::UNNAMED_WORKER;
pub use feedback::Feedback;
pub use import::GraphImport;

#[cfg(test)]
mod tests;
