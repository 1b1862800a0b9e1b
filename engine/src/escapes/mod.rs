//! Escapes: the defects that got through, the commits that may have written one, and trials on them.

pub mod decide;
mod defect;
mod record;
mod suggest;
pub mod trial;

pub use record::NewEscape;
pub use suggest::{Basis, Suspect};
