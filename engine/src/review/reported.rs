//! One problem at one place, as a reviewer or a tool reports it.

use docket_events::{QuestionId, Severity};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reported {
    pub question: Option<QuestionId>,
    pub place: Option<Place>,
    pub severity: Option<Severity>,
    /// The tool's own id for the check.
    pub rule: Option<String>,
    pub text: String,
}

/// A file, and perhaps some of its lines, counted from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub path: String,
    pub line: Option<u32>,
    /// The last line, if the reviewer gave one. It is never before `line`.
    pub end_line: Option<u32>,
}
