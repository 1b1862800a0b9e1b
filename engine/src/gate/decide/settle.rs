//! What a later attempt shows about the open findings of earlier ones.

use docket_events::{
    Answer, Change, Outcome, Purpose, QuestionId, ReviewConcluded, ReviewStarted, ReviewerKind,
    Settlement,
};
use docket_projections::Review;

use crate::review::questions;

/// Whether `review` was an earlier try at `change`: never landed, here, on the same parent, with a shared path.
pub fn is_earlier_attempt(review: &Review, worktree: &str, change: &Change) -> bool {
    let held = &review.record.started;
    let paths: std::collections::HashSet<&str> = change.paths().collect();
    review.purpose == Purpose::Gate
        && review.outcome.is_some()
        && review.commit.is_none()
        && held.worktree == worktree
        && held.change.parent() == change.parent()
        && (held.change.diff == change.diff || held.change.paths().any(|path| paths.contains(path)))
}

/// What becomes of an open finding on `question`. `None` leaves it open.
pub fn settle(
    question: Option<QuestionId>,
    earlier: &ReviewStarted,
    later: &ReviewStarted,
    concluded: &ReviewConcluded,
) -> Option<Settlement> {
    let answer = match question {
        Some(id) if asks_the_same(id, earlier, later) => *concluded.answers.get(&id)?,
        Some(_) => return None,
        // Three fixed rules cannot speak to a model's free-form worry.
        None if later.reviewer_kind == ReviewerKind::Builtin => return None,
        None if concluded.outcome == Outcome::Clean => Answer::Pass,
        None if concluded.outcome == Outcome::Flagged
            && !concluded
                .answers
                .values()
                .any(|answer| *answer == Answer::Fail) =>
        {
            Answer::Fail
        }
        None => return None,
    };
    let diff_changed = earlier.change.diff != later.change.diff;
    let message_changed = earlier.message_digest != later.message_digest;
    let is_about_message = question.is_some_and(|id| earlier.about_message.contains(&id));
    match answer {
        Answer::Fail => Some(Settlement::Repeated),
        Answer::Pass if !concluded.unread.is_empty() => None,
        Answer::Pass if diff_changed || (is_about_message && message_changed) => {
            Some(Settlement::Fixed)
        }
        Answer::Pass if message_changed => Some(Settlement::Reworded),
        _ => None,
    }
}

/// A label alone is not a question: the built-in J3 asks much less than a model's.
fn asks_the_same(id: QuestionId, earlier: &ReviewStarted, later: &ReviewStarted) -> bool {
    let is_builtin = |started: &ReviewStarted| started.reviewer_kind == ReviewerKind::Builtin;
    let is_default = || {
        questions::defaults()
            .iter()
            .any(|default| default.id == id && later.text.questions.get(&id) == Some(&default.text))
    };
    // On one parent, two reviewers of a sort are asked from the same file.
    is_builtin(earlier) == is_builtin(later) || (is_builtin(earlier) && is_default())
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
        let mut concluded = ReviewConcluded::default();
        concluded.answers.insert(id, answer);
        settle(Some(id), &attempt("diff", "message"), later, &concluded)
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
