//! Which reviews are a commit's own, and what they say that it changes.

use docket_events::{Change, Digest, Outcome, Purpose};
use docket_projections::{Commit, Review};

use crate::git::{CommitObject, Delta};
use crate::review::Message;

/// What a commit changes. Git knows best. After that, a review or a waiver says what it vouched
/// for, while a landing is only someone's word.
pub fn change_of<'a>(
    record: &Commit,
    delta: Option<&Delta>,
    own_reviews: impl Iterator<Item = &'a Review>,
) -> Change {
    let mut reviewed = own_reviews.map(|review| &review.record.started.change);
    let Some(delta) = delta else {
        let waived = record.waivers.iter().find_map(|it| it.change.as_ref());
        let best = reviewed.next().or(waived).or(record.changes.first());
        return best.cloned().unwrap_or_default();
    };
    let same = reviewed.find(|it| {
        (it.diff, &it.parents, &it.entries)
            == (
                delta.change.diff,
                &delta.change.parents,
                &delta.change.entries,
            )
    });
    same.unwrap_or(&delta.change).clone()
}

/// Whether `review`, which is of the commit's diff, is a review of this very commit.
pub fn is_review_of(review: &Review, record: &Commit, object: Option<&CommitObject>) -> bool {
    if review.purpose == Purpose::Check {
        return false;
    } else if (record.landings.iter()).any(|landing| landing.review == Some(review.id)) {
        return true;
    }
    if review.purpose == Purpose::Gate {
        // An agent's hook can pass a commit where no git hook runs to see it land.
        let was_allowed = (review.decisions.last()).is_some_and(|last| last.refusal.is_none());
        return was_allowed
            && record.landings.is_empty()
            && review.commit.is_none()
            && object.is_some_and(|commit| {
                review.record.started.change.parents == commit.parents
                    && is_message_as_reviewed(review, commit)
            });
    }
    !matches!(
        review.outcome,
        Some(Outcome::Unreviewed | Outcome::Interrupted)
    ) && (review.commit.as_ref() == Some(&record.id)
        || object.is_some_and(|commit| is_external_review_of(review, commit)))
}

/// Whether a review of `commit`'s diff was recorded from elsewhere, while that diff was staged.
pub fn is_external_review_of(review: &Review, commit: &CommitObject) -> bool {
    let started = &review.record.started;
    review.purpose == Purpose::External
        && started.commit.is_none()
        && started.change.parents == commit.parents
}

pub fn is_message_as_reviewed(review: &Review, commit: &CommitObject) -> bool {
    let (record, digest) = (
        &review.record,
        Digest::of(Message::parse(&commit.message).reviewed),
    );
    record.started.message_digest == digest || record.allowed_message == Some(digest)
}
