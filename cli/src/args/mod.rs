//! Arguments that several commands share.

mod audited;
mod dates;
mod filter;
mod input;
mod jobs;
mod listing;
mod reason;
mod time;

pub use audited::Audited;
pub use dates::parse_time;
pub use filter::{FilterArgs, PageArgs, paths_from_top};
pub use input::{MessageArgs, open_input, read_input};
pub use jobs::Jobs;
pub use listing::{Format, Listing};
pub use reason::Reason;
pub use time::{AsOf, Period, parse_horizon};
