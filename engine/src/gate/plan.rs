//! Reviews a plan before the work begins. It pauses once, and a person decides.

use docket_events::Outcome;
use docket_projections::Review;

use super::decide::{Obtained, Sight};
use super::obtain::{Requester, obtain, record};
use crate::review::plan;
use crate::review::run::{Run, recorded};
use crate::{Docket, Result};

#[derive(Debug)]
pub struct PlanReviewed {
    pub review: Review,
    /// Whether there is something to read that has not been shown before.
    pub is_paused: bool,
}

pub fn review_plan(docket: &Docket, text: &str, requester: &Requester) -> Result<PlanReviewed> {
    let (text, reviewer) = (plan::tidy(text)?, &requester.reviewer(docket)?);
    let repo = docket.repo()?;
    let author = repo.git.email_of("GIT_AUTHOR_IDENT");
    let asked = plan::start(&text, author, repo.worktree(), reviewer);
    let make = |asked, lock: &_| Run { docket, reviewer }.plan(asked, lock);
    let (obtained, lock) = obtain(docket, requester, asked, make)?;
    let (id, outcome) = (obtained.review().id, obtained.review().concluded.outcome);
    let review = match obtained {
        Obtained::Reused(..) => docket.read(|snapshot| recorded(snapshot, id))?,
        Obtained::New(_) => record(docket, &obtained, &lock)
            .inspect(|_| tracing::info!(%outcome, review = %id, "plan_review.done"))?,
    };
    let is_paused = outcome != Outcome::Clean && obtained.sight() == Sight::First;
    Ok(PlanReviewed { review, is_paused })
}
