//! Finds the review that stands for a change, or has one made.

use docket_events::{Outcome, Purpose, ReviewStarted};
use docket_projections::Review;

use super::attempt::Proposal;
use super::decide::responses::binding_review;
use crate::progress::Task;
use crate::review::reviewer::Reviewer;
use crate::review::run::Finished;
use crate::review::subject::{Obstacle, Subject};
use crate::store::KeyLock;
use crate::{Docket, Result};

/// The review that an attempt rests on, with its key still held.
pub struct Reviewed {
    pub review: Finished,
    pub is_retry: bool,
    pub held: KeyLock,
}

pub fn obtain_review(docket: &Docket, proposal: Proposal) -> Result<Result<Reviewed, Obstacle>> {
    let repo = docket.repo()?;
    let reviewer = Reviewer::configured(repo.config()?, proposal.reviewer.as_deref())?;
    let subject = match Subject::staged(repo, proposal.delta, proposal.message, proposal.author)? {
        Ok(subject) => subject,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let mut request = subject.request(repo, Purpose::Gate, reviewer.kind, &reviewer.name);
    request.agent_run = proposal.agent_run;

    // Only a review that had ended before this attempt began can have been read by its author.
    let free = docket.store.try_lock_key(&request.key)?;
    let seen = standing_review(docket, &request)?;
    let (held, standing) = match free {
        Some(held) => (held, seen.clone()),
        None => {
            let _task = Task::begin(
                &*docket.store.progress,
                "waiting for the same review in another process",
                None,
            );
            (
                docket.store.lock_key(&request.key)?,
                standing_review(docket, &request)?,
            )
        }
    };
    let is_retry = standing
        .as_ref()
        .is_some_and(|standing| seen.is_some_and(|seen| seen.id == standing.id));
    // The retry that an agent's door let through a moment ago has had its one more try.
    let has_passed_door = |review: &Review| {
        docket
            .ticket
            .get()
            .is_some_and(|ticket| ticket.review == Some(review.id))
            && review
                .decisions
                .last()
                .is_some_and(|decision| decision.refusal.is_none())
    };
    match standing {
        Some(failed)
            if is_retry
                && failed.outcome == Some(Outcome::Unreviewed)
                && !has_passed_door(&failed) =>
        {
            request.retry_of = Some(failed.id)
        }
        Some(review) => {
            return Ok(Ok(Reviewed {
                review: as_finished(review),
                is_retry,
                held,
            }));
        }
        None => {}
    }
    let review = subject.review(docket, &reviewer, request, &held)?;
    let is_retry = is_retry && review.concluded.outcome == Outcome::Unreviewed;
    Ok(Ok(Reviewed {
        review,
        is_retry,
        held,
    }))
}

fn standing_review(docket: &Docket, request: &ReviewStarted) -> Result<Option<Review>> {
    let mut reviews = docket.read(|snapshot| Ok(snapshot.reviews_of_diff(&request.change)?))?;
    let origin = docket.store.origin()?;
    reviews.retain(|review| Some(review.origin()) == origin);
    Ok(binding_review(request, reviews))
}

fn as_finished(review: Review) -> Finished {
    Finished {
        id: review.id,
        findings: review
            .findings
            .iter()
            .map(|finding| (finding.id, finding.question))
            .collect(),
        started: review.record.started,
        concluded: review.record.concluded.unwrap_or_default(),
        drafts: Vec::new(),
    }
}
