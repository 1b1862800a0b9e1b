//! The findings that keep a commit from passing an audit.

use std::collections::HashSet;

use docket_events::{Purpose, Ruling, Status};
use docket_projections::{Finding, Followed, Review};

use super::coverage::{Assessment, Tie};
use super::problem::{Problem, ProblemKind};
use crate::review::policy::{Rule, TeamFile};
use crate::review::raised::is_spared;
use crate::text::{short_commit, short_id};

/// A finding, with all that it is judged by.
struct Case<'a> {
    finding: &'a Finding,
    review: &'a Review,
    source: &'a Assessment,
    audited: &'a Assessment,
    /// The policy's rules for the source's paths.
    rules: &'a [&'a Rule],
}

/// One for each finding of `commit` or its sources, except those of a commit that `is_waived`.
pub fn finding_problems(
    commit: &Assessment,
    strict: bool,
    is_waived: &dyn Fn(&Assessment) -> bool,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (source, tie) in commit.lineage(|it| !is_waived(it)) {
        let rules = commit
            .judged
            .as_ref()
            .filter(|it| it.by.file.has_policy())
            .map(|judged| {
                let renamed = judged.renamed.iter().map(|(_, new)| &**new);
                judged
                    .by
                    .file
                    .rules_for(&Vec::from_iter(source.change.paths().chain(renamed)))
            });
        for review in &source.reviews {
            problems.extend(review.findings.iter().filter_map(|finding| {
                let case = Case {
                    finding,
                    review,
                    source,
                    audited: commit,
                    rules: rules.as_deref().unwrap_or_default(),
                };
                match tie {
                    Tie::SamePatch => case.problem(strict),
                    Tie::Claimed => (case.status() == Status::Open).then(|| {
                        let id = short_commit(&source.record.id);
                        open(
                            finding,
                            &format!("is open on {id}, which this commit was made from"),
                        )
                    }),
                }
            }));
        }
        let reworded = source
            .reworded
            .iter()
            .filter(|_| strict && tie == Tie::SamePatch);
        problems.extend(reworded.map(reworded_problem));
    }
    let mut seen = HashSet::new();
    problems.retain(|problem| seen.insert(problem.finding));
    problems
}

impl Case<'_> {
    fn file(&self) -> Option<&TeamFile> {
        Some(&self.audited.judged.as_ref()?.by.file)
    }

    /// The rule under which a later run of the tool shows nothing.
    fn rule_against(&self, word: &Followed) -> Option<&Rule> {
        let is_run = self.review.purpose == Purpose::Check && word.by_review.is_some();
        self.rules
            .iter()
            .copied()
            .find(|it| is_run && !it.takes_actor(&word.actor))
    }

    /// Where it stands in the audited history, and under the policy there.
    fn status(&self) -> Status {
        let holds = |word: &Followed| {
            !self.audited.absent_fixes.contains(&word.commit) && self.rule_against(word).is_none()
        };
        let (finding, status) = (self.finding, self.finding.standing(holds).0);
        let is_result = self
            .review
            .record
            .concluded
            .iter()
            .any(|it| it.format.is_some());
        let Some(file) = self
            .file()
            .filter(|_| is_result && finding.severity.is_some())
        else {
            return status;
        };
        // It was raised under its own branch's `answer_from`, which may not be the line's.
        match (
            status,
            is_spared(finding.question, finding.severity, file.answer_from()),
        ) {
            (Status::Open, true) if file.answer_from().is_some() => Status::Noted,
            (Status::Noted, false) => Status::Open,
            _ => status,
        }
    }

    fn problem(&self, strict: bool) -> Option<Problem> {
        let finding = self.finding;
        match self.status() {
            Status::Open => Some(self.open_problem()),
            _ if still_stands(finding, self.review, &self.source.reviews)
                && !self.is_settled_within() =>
            {
                Some(open(
                    finding,
                    "was settled for another diff, and this one has no answer to it",
                ))
            }
            Status::Reworded if strict => Some(reworded_problem(finding)),
            Status::Disputed => self.dispute_problem(strict),
            _ => None,
        }
    }

    /// Whether the review that settled it is of a squash that holds its commit, and the fix.
    fn is_settled_within(&self) -> bool {
        let lineage = self.audited.lineage(|_| true).into_iter();
        let mut squashes =
            lineage.filter(|(it, tie)| *tie == Tie::SamePatch && it.same_as.len() > 1);
        squashes.any(|(squash, _)| {
            let holds_source = || {
                squash
                    .lineage(|_| true)
                    .iter()
                    .any(|(it, _)| it.record.id == self.source.record.id)
            };
            squash
                .reviews
                .iter()
                .any(|it| Some(it.id) == self.finding.settled_by)
                && holds_source()
        })
    }

    fn open_problem(&self) -> Problem {
        let finding = self.finding;
        let barred = finding
            .record
            .followed
            .iter()
            .find_map(|word| Some((word, self.rule_against(word)?)));
        match (barred, &finding.resolved_by) {
            (Some((word, rule)), _) => open(
                finding,
                &format!("is open, since a run by {} clears nothing", word.actor),
            )
            .under(rule.quote("reviewed_by")),
            (_, Some(fix)) => open(
                finding,
                &format!(
                    "is open here, since this history lacks {}, which fixes it",
                    short_commit(fix)
                ),
            ),
            _ => open(finding, "is open"),
        }
    }

    fn dispute_problem(&self, strict: bool) -> Option<Problem> {
        let (finding, rule) = (
            self.finding,
            self.rules.iter().find(|it| it.disputes.is_some()),
        );
        let has_policy = self.file().is_some_and(|it| it.policy.is_some());
        let found = match finding.ruling {
            Some(Ruling::Upheld) if strict || rule.is_some() || has_policy => {
                let kind = if strict {
                    ProblemKind::Disputed
                } else {
                    ProblemKind::OpenFinding
                };
                problem(kind, finding, "is disputed, but was upheld")
            }
            None if strict || rule.is_some() => Problem {
                resolve: format!("docket rule {} overturned -m REASON", short_id(finding.id)),
                ..problem(
                    ProblemKind::Disputed,
                    finding,
                    "is disputed, and nobody has ruled on it",
                )
            },
            _ => return None,
        };
        Some(match rule {
            Some(rule) => found.under(rule.quote("disputes")),
            None if !strict => found.under("[policy]".to_owned()),
            None => found,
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

fn open(finding: &Finding, detail: &str) -> Problem {
    problem(ProblemKind::OpenFinding, finding, detail)
}

fn problem(kind: ProblemKind, finding: &Finding, detail: &str) -> Problem {
    let mut name = match (finding.label, finding.question) {
        (None, None) => "a finding".to_owned(),
        _ => finding.name(),
    };
    name.extend(finding.rule.iter().map(|rule| format!(" ({rule})")));
    name.extend(finding.place().map(|place| format!(" at {place}")));
    let resolve = format!("docket respond {} accepted -m REASON", short_id(finding.id));
    Problem {
        finding: Some(finding.id),
        ..Problem::new(kind, format!("{name} {detail}"), resolve)
    }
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
