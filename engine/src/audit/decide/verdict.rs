//! Whether what is known of a commit is enough for it to pass an audit.

use std::collections::{BTreeSet, HashSet};

use chrono::{DateTime, Utc};
use docket_events::{Coverage, Digest, Outcome};
use docket_projections::Review;

use super::coverage::Assessment;
use super::demands::{Shortfall, saw_enough, shortfalls, void_waivers, wrongly_hidden};
use super::findings::finding_problems;
use super::problem::{Problem, ProblemKind};
use crate::review::questions::QUESTIONS_FILE;
use crate::text::short_commit;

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
    /// Judge the commits that this branch lacks, as they would land on it.
    pub into: Option<String>,
    /// Leave out what landed before this time.
    pub since: Option<DateTime<Utc>>,
    /// Leave out what landed after this time.
    pub until: Option<DateTime<Utc>>,
    /// Leave out what landed before the first commit that adopted a policy.
    pub since_policy: bool,
}

/// Which commits have a waiver that counts.
type IsWaived<'a> = &'a dyn Fn(&Assessment) -> bool;

impl AuditOptions {
    fn accepts(&self, review: &Review) -> bool {
        // The digest is a fact of the event; its name is text, which may be masked or redacted.
        let is_named =
            |name: &String| review.record.started.reviewer_digest == Digest::of(name.trim());
        review.is_completed() && self.reviewer.as_ref().is_none_or(is_named)
    }

    fn counts_for(&self, commit: &Assessment, review: &Review) -> bool {
        self.accepts(review) && saw_enough(commit, review)
    }

    /// Whether a commit is neither a plain merge nor covered by reviews that count, policy aside.
    pub(crate) fn needs_review(&self, commit: &Assessment) -> bool {
        !commit.has_review(|review| self.counts_for(commit, review))
    }

    /// Why a commit fails; nothing if it passes.
    pub(crate) fn judge(&self, commit: &Assessment) -> Vec<Problem> {
        let void = void_waivers(commit);
        // The audited commit's change comes from git, so its waiver need not record that.
        let is_waived = |it: &Assessment| {
            it.record
                .waivers
                .iter()
                .any(|it| !void.contains_key(&it.id))
        };
        let is_excused = |it: &Assessment| {
            it.waivers.iter().any(|id| !void.contains_key(id))
                || (it.record.id == commit.record.id && is_waived(it))
        };
        let mut problems = self.problems(commit, &is_waived, &is_excused);
        if let Some((first, why)) = problems
            .iter_mut()
            .find(|it| it.kind != ProblemKind::Approvals)
            .zip(void.values().min())
        {
            first.detail += &format!("; its waiver does not count, since {why}");
        }
        if self.strict {
            let despite_waivers =
                std::mem::replace(&mut problems, self.problems(commit, &|_| false, &|_| false));
            let is_excused = |it: &&mut Problem| {
                despite_waivers
                    .iter()
                    .all(|held| !held.detail.starts_with(&it.detail))
            };
            if let Some(first) = problems.iter_mut().find(is_excused) {
                first.kind = ProblemKind::Waived;
                first.detail = format!("a waiver is not enough under --strict: {}", first.detail);
            }
        }
        problems
    }

    fn problems(
        &self,
        commit: &Assessment,
        is_waived: IsWaived,
        is_excused: IsWaived,
    ) -> Vec<Problem> {
        let (id, judged) = (short_commit(&commit.record.id), commit.judged.as_ref());
        let mut problems = Vec::new();
        if !is_waived(commit) {
            problems.extend(judged.and_then(|it| it.broken()).map(|cause| {
                let detail = format!("the {QUESTIONS_FILE} that judges it is broken: {cause}");
                Problem::new(
                    ProblemKind::BrokenPolicy,
                    detail,
                    format!("docket waive {id} -m REASON"),
                )
            }));
        }
        let mut of_review = self.review_problem(commit, is_excused);
        let mut of_approvals = Vec::new();
        if let Some(file) = judged.map(|it| &it.by.file).filter(|it| it.has_policy()) {
            for shortfall in shortfalls(file, (commit, &commit.same_as), is_excused, false) {
                match shortfall {
                    Shortfall::Review { .. } if of_review.is_some() => {}
                    Shortfall::Review { .. } => {
                        of_review = Some(self.shortfall_problem(commit, shortfall))
                    }
                    Shortfall::Approvals { .. } => {
                        of_approvals.push(self.shortfall_problem(commit, shortfall))
                    }
                }
            }
            let settled = || shortfalls(file, (commit, &commit.same_as), is_excused, true);
            if self.strict
                && of_review.is_none()
                && settled()
                    .iter()
                    .any(|it| matches!(it, Shortfall::Review { .. }))
            {
                let resolve = self.how_to_review(commit) + " --again";
                of_review = Some(Problem::new(
                    ProblemKind::Unsettled,
                    "its review that counts is unsettled",
                    resolve,
                ));
            }
        }
        problems.extend(of_review);
        problems.extend(finding_problems(commit, self.strict, is_waived));
        problems.extend(of_approvals);
        problems
    }

    fn shortfall_problem(&self, commit: &Assessment, shortfall: Shortfall) -> Problem {
        match shortfall {
            Shortfall::Review {
                actors,
                has_reviewer: true,
                ..
            } => {
                let detail = "nobody whose reviews count has run its review";
                Problem::new(ProblemKind::ReviewedBy, detail, self.how_to_review(commit))
                    .under(actors.quote("reviewed_by"))
            }
            Shortfall::Review { reviewers, .. } => {
                let detail = "it has no review by a reviewer that counts";
                Problem::new(ProblemKind::Reviewer, detail, self.how_to_review(commit))
                    .under(reviewers.quote("reviewers"))
            }
            Shortfall::Approvals { rule, given } => {
                let detail = format!(
                    "it has {given} of the {} approvals that it needs from others than its author",
                    rule.approvals
                );
                let resolve = format!("docket approve {}", short_commit(&commit.record.id));
                Problem::new(ProblemKind::Approvals, detail, resolve).under(rule.quote("approvals"))
            }
        }
    }

    fn how_to_review(&self, commit: &Assessment) -> String {
        format!(
            "docket review {}{}",
            short_commit(&commit.record.id),
            self.review_flags(commit)
        )
    }

    fn review_flags(&self, commit: &Assessment) -> String {
        let into = commit.judged.as_ref().and_then(|it| it.into.as_deref());
        let flags = [("reviewer", self.reviewer.as_deref()), ("into", into)];
        let flag = |(name, value): (&str, Option<&str>)| {
            Some(format!(" --{name} {}", shlex::try_quote(value?).ok()?))
        };
        flags.into_iter().filter_map(flag).collect()
    }

    fn review_problem(&self, commit: &Assessment, is_excused: IsWaived) -> Option<Problem> {
        let has = |counts: &dyn Fn(&Review) -> bool| commit.has_review_unless(counts, is_excused);
        let counts = |review: &Review| self.counts_for(commit, review);
        let is_settled = |it: &Review| counts(it) && it.outcome != Some(Outcome::Unsettled);
        if has(if self.strict { &is_settled } else { &counts }) {
            return None;
        }
        let mut resolve = self.how_to_review(commit);
        let hidden = commit
            .covering_reviews()
            .into_iter()
            .find_map(|it| wrongly_hidden(commit, it));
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
                resolve = format!("docket waive {} -m REASON", short_commit(&commit.record.id));
            }
            (ProblemKind::NotCompleted, detail)
        } else if has(&counts) {
            resolve += " --again";
            (ProblemKind::Unsettled, "its review is unsettled".to_owned())
        } else if let Some(path) = hidden {
            let detail = format!(
                "its reviewer was not shown {path}, which no [[rule]] with read = false hides here"
            );
            (ProblemKind::NotShown, detail)
        } else {
            if let Some(merge) = commit.merged_by.as_deref().map(short_commit) {
                resolve = format!(
                    "docket review {merge}~1..{merge}{}",
                    self.review_flags(commit)
                );
            }
            let dropped = BTreeSet::from_iter(commit.dropped_questions.values().flatten());
            let labels = Vec::from_iter(dropped.iter().map(ToString::to_string)).join(", ");
            let detail = format!(
                "its review does not count, since its branch had removed or reworded {labels}"
            );
            (ProblemKind::QuestionDropped, detail)
        };
        Some(Problem::new(kind, detail, resolve))
    }
}

/// A file that a review left unread, and that another review would leave unread too.
fn never_shown(commit: &Assessment) -> Option<&str> {
    let is_hidden = |path: &str| {
        commit
            .judged
            .as_ref()
            .is_some_and(|it| it.by.file.hides(path))
    };
    commit
        .covering_reviews()
        .into_iter()
        .rev()
        .find_map(|review| {
            let unread: HashSet<_> = review.unread.iter().collect();
            let mut paths = review.not_shown.iter().map(|it| &it.path);
            paths
                .find(|path| unread.contains(path) && !is_hidden(path))
                .map(String::as_str)
        })
}
