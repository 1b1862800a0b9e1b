//! Whether what is known of a commit is enough for it to pass an audit.

use std::rc::Rc;

use docket_events::{Coverage, Digest, Outcome, Ruling, Status};
use docket_projections::{Commit, Finding, Review};
use serde::Serialize;
use uuid::Uuid;

/// All that the log and the repository show about one commit.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub record: Commit,
    pub coverage: Coverage,
    /// Every review on the ledger of this commit's diff, whatever its message.
    pub reviews: Vec<Review>,
    /// Those of them that are of this very commit, though no hook saw it land after them.
    pub unseen_landings: Vec<Uuid>,
    /// The commits that this one is shown to be the same patch as.
    pub same_as: Vec<Rc<Evidence>>,
    /// Why a likely source could not be proven.
    pub unproven: Option<String>,
}

/// What an audit accepts.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub is_strict: bool,
    /// Only this reviewer's reviews count.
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

impl Evidence {
    /// Whether it can stand as a source of a carried commit.
    pub fn is_covered(&self) -> bool {
        matches!(
            self.coverage,
            Coverage::Reviewed | Coverage::Carried | Coverage::Merge
        )
    }

    /// The commits whose reviews vouch for this one: itself, or what it was carried from.
    pub fn vouching(&self) -> Vec<&Self> {
        match self.coverage {
            Coverage::Reviewed => vec![self],
            Coverage::Carried => self
                .same_as
                .iter()
                .flat_map(|source| source.vouching())
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Itself and, through any number of rewrites, every commit with a share in its patch.
    fn lineage(&self) -> Vec<&Self> {
        std::iter::once(self)
            .chain(self.same_as.iter().flat_map(|source| source.lineage()))
            .collect()
    }
}

impl Policy {
    pub fn accepts(&self, review: &Review) -> bool {
        // The digest is a fact of the event; its name is text, which may be masked or redacted.
        let is_named =
            |name: &String| review.record.started.reviewer_digest == Digest::of(name.trim());
        review.is_completed() && self.reviewer.as_ref().is_none_or(is_named)
    }

    /// Whether a commit is neither a plain merge nor vouched for by completed reviews.
    pub fn needs_review(&self, evidence: &Evidence) -> bool {
        let is_completed =
            |commit: &&Evidence| commit.reviews.iter().any(|review| self.accepts(review));
        !evidence.is_covered() || !evidence.vouching().iter().all(is_completed)
    }

    /// Why a commit fails; nothing if it passes.
    pub fn judge(&self, evidence: &Evidence) -> Vec<Problem> {
        let mut problems = Vec::new();
        if evidence.coverage == Coverage::Merge {
            return problems;
        }
        problems.extend(self.review_problem(evidence));
        for commit in evidence.lineage() {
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
            .filter(|_| !evidence.record.waivers.is_empty())
        {
            Some(first) if self.is_strict => {
                first.kind = ProblemKind::Waived;
                first.detail = format!("a waiver is not enough under --strict: {}", first.detail);
            }
            Some(_) => problems.clear(),
            None => {}
        }
        problems
    }

    fn review_problem(&self, evidence: &Evidence) -> Option<Problem> {
        let id = evidence.record.id.get(..12).unwrap_or(&evidence.record.id);
        let reviewer = self
            .reviewer
            .as_deref()
            .and_then(|name| shlex::try_quote(name).ok());
        let resolve = format!(
            "docket review {id}{}",
            reviewer
                .map(|name| format!(" --reviewer {name}"))
                .unwrap_or_default()
        );
        let problem = |kind, detail: String, resolve| {
            Some(Problem {
                kind,
                detail,
                finding: None,
                resolve,
            })
        };
        if !evidence.is_covered() {
            let detail = match evidence.coverage {
                Coverage::Changed => {
                    "it was rewritten from reviewed commits, but its patch differs"
                }
                Coverage::Ungated => "it landed without the gate",
                _ => "no review of it is on record",
            };
            let because = evidence
                .unproven
                .as_ref()
                .map(|why| format!("; {why}"))
                .unwrap_or_default();
            return problem(
                ProblemKind::NotCovered,
                format!("{detail}{because}"),
                resolve,
            );
        }
        if self.needs_review(evidence) {
            let by = self
                .reviewer
                .as_ref()
                .map(|name| format!(" by {name}"))
                .unwrap_or_default();
            return problem(
                ProblemKind::NotCompleted,
                format!("it has no completed review{by}"),
                resolve,
            );
        }
        let is_settled =
            |review: &Review| self.accepts(review) && review.outcome != Some(Outcome::Unsettled);
        if self.is_strict
            && !evidence
                .vouching()
                .iter()
                .all(|commit| commit.reviews.iter().any(is_settled))
        {
            return problem(
                ProblemKind::Unsettled,
                "its review is unsettled".to_owned(),
                format!("{resolve} --again"),
            );
        }
        None
    }

    fn finding_problems(&self, review: &Review, of_same_diff: &[Review]) -> Vec<Problem> {
        let problem = |finding: &Finding| {
            let label = finding
                .question
                .map_or("a finding".to_owned(), String::from);
            let id = finding.id.to_string();
            let id = id.get(..8).unwrap_or(&id);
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
                Status::Reworded if self.is_strict => (
                    ProblemKind::Reworded,
                    "passed once only the message had changed",
                    respond,
                ),
                Status::Disputed
                    if self.is_strict && finding.ruling != Some(Ruling::Overturned) =>
                {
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
