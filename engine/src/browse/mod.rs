//! Gathers what the pages of `docket serve` and `docket report` show. It records nothing.

mod code;
mod commits;
mod excerpt;
mod moments;
mod reader;
mod window;

pub use code::{Code, CodeFile, Unshown};
pub use commits::{Described, Diff, Told};
pub use excerpt::{CodeLine, Hunk};
pub use moments::{Changes, Moment, STEPS_MAX};
pub use reader::Reader;
pub use window::{Window, Work};
