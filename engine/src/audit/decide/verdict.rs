//! Whether what is known of a commit is enough for it to pass an audit.

use docket_events::{Coverage, Digest, Outcome, Ruling, Status};
use docket_projections::{Finding, Review};
use serde::Serialize;
use uuid::Uuid;

use super::Assessment;
use crate::text::{short_commit, short_id};

/// What an audit accepts. The default is a plain audit.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AuditOptions {
    /// Also fail unsettled reviews, waivers, reworded findings and disputes that nobody overturned.
    pub strict: bool,
    /// Let no event pass a commit unless its own actor has signed it.
    pub signed: bool,
    /// Accept only this reviewer's reviews.
    pub reviewer: Option<String>,
}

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
    /// Strict: a finding went away when only the message changed.
    Reworded,
    /// Strict: a dispute has no ruling in the author's favour.
    Disputed,
}

impl AuditOptions {
    fn accepts(&self, review: &Review) -> bool {
        // The digest is a fact of the event; its name is text, which may be masked or redacted.
        let is_named =
            |name: &String| review.record.started.reviewer_digest == Digest::of(name.trim());
        review.is_completed() && self.reviewer.as_ref().is_none_or(is_named)
    }

    /// Whether a commit is neither a plain merge nor covered by reviews that count.
    pub(crate) fn needs_review(&self, commit: &Assessment) -> bool {
        !commit.has_review(|review| self.accepts(review))
    }

    /// Why a commit fails; nothing if it passes.
    pub(crate) fn judge(&self, assessment: &Assessment) -> Vec<Problem> {
        let mut problems = Vec::new();
        if assessment.coverage == Coverage::Merge {
            return problems;
        }
        problems.extend(self.review_problem(assessment));
        for commit in assessment.lineage() {
            for problem in commit
                .reviews
                .iter()
                .flat_map(|review| self.finding_problems(review, &commit.reviews))
            {
                if !problems.contains(&problem) {
                    problems.push(problem);
                }
            }
        }
        match problems
            .first_mut()
            .filter(|_| !assessment.record.waivers.is_empty())
        {
            Some(first) if self.strict => {
                first.kind = ProblemKind::Waived;
                first.detail = format!("a waiver is not enough under --strict: {}", first.detail);
            }
            Some(_) => problems.clear(),
            None => {}
        }
        problems
    }

    fn review_problem(&self, commit: &Assessment) -> Option<Problem> {
        let mut resolve = format!("docket review {}", short_commit(&commit.record.id));
        let quoted = (self.reviewer.as_deref()).and_then(|name| shlex::try_quote(name).ok());
        resolve.extend(quoted.map(|name| format!(" --reviewer {name}")));
        let is_settled =
            |review: &Review| self.accepts(review) && review.outcome != Some(Outcome::Unsettled);
        let (kind, detail) = if !commit.is_covered() {
            let mut detail = String::from(match commit.coverage {
                Coverage::Changed => {
                    "it was rewritten from reviewed commits, but its patch differs"
                }
                Coverage::Ungated => "it landed without the gate",
                _ => "no review of it is on record",
            });
            detail.extend(commit.unproven.iter().map(|why| format!("; {why}")));
            (ProblemKind::NotCovered, detail)
        } else if self.needs_review(commit) {
            let mut detail = "it has no completed review".to_owned();
            detail.extend(self.reviewer.iter().map(|name| format!(" by {name}")));
            (ProblemKind::NotCompleted, detail)
        } else if self.strict && !commit.has_review(is_settled) {
            resolve += " --again";
            (ProblemKind::Unsettled, "its review is unsettled".to_owned())
        } else {
            return None;
        };
        Some(Problem {
            kind,
            detail,
            finding: None,
            resolve,
        })
    }

    fn finding_problems(&self, review: &Review, of_same_diff: &[Review]) -> Vec<Problem> {
        let problem = |finding: &Finding| {
            let label = finding
                .question
                .map_or("a finding".to_owned(), String::from);
            let id = short_id(finding.id);
            let respond = format!("docket respond {id} disputed|accepted -m REASON");
            let (kind, detail, resolve) = match finding.status {
                Status::Open => (ProblemKind::OpenFinding, "is open", respond),
                Status::Fixed | Status::Repeated if still_stands(finding, review, of_same_diff) => {
                    (
                        ProblemKind::OpenFinding,
                        "was settled for another diff, and this one has no answer to it",
                        respond,
                    )
                }
                Status::Reworded if self.strict => (
                    ProblemKind::Reworded,
                    "passed once only the message had changed",
                    respond,
                ),
                Status::Disputed if self.strict && finding.ruling != Some(Ruling::Overturned) => {
                    let (detail, resolve) = match finding.ruling {
                        Some(_) => (
                            "is disputed, but was upheld",
                            format!("docket respond {id} accepted -m REASON"),
                        ),
                        None => (
                            "is disputed, and nobody has ruled on it",
                            format!("docket rule {id} upheld|overturned -m REASON"),
                        ),
                    };
                    (ProblemKind::Disputed, detail, resolve)
                }
                _ => return None,
            };
            Some(Problem {
                kind,
                detail: format!("{label} {detail}"),
                finding: Some(finding.id),
                resolve,
            })
        };
        review.findings.iter().filter_map(problem).collect()
    }
}

/// A finding that a different diff fixed or repeated is not thereby answered for its own diff.
fn still_stands(finding: &Finding, review: &Review, of_same_diff: &[Review]) -> bool {
    let is_about_message = finding
        .question
        .is_some_and(|id| review.record.started.about_message.contains(&id));
    let mut later = of_same_diff
        .iter()
        .filter(|other| other.record.order > review.record.order);
    let is_taken_up = later.any(|other| {
        Some(other.id) == finding.settled_by
            || other
                .findings
                .iter()
                .any(|again| again.question == finding.question)
    });
    !is_about_message && !is_taken_up
}
