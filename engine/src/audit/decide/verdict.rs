//! Whether what is known of a commit is enough for it to pass an audit.

use std::collections::{BTreeSet, HashSet};

use docket_events::{Coverage, Digest, Outcome, Purpose, Ruling, Status};
use docket_projections::{Finding, Review};
use serde::Serialize;
use uuid::Uuid;

use super::{Assessment, Tie};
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
    /// Strict: a finding went away when only the message or blank lines changed.
    Reworded,
    /// Strict: a dispute has no ruling in the author's favour.
    Disputed,
    /// Its branch had removed or reworded a question that is asked where it lands.
    QuestionDropped,
}

/// Whether a waiver passes the commit that it is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Waivers {
    Count,
    Ignored,
}

impl AuditOptions {
    fn accepts(&self, review: &Review) -> bool {
        // The digest is a fact of the event; its name is text, which may be masked or redacted.
        let is_named =
            |name: &String| review.record.started.reviewer_digest == Digest::of(name.trim());
        review.is_completed() && self.reviewer.as_ref().is_none_or(is_named)
    }

    fn counts_for(&self, commit: &Assessment, review: &Review) -> bool {
        self.accepts(review) && !commit.dropped_questions.contains_key(&review.id)
    }

    /// Whether a commit is neither a plain merge nor covered by reviews that count.
    pub(crate) fn needs_review(&self, commit: &Assessment) -> bool {
        !commit.has_review(|review| self.counts_for(commit, review))
    }

    /// Why a commit fails; nothing if it passes.
    pub(crate) fn judge(&self, commit: &Assessment) -> Vec<Problem> {
        let despite_waivers = self.problems(commit, Waivers::Count);
        if !self.strict {
            return despite_waivers;
        }
        let mut problems = self.problems(commit, Waivers::Ignored);
        let excused = problems.iter_mut().find(|it| !despite_waivers.contains(it));
        if let Some(first) = excused {
            first.kind = ProblemKind::Waived;
            first.detail = format!("a waiver is not enough under --strict: {}", first.detail);
        }
        problems
    }

    fn problems(&self, commit: &Assessment, waivers: Waivers) -> Vec<Problem> {
        let is_waived =
            |it: &Assessment| waivers == Waivers::Count && !it.record.waivers.is_empty();
        if is_waived(commit) {
            return Vec::new();
        }
        let mut problems = Vec::from_iter(self.review_problem(commit, waivers));
        for (source, tie) in commit.lineage(|it| !is_waived(it)) {
            for review in &source.reviews {
                problems.extend(review.findings.iter().filter_map(|finding| {
                    let status = finding.standing(|fix| !commit.absent_fixes.contains(fix)).0;
                    match tie {
                        Tie::SamePatch => {
                            self.finding_problem((finding, status), review, &source.reviews)
                        }
                        Tie::Claimed => (status == Status::Open).then(|| carried(finding, source)),
                    }
                }));
            }
            let reworded = source
                .reworded
                .iter()
                .filter(|_| self.strict && tie == Tie::SamePatch);
            problems.extend(reworded.map(reworded_problem));
        }
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert(problem.finding));
        problems
    }

    fn review_problem(&self, commit: &Assessment, waivers: Waivers) -> Option<Problem> {
        let id = short_commit(&commit.record.id);
        let is_excused = |source: &Assessment| waivers == Waivers::Count && source.is_waived;
        let has = |counts: &dyn Fn(&Review) -> bool| commit.has_review_unless(counts, &is_excused);
        let counts = |review: &Review| self.counts_for(commit, review);
        let is_settled = |it: &Review| counts(it) && it.outcome != Some(Outcome::Unsettled);
        if has(if self.strict { &is_settled } else { &counts }) {
            return None;
        }
        let quoted = (self.reviewer.as_deref()).and_then(|name| shlex::try_quote(name).ok());
        let by = quoted.map_or(String::new(), |name| format!(" --reviewer {name}"));
        let mut resolve = format!("docket review {id}{by}");
        let (kind, detail) = if !has(&|_| true) {
            let mut detail = String::from(match commit.coverage {
                Coverage::Changed => {
                    "it was rewritten from reviewed commits, but its patch differs"
                }
                Coverage::Ungated => "it landed without the gate",
                _ => "no review of it is on record",
            });
            detail.extend(commit.unproven.iter().map(|why| format!("; {why}")));
            (ProblemKind::NotCovered, detail)
        } else if !has(&|review| self.accepts(review)) {
            let mut detail = "it has no completed review".to_owned();
            detail.extend(self.reviewer.iter().map(|name| format!(" by {name}")));
            if let Some(path) = never_shown(commit) {
                detail += &format!(", since {path} cannot be shown to a reviewer");
                resolve = format!("docket waive {id} -m REASON");
            }
            (ProblemKind::NotCompleted, detail)
        } else if !has(&counts) {
            if let Some(merge) = commit.merged_by.as_deref().map(short_commit) {
                resolve = format!("docket review {merge}~1..{merge}{by}");
            }
            let dropped = BTreeSet::from_iter(commit.dropped_questions.values().flatten());
            let labels = Vec::from_iter(dropped.iter().map(ToString::to_string)).join(", ");
            let detail = format!(
                "its review does not count, since its branch had removed or reworded {labels}"
            );
            (ProblemKind::QuestionDropped, detail)
        } else {
            resolve += " --again";
            (ProblemKind::Unsettled, "its review is unsettled".to_owned())
        };
        Some(Problem {
            kind,
            detail,
            finding: None,
            resolve,
        })
    }

    /// `status` is where the finding stands in the audited history.
    fn finding_problem(
        &self,
        (finding, status): (&Finding, Status),
        review: &Review,
        of_same_diff: &[Review],
    ) -> Option<Problem> {
        let (id, open) = (short_id(finding.id), |detail: &str| {
            problem(ProblemKind::OpenFinding, finding, detail)
        });
        Some(match (status, &finding.resolved_by) {
            (Status::Open, Some(fix)) => open(&format!(
                "is open here, since this history lacks {}, which fixes it",
                short_commit(fix)
            )),
            (Status::Open, None) => open("is open"),
            _ if still_stands(finding, review, of_same_diff) => {
                open("was settled for another diff, and this one has no answer to it")
            }
            (Status::Reworded, _) if self.strict => reworded_problem(finding),
            (Status::Disputed, _) if self.strict && finding.ruling != Some(Ruling::Overturned) => {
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
                Problem {
                    resolve,
                    ..problem(ProblemKind::Disputed, finding, detail)
                }
            }
            _ => return None,
        })
    }
}

fn reworded_problem(finding: &Finding) -> Problem {
    let changed = if finding.record.blank_lines_only {
        "blank lines"
    } else {
        "the message"
    };
    let detail = format!("passed once only {changed} had changed");
    problem(ProblemKind::Reworded, finding, &detail)
}

/// An open finding of a commit that another is only said to be made from.
fn carried(finding: &Finding, source: &Assessment) -> Problem {
    let id = short_commit(&source.record.id);
    problem(
        ProblemKind::OpenFinding,
        finding,
        &format!("is open on {id}, which this commit was made from"),
    )
}

fn problem(kind: ProblemKind, finding: &Finding, detail: &str) -> Problem {
    let mut name = match (finding.label, finding.question) {
        (None, None) => "a finding".to_owned(),
        _ => finding.name(),
    };
    name.extend(finding.rule.iter().map(|rule| format!(" ({rule})")));
    name.extend(finding.place().map(|place| format!(" at {place}")));
    Problem {
        kind,
        detail: format!("{name} {detail}"),
        finding: Some(finding.id),
        resolve: how_to_respond(finding),
    }
}

fn how_to_respond(finding: &Finding) -> String {
    format!(
        "docket respond {} disputed|accepted -m REASON",
        short_id(finding.id)
    )
}

/// A file that its own review left unread, and that another review would leave unread too.
fn never_shown(commit: &Assessment) -> Option<&str> {
    let is_own = commit.coverage == Coverage::Reviewed;
    let review = commit
        .reviews
        .iter()
        .rfind(|it| is_own && it.purpose != Purpose::Check)?;
    let unread: HashSet<_> = review.unread.iter().collect();
    let file = review
        .not_shown
        .iter()
        .find(|it| unread.contains(&it.path))?;
    Some(&file.path)
}

/// A finding that a different diff fixed or repeated is not thereby answered for its own diff.
fn still_stands(finding: &Finding, review: &Review, of_same_diff: &[Review]) -> bool {
    if !matches!(
        finding.record.own_status,
        Status::Fixed | Status::Repeated | Status::Reworded
    ) {
        return false;
    }
    let is_again = |again: &Finding| {
        (again.question, &again.rule) == (finding.question, &finding.rule)
            && (finding.line.is_none() || again.place() == finding.place())
    };
    let is_about_message = finding
        .question
        .is_some_and(|id| review.record.started.about_message.contains(&id));
    let mut later = of_same_diff.iter().filter(|other| {
        other.record.order > review.record.order && other.purpose != Purpose::Check
    });
    let is_taken_up = later
        .any(|other| Some(other.id) == finding.settled_by || other.findings.iter().any(is_again));
    !is_about_message && !is_taken_up
}
