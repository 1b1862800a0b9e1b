//! The reasons for which a commit fails an audit.

use serde::Serialize;
use uuid::Uuid;

/// One reason that a commit fails the audit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// What sort of problem it is.
    pub kind: ProblemKind,
    /// The problem in a sentence.
    pub detail: String,
    /// The finding that it concerns.
    pub finding: Option<Uuid>,
    /// The command that resolves it.
    pub resolve: String,
    /// The key of the policy that it breaks, with its table and its value.
    pub rule: Option<String>,
}

/// The sort of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// No review covers the commit.
    NotCovered,
    /// No review of its diff was completed by an accepted reviewer.
    NotCompleted,
    /// A finding has no answer.
    OpenFinding,
    /// Strict: every completed review left something unsettled.
    Unsettled,
    /// Strict: it has only a waiver.
    Waived,
    /// Strict: a finding went away when only the message or blank lines changed.
    Reworded,
    /// Strict, or under `disputes`: a dispute has no ruling in the author's favour.
    Disputed,
    /// Its branch had removed or reworded a question that is asked where it lands.
    QuestionDropped,
    /// No review of it is by a reviewer that the policy lists.
    Reviewer,
    /// No review of it was run by an actor that the policy lists.
    ReviewedBy,
    /// It has fewer approvals than the policy demands.
    Approvals,
    /// Its review was spared a file that the policy does not hide.
    NotShown,
    /// The policy that judges it, or that it leaves behind, cannot be read.
    BrokenPolicy,
    /// The branch that it is to land on has renamed one of its files, so its squash may not be found.
    Renamed,
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind, detail: impl Into<String>, resolve: String) -> Self {
        Self {
            kind,
            detail: detail.into(),
            finding: None,
            resolve,
            rule: None,
        }
    }

    /// Names the key of the policy that it breaks.
    pub(crate) fn under(mut self, rule: String) -> Self {
        self.detail += &format!(", under {rule}");
        self.rule = Some(rule);
        self
    }
}
