//! Reviews the staged change ahead of time.

use docket_events::Purpose;
use docket_projections::Review;

use super::obtain::{Requester, obtain, record};
use crate::git::NextCommit;
use crate::review::claims::Claims;
use crate::review::run::{Run, warn_of_policy};
use crate::review::{Message, subject};
use crate::{Docket, Error, Result};

/// A request to review what is staged now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StagedReview {
    /// The message that the commit will have, which is part of what is reviewed.
    pub message: String,
    /// Whether the commit will amend `HEAD`.
    pub is_amend: bool,
    /// A reviewer to use in place of git's `docket.reviewer`.
    pub reviewer: Option<String>,
    /// How many parts of a large diff may be reviewed at once, in place of `docket.jobs`.
    pub jobs: Option<u32>,
}

impl StagedReview {
    /// For a new commit with this message, by the configured reviewer.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            is_amend: false,
            reviewer: None,
            jobs: None,
        }
    }
}

impl Docket {
    /// Reviews the staged change, as the first attempt to commit it. The gate reuses this review.
    ///
    /// `None` is a merge that adds nothing of its own, and so needs no review.
    pub fn review_staged(&self, request: &StagedReview) -> Result<Option<Review>> {
        let repo = self.repo()?;
        if request.message.trim().is_empty() {
            return Err(
                Error::input("the message is part of what is reviewed").with_hint(
                    "give the message that you will give to git (in a shell, with -m or -F)",
                ),
            );
        }
        let delta = repo.staged_delta(NextCommit::amending_if(request.is_amend))?;
        if delta.is_plain_merge() {
            return Ok(None);
        } else if delta.change.entries.is_empty() {
            self.warn("nothing is staged, so this reviews an empty commit");
        }
        let requester = Requester {
            reviewer: request.reviewer.as_deref(),
            ..Requester::default()
        };
        let mut reviewer = requester.reviewer(self)?;
        reviewer.jobs = request.jobs.unwrap_or(reviewer.jobs).max(1);
        let (docket, reviewer) = (self, &reviewer);
        let subject = subject::of_staged(repo, &delta, Message::parse(&request.message))?;
        let subject = Claims::of(self, &subject.message)?
            .put_to(subject)
            .map_err(|it| it.error)?;
        warn_of_policy(self, &subject, reviewer)?;
        let (file, asked) = (subject.file.clone(), subject.start(Purpose::Gate, reviewer));
        let make = |asked, lock: &_| Run { docket, reviewer }.change(asked, &delta, &file, lock);
        let (obtained, lock) = obtain(self, &requester, asked, make)?;
        record(self, &obtained, &lock).map(Some)
    }
}
