//! One set of HTML pages, which `docket serve` makes on request and `docket report` saves in a file.
//!
//! Their templates escape every value. Only what another template has made goes in raw.

mod address;
mod chart;
mod commit;
mod counted;
mod finding;
mod guard;
mod list;
pub mod live;
mod overview;
mod reason;
mod replay;
pub mod saved;
mod search;
pub mod server;
mod shell;
mod site;
mod statistics;
