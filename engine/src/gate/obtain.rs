//! Finds the review that stands for a change or a plan, or has one made.

use std::time::Instant;

use docket_events::{Change, ReviewStarted};
use docket_projections::{Mention, Review, Snapshot};

use super::Ticket;
use super::decide::{self, Next, Obtained, State, is_attempt};
use crate::review::earlier::traced;
use crate::review::run::{abandoned, recorded};
use crate::review::tracer::Tracer;
use crate::review::{Finished, NewReview, Reviewer};
use crate::store::KeyLock;
use crate::{Docket, Result};

/// Who asks for a review, and on what terms.
#[derive(Clone, Debug, Default)]
pub struct Requester<'a> {
    /// A reviewer to use in place of the configured one.
    pub reviewer: Option<&'a str>,
    /// When the reviewer must have answered, whatever its own time-out.
    pub deadline: Option<Instant>,
    /// The coding agent's own id for its run.
    pub agent_run: Option<String>,
    /// What the agent's hook said of this commit, a moment ago.
    pub ticket: Option<&'a Ticket>,
}

impl Requester<'_> {
    pub(super) fn reviewer(&self, docket: &Docket) -> Result<Reviewer> {
        let mut reviewer = Reviewer::configured(docket.repo()?.config()?, self.reviewer)?;
        reviewer.deadline = self.deadline;
        Ok(reviewer)
    }
}

/// The review for `asked`, which `make` makes if need be. Keep the lock until it is appended.
pub fn obtain(
    docket: &Docket,
    requester: &Requester,
    mut asked: ReviewStarted,
    make: impl FnOnce(ReviewStarted, &KeyLock) -> Result<NewReview>,
) -> Result<(Obtained, KeyLock)> {
    let standing = || Result::<_>::Ok(decide::standing(&asked, docket.own_reviews(&asked.change)?));
    let free = docket.store.try_lock_key(&asked.key)?;
    let at_first = standing()?;
    let seen = at_first.as_ref().map(|review| review.id);
    let (lock, standing) = match free {
        Some(lock) => (lock, at_first),
        None => {
            docket.warn("waiting for the same review in another process");
            (docket.store.lock_key(&asked.key)?, standing()?)
        }
    };
    let on_ticket = requester.ticket.and_then(|ticket| ticket.review);
    let obtained = match decide::next(standing, seen, on_ticket) {
        Next::Reuse(review, sight) => Obtained::Reused(review, sight),
        Next::Review { retry_of } => {
            (asked.retry_of, asked.agent_run) = (retry_of, requester.agent_run.clone());
            Obtained::New(make(asked, &lock)?.into())
        }
    };
    Ok((obtained, lock))
}

/// Reads what a decision about this review needs of the record.
pub fn state(
    docket: &Docket,
    snapshot: &Snapshot,
    obtained: &Obtained,
    lock: &KeyLock,
) -> Result<State> {
    let review = obtained.review();
    let mut state = State {
        abandoned: abandoned(docket, snapshot, lock)?,
        ..State::default()
    };
    state.abandoned.retain(|id| *id != review.id);
    if let Obtained::New(_) = obtained {
        let (repo, change) = (docket.repo()?, &review.started.change);
        for earlier in attempts(docket, snapshot, change)? {
            let has_landed = earlier.commit.is_some();
            if has_landed && earlier.commit.as_deref() != repo.head()?.as_deref() {
                continue;
            }
            let Some(review) = Finished::of(earlier) else {
                continue;
            };
            let mut tracer = Tracer::between_attempts(repo, &review.started.change, change);
            state.earlier.push(traced(review, &mut tracer, has_landed)?);
        }
    } else if !review.findings.is_empty() {
        state.findings = recorded(snapshot, review.id)?.findings;
    }
    Ok(state)
}

/// This worktree's tries at `change`, oldest first, with any that landed.
pub fn attempts(docket: &Docket, snapshot: &Snapshot, change: &Change) -> Result<Vec<Review>> {
    let (origin, worktree) = (docket.store.origin()?, docket.repo()?.worktree());
    let mut reviews = snapshot.reviews_mentioning(Mention::gate_parent(change.parent()))?;
    reviews
        .retain(|review| Some(review.origin()) == origin && is_attempt(review, &worktree, change));
    Ok(reviews)
}

/// Appends a review without deciding a commit, and returns it as the record then has it.
pub fn record(docket: &Docket, obtained: &Obtained, lock: &KeyLock) -> Result<Review> {
    docket.write(|snapshot| {
        let state = state(docket, snapshot, obtained, lock)?;
        Ok((decide::review(obtained, &state).0, ()))
    })?;
    docket.read(|snapshot| recorded(snapshot, obtained.review().id))
}
