//! One row of a search or a briefing.

use docket_projections::{Belief, Escape, Finding};
use serde::Serialize;
use uuid::Uuid;

/// What a row's text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecalledKind {
    /// What a reviewer flagged.
    Finding,
    /// The reason with which a finding was disputed or accepted.
    Answer,
    /// The reason with which a finding was upheld or overturned.
    Ruling,
    /// A defect that got through.
    Escape,
    /// Something that the project has learned.
    Belief,
    /// A line for the reviewer, about findings that keep being overturned.
    Lesson,
}

/// Something on record that bears on a question or on some paths.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Recalled {
    /// What `text` is.
    pub kind: RecalledKind,
    /// The id of the finding, the escape or the belief. An answer or a ruling has its finding's.
    pub id: String,
    /// The words.
    pub text: String,
    /// The finding, with its answer and its ruling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<Finding>,
    /// The escape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub escape: Option<Escape>,
    /// The belief.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub belief: Option<Belief>,
    /// For a lesson, the findings that were overturned, latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overturned: Vec<Uuid>,
}

impl Recalled {
    fn new(kind: RecalledKind, id: &impl ToString, text: &str) -> Self {
        Self {
            kind,
            id: id.to_string(),
            text: text.to_owned(),
            finding: None,
            escape: None,
            belief: None,
            overturned: Vec::new(),
        }
    }

    pub(super) fn of_finding(kind: RecalledKind, finding: Finding) -> Self {
        let text = match kind {
            RecalledKind::Answer => finding.reason.as_ref(),
            RecalledKind::Ruling => finding.ruling_reason.as_ref(),
            _ => None,
        };
        let mut row = Self::new(kind, &finding.id, text.unwrap_or(&finding.text));
        row.finding = Some(finding);
        row
    }

    pub(super) fn of_escape(escape: Escape) -> Self {
        let mut row = Self::new(RecalledKind::Escape, &escape.id, &escape.text);
        row.escape = Some(escape);
        row
    }

    pub(super) fn of_belief(belief: Belief) -> Self {
        let mut row = Self::new(RecalledKind::Belief, &belief.id, &belief.content);
        row.belief = Some(belief);
        row
    }
}
