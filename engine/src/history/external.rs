//! Records a review that was made elsewhere.

use docket_events::Digest;
use docket_projections::{Mention, Review, Snapshot};

use super::ExternalReview;
use crate::audit::witness;
use crate::git::{CommitId, CommitObject, Delta, NextCommit, Repo};
use crate::review::run::recorded;
use crate::review::{Message, NewReview, Subject, subject};
use crate::{Docket, Error, Result};

impl Docket {
    /// Records a review and its findings. If its reference is on record, returns that review.
    pub fn record_review(&self, review: &ExternalReview) -> Result<Review> {
        let repo = self.repo()?;
        let subject = match &review.revision {
            Some(revision) => {
                let commit = repo.objects.require_commit(revision)?;
                commit_subject(repo, &commit, &repo.delta(&commit)?)?
            }
            None => staged_subject(repo, review)?,
        };
        let NewReview { review, events } = review.events(subject)?;
        let id = self.write(|snapshot| {
            let Some(held) = by_reference(snapshot, review.started.reference)? else {
                return Ok((events.clone(), review.id));
            };
            if (held.key, held.outcome) != (review.started.key, Some(review.concluded.outcome)) {
                self.warn("that reference already names a different review, which stands");
            }
            Ok((Vec::new(), held.id))
        })?;
        witness(self, review.started.change.parent().map(CommitId::new));
        self.read(|snapshot| recorded(snapshot, id))
    }
}

pub fn commit_subject(repo: &Repo, commit: &CommitObject, delta: &Delta) -> Result<Subject> {
    let mut subject = subject::of_commit(repo, commit, delta)?;
    subject.change = repo.measure(delta)?;
    Ok(subject)
}

fn staged_subject(repo: &Repo, review: &ExternalReview) -> Result<Subject> {
    let delta = repo.staged_delta(NextCommit::amending_if(review.is_amend))?;
    if delta.change.entries.is_empty() && review.message.is_none() {
        return Err(Error::input("nothing is staged")
            .with_hint("stage the change that was reviewed, or name its commit"));
    }
    let message = Message::parse(review.message.as_deref().unwrap_or_default());
    let mut subject = subject::of_staged(repo, &delta, message)?;
    subject.change = repo.measure(&delta)?;
    Ok(subject)
}

pub fn by_reference(snapshot: &Snapshot, reference: Option<Digest>) -> Result<Option<Review>> {
    let Some(digest) = reference else {
        return Ok(None);
    };
    let reviews = snapshot.reviews_mentioning(Mention::reference(&digest))?;
    Ok(reviews
        .into_iter()
        .find(|review| review.record.started.reference == reference))
}
