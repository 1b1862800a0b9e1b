//! The retry rule: when an earlier review stands, and when the reviewer is asked again.

use docket_events::{Answer, Outcome, Purpose, ReviewStarted};
use docket_projections::Review;
use uuid::Uuid;

use crate::review::decide::settle::differ_in_trailers;
use crate::review::{Finished, NewReview};

/// Whether the author has had the chance to read a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    First,
    Again,
}

/// The review that an attempt rests on.
#[derive(Debug)]
pub enum Obtained {
    Reused(Box<Finished>, Sight),
    New(Box<NewReview>),
}

#[derive(Debug)]
pub enum Next {
    Reuse(Box<Finished>, Sight),
    Review { retry_of: Option<Uuid> },
}

impl Obtained {
    pub fn review(&self) -> &Finished {
        match self {
            Self::Reused(review, _) => review,
            Self::New(new) => &new.review,
        }
    }

    pub fn sight(&self) -> Sight {
        let review = self.review();
        match (self, review.started.retry_of, review.concluded.outcome) {
            (Self::Reused(_, sight), ..) => *sight,
            // A reviewer that fails once more has shown nothing new.
            (Self::New(_), Some(_), Outcome::Unreviewed) => Sight::Again,
            _ => Sight::First,
        }
    }
}

/// The review that stands for `asked`, among this store's `own` reviews of its diff, oldest first.
///
/// A flagged commit stays flagged, so that changing the reviewer cannot shake off a finding.
pub fn standing(asked: &ReviewStarted, own: Vec<Review>) -> Option<Review> {
    let binds = |review: &Review| {
        (review.purpose, review.outcome) == (Purpose::Gate, Some(Outcome::Flagged))
    };
    let is_alike = |review: &Review| {
        let held = &review.record.started;
        (held.reviewer_digest, held.questions_digest)
            == (asked.reviewer_digest, asked.questions_digest)
    };
    // A hook may add a fresh id to each retry. But a trailer may also be what the message lacked.
    let binds_despite_trailers = |review: &Review| {
        let held = &review.record.started;
        let has_failed = |id| review.answers.get(id) == Some(&Answer::Fail);
        binds(review)
            && !held.about_message.iter().any(has_failed)
            && differ_in_trailers(held, asked)
    };
    own.into_iter()
        .filter(|review| review.purpose == asked.purpose)
        .filter(|review| review.key == asked.key || binds_despite_trailers(review))
        .filter(|review| !matches!(review.outcome, None | Some(Outcome::Interrupted)))
        .filter(|review| binds(review) || is_alike(review))
        .max_by_key(|review| (binds(review), review.key == asked.key))
}

/// What an attempt does, given the review that stands now.
///
/// `seen` is the one that stood when the attempt began, which alone its author can have read.
/// `on_ticket` is the one under which an agent's hook let this very attempt through.
pub fn next(standing: Option<Review>, seen: Option<Uuid>, on_ticket: Option<Uuid>) -> Next {
    let last_decision = standing.as_ref().and_then(|it| it.decisions.last());
    let was_allowed = last_decision.is_some_and(|decision| decision.refusal.is_none());
    let Some(review) = standing.and_then(Finished::of) else {
        return Next::Review { retry_of: None };
    };
    let id = Some(review.id);
    // A failed reviewer gets one more try, which the agent's hook has already given it.
    let gets_another_try =
        review.concluded.outcome == Outcome::Unreviewed && !(was_allowed && on_ticket == id);
    match seen == id {
        true if gets_another_try => Next::Review { retry_of: id },
        true => Next::Reuse(review.into(), Sight::Again),
        false => Next::Reuse(review.into(), Sight::First),
    }
}
