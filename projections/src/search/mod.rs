//! The search over what reviewers and people wrote.

mod index;
mod query;
mod words;

pub(crate) use index::index;
pub use index::{Candidates, Wanted};
pub use query::Query;
pub use words::{Gist, Words, without_place};
