//! Records reviews that were made elsewhere.

use chrono::{DateTime, Utc};
use docket_events::{Digest, Purpose, ReviewStarted, ReviewerKind};
use docket_projections::{Mention, Review, Snapshot};

use crate::gate::attempt::recorded;
use crate::git::{CommitObject, Delta, Repo};
use crate::review::message::Message;
use crate::review::reviewer::command::STDOUT_BYTES_MAX;
use crate::review::run::{Finished, Session};
use crate::review::subject::Subject;
use crate::{Docket, Error, Result};

const NAME_BYTES_MAX: usize = 1000;

/// A review that was made elsewhere. It counts in statistics and coverage, and never satisfies the gate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExternalReview {
    /// The commit that was reviewed; none for the staged change.
    pub revision: Option<String>,
    /// The reviewer's name.
    pub reviewer: String,
    /// The review, as text or as JSON answers.
    pub text: String,
    /// Your own id for it. A review whose reference is already on record is not stored again.
    pub reference: Option<String>,
    /// When it was made, if not just now.
    pub at: Option<DateTime<Utc>>,
    /// For the staged change: the message that the reviewer saw.
    pub message: Option<String>,
    /// For the staged change: whether it will amend `HEAD`.
    pub is_amend: bool,
}

impl ExternalReview {
    /// A review of the commit that `revision` names.
    pub fn of_commit(revision: &str, reviewer: &str, text: &str) -> Self {
        Self {
            revision: Some(revision.to_owned()),
            ..Self::of_staged(reviewer, text)
        }
    }

    /// A review of what is staged now.
    pub fn of_staged(reviewer: &str, text: &str) -> Self {
        let (reviewer, text) = (reviewer.to_owned(), text.to_owned());
        Self {
            revision: None,
            reviewer,
            text,
            reference: None,
            at: None,
            message: None,
            is_amend: false,
        }
    }

    /// The events that record this review of a change. `started` is that change's [`request`].
    pub(super) fn finish(&self, mut started: ReviewStarted) -> Result<Finished> {
        let reviewer = checked_name("the reviewer's name", &self.reviewer)?;
        if self.text.len() > STDOUT_BYTES_MAX {
            return Err(Error::input(format!(
                "the review is over the limit of {} MiB",
                STDOUT_BYTES_MAX >> 20
            )));
        }
        (started.reviewer_digest, started.text.reviewer) =
            (Digest::of(reviewer), reviewer.to_owned());
        started.reference = reference_digest(self.reference.as_deref())?;
        started.text.reference.clone_from(&self.reference);
        let mut session = Session::new(started);
        session.concluded.text.parts.push(self.text.clone());
        let mut finished = session.finish_untimed();
        finished
            .drafts
            .iter_mut()
            .for_each(|draft| draft.at = self.at);
        Ok(finished)
    }
}

impl Docket {
    /// Records a review and its findings. If its reference is on record, returns that review.
    pub fn record_review(&self, review: &ExternalReview) -> Result<Review> {
        let repo = self.repo()?;
        let started = match &review.revision {
            Some(revision) => {
                let commit = repo.objects.require_commit(revision)?;
                request_for_commit(repo, &commit, repo.delta(&commit)?)?
            }
            None => request_for_staged(repo, review)?,
        };
        let finished = review.finish(started)?;
        let id = self.store.write(self.actor()?, |snapshot| {
            let Some(held) = by_reference(snapshot, finished.started.reference)? else {
                return Ok((finished.drafts.clone(), finished.id));
            };
            if (held.key, held.outcome) != (finished.started.key, Some(finished.concluded.outcome))
            {
                self.store
                    .progress
                    .warn("that reference already names a different review, which stands");
            }
            Ok((Vec::new(), held.id))
        })?;
        self.read(|snapshot| recorded(snapshot, id))
    }
}

pub(super) fn request_for_commit(
    repo: &Repo,
    commit: &CommitObject,
    delta: Delta,
) -> Result<ReviewStarted> {
    request(repo, &Subject::landed(repo, commit, delta)?)
}

pub(super) fn request_for_staged(repo: &Repo, review: &ExternalReview) -> Result<ReviewStarted> {
    let delta = repo.staged_delta(repo.next_parents(review.is_amend)?)?;
    if delta.change.entries.is_empty() && review.message.is_none() {
        return Err(Error::input("nothing is staged")
            .with_hint("stage the change that was reviewed, or name its commit"));
    }
    let message = Message::parse(review.message.as_deref().unwrap_or_default());
    let subject = Subject::staged(repo, delta, message, repo.git.email_of("GIT_AUTHOR_IDENT"))?;
    request(repo, &subject.map_err(|obstacle| obstacle.error)?)
}

/// The start of an external review, but for who made it.
pub(super) fn request(repo: &Repo, subject: &Subject) -> Result<ReviewStarted> {
    let mut started = subject.request(repo, Purpose::External, ReviewerKind::External, "");
    started.change = repo.measure(&subject.delta)?;
    Ok(started)
}

/// What a caller's reference is known by.
pub fn reference_digest(reference: Option<&str>) -> Result<Option<Digest>> {
    reference
        .map(|reference| checked_name("the reference", reference).map(Digest::of))
        .transpose()
}

pub(super) fn by_reference(
    snapshot: &Snapshot,
    reference: Option<Digest>,
) -> Result<Option<Review>> {
    let Some(digest) = reference else {
        return Ok(None);
    };
    let reviews = snapshot.reviews_mentioning(Mention::reference(&digest))?;
    Ok(reviews
        .into_iter()
        .find(|review| review.record.started.reference == reference))
}

pub(super) fn checked_name<'a>(what: &str, name: &'a str) -> Result<&'a str> {
    let name = name.trim();
    if name.is_empty() || name.len() > NAME_BYTES_MAX || name.contains(['\0', '\n']) {
        return Err(Error::input(format!(
            "{what} must be one line of 1 to {NAME_BYTES_MAX} bytes"
        )));
    }
    Ok(name)
}
