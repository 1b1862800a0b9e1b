//! The audit: whether what landed is what was reviewed.

pub mod coverage;
pub mod decide;
pub mod oversight;
pub mod prelude;
pub mod range;
pub mod review_landed;
pub mod rewrites;
pub mod why;
