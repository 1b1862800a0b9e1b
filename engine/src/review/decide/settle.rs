//! What a later attempt shows about the open findings of earlier ones.

use docket_events::{
    Answer, Change, Outcome, Purpose, QuestionId, ReportFormat, ReviewStarted, ReviewerKind,
    Settlement,
};
use docket_projections::Review;

use crate::review::reported::Reported;
use crate::review::{Finished, questions, untrailed};
use crate::text::mask;

/// Whether `review` was an earlier try at `change`: never landed, here, on the same parent, with a shared path.
pub fn is_earlier_attempt(review: &Review, worktree: &str, change: &Change) -> bool {
    review.commit.is_none() && is_attempt(review, worktree, change)
}

/// The same, whether or not it landed.
pub fn is_attempt(review: &Review, worktree: &str, change: &Change) -> bool {
    let held = &review.record.started;
    let paths: std::collections::HashSet<&str> = change.paths().collect();
    review.purpose == Purpose::Gate
        && review.outcome.is_some()
        && held.worktree == worktree
        && held.change.parent() == change.parent()
        && (held.change.diff == change.diff || held.change.paths().any(|path| paths.contains(path)))
}

/// What a later attempt has in common with an earlier one's finding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compared {
    pub came_back: bool,
    /// Whether their diffs differ, but only in blank lines.
    pub blank_lines_only: bool,
}

/// What becomes of an open finding. `None` leaves it open.
pub fn settle(
    finding: &Reported,
    earlier: &ReviewStarted,
    later: &Finished,
    compared: Compared,
) -> Option<Settlement> {
    let (concluded, later) = (&later.concluded, &later.started);
    if !asks_the_same(finding.question, earlier, later) {
        return None;
    } else if compared.came_back {
        return Some(Settlement::Repeated);
    }
    let is_linter = concluded.format.is_some_and(ReportFormat::is_check);
    let was_sought = match finding.question {
        // A linter reads nothing, and can speak only to its own results.
        None if is_linter => earlier.reviewer_digest == later.reviewer_digest,
        _ if !concluded.unread.is_empty() => false,
        // The question may well fail for another problem.
        Some(id) => matches!(
            concluded.answers.get(&id),
            Some(Answer::Pass | Answer::Fail)
        ),
        None => {
            concluded.outcome == Outcome::Clean
                || (concluded.outcome == Outcome::Flagged && finding.place.is_some())
        }
    };
    let diff_changed = earlier.change.diff != later.change.diff;
    let message_changed = earlier.message_digest != later.message_digest;
    let is_about_message = finding
        .question
        .is_some_and(|id| earlier.about_message.contains(&id));
    let is_fixed =
        (diff_changed && !compared.blank_lines_only) || (is_about_message && message_changed);
    match (was_sought, is_fixed) {
        (true, true) => Some(Settlement::Fixed),
        (true, false) if diff_changed || message_changed => Some(Settlement::Reworded),
        _ => None,
    }
}

/// Whether two reviews are of one change, with messages that differ, and only in their trailers.
pub fn differ_in_trailers(one: &ReviewStarted, other: &ReviewStarted) -> bool {
    // A recorded message is masked.
    (one.change.diff, &one.context) == (other.change.diff, &other.context)
        && one.message_digest != other.message_digest
        && untrailed(&mask(&one.text.message)) == untrailed(&mask(&other.text.message))
}

/// A label alone is not a question: the built-in J3 asks much less than a model's.
pub fn asks_the_same(
    question: Option<QuestionId>,
    earlier: &ReviewStarted,
    later: &ReviewStarted,
) -> bool {
    let is_builtin = |started: &ReviewStarted| started.reviewer_kind == ReviewerKind::Builtin;
    // Three fixed rules cannot speak to a model's free-form worry.
    let Some(id) = question else {
        return !is_builtin(later);
    };
    let is_default = || {
        let wording = later.text.questions.get(&id).map_or("", String::as_str);
        questions::Question::new(id, wording).is_among(&questions::defaults())
    };
    // On one parent, two reviewers of a sort are asked from the same file.
    earlier.claims.get(&id) == later.claims.get(&id)
        && (is_builtin(earlier) == is_builtin(later) || (is_builtin(earlier) && is_default()))
}

#[cfg(test)]
mod tests {
    use docket_events::Digest;

    use super::*;

    fn attempt(diff: &str, message: &str) -> ReviewStarted {
        let mut started = ReviewStarted::default();
        (started.change.diff, started.message_digest) = (Digest::of(diff), Digest::of(message));
        started.about_message.push(QuestionId::default());
        started
    }

    fn after(label: &str, later: &ReviewStarted, answer: Answer) -> Option<Settlement> {
        let id = label.parse().unwrap();
        let (mut later, mut finding) = (
            Finished {
                started: later.clone(),
                ..Finished::default()
            },
            Reported::default(),
        );
        later.concluded.answers.insert(id, answer);
        finding.question = Some(id);
        let compared = Compared {
            came_back: answer == Answer::Fail,
            ..Compared::default()
        };
        settle(&finding, &attempt("diff", "message"), &later, compared)
    }

    #[test]
    fn a_pass_is_a_fix_only_if_its_subject_changed() {
        assert_eq!(
            after("J3", &attempt("other", "message"), Answer::Pass),
            Some(Settlement::Fixed)
        );
        assert_eq!(
            after("J3", &attempt("diff", "other"), Answer::Pass),
            Some(Settlement::Reworded)
        );
        assert_eq!(
            after("J1", &attempt("diff", "other"), Answer::Pass),
            Some(Settlement::Fixed)
        );
    }

    #[test]
    fn a_failure_repeats_and_a_shrug_settles_nothing() {
        assert_eq!(
            after("J3", &attempt("other", "message"), Answer::Fail),
            Some(Settlement::Repeated)
        );
        assert_eq!(
            after("J3", &attempt("other", "message"), Answer::Unsettled),
            None
        );
    }

    #[test]
    fn the_builtin_rules_cannot_close_a_models_finding() {
        let mut later = attempt("other", "message");
        later.reviewer_kind = ReviewerKind::Builtin;
        assert_eq!(after("J3", &later, Answer::Pass), None);
    }
}
