//! What a review or a check from elsewhere is recorded on, and whether it is on record already.

use docket_events::Digest;
use docket_projections::{Mention, Review, Snapshot};

use crate::Result;
use crate::git::{CommitObject, Delta, Repo};
use crate::review::{Subject, subject};

pub fn commit_subject(repo: &Repo, commit: &CommitObject, delta: &Delta) -> Result<Subject> {
    let mut subject = subject::of_commit(repo, commit, delta)?;
    subject.change = repo.measure(delta)?;
    Ok(subject)
}

/// A review has its reference to itself. The checks from one report share theirs.
pub fn by_reference(snapshot: &Snapshot, reference: Option<Digest>) -> Result<Vec<Review>> {
    let Some(digest) = reference else {
        return Ok(Vec::new());
    };
    let mut reviews = snapshot.reviews_mentioning(Mention::reference(&digest))?;
    reviews.retain(|review| review.record.started.reference == reference);
    Ok(reviews)
}
