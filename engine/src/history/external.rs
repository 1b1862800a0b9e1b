//! Records a review that was made elsewhere.

use docket_projections::Review;

use super::ExternalReview;
use super::check::{Check, Placed, unreadable};
use super::subjects::{by_reference, commit_subject};
use crate::audit::witness;
use crate::git::{CommitId, CommitObject, Delta, NextCommit, Repo};
use crate::person::Person;
use crate::review::decide::Replies;
use crate::review::formats::{self, Report};
use crate::review::policy::InForce;
use crate::review::reports::read_replies;
use crate::review::run::recorded;
use crate::review::{Message, Subject, subject};
use crate::{Docket, Error, Result};

impl Docket {
    /// Records a review and its findings. If its reference is on record, returns that review.
    ///
    /// A linter's report is recorded as [`Docket::record_check`] does it, and one check is returned.
    pub fn record_review(&self, review: &ExternalReview) -> Result<Review> {
        let all = self
            .record_review_or_checks(review, || Ok(review.text.clone()))?
            .into_iter();
        let fullest = all.max_by_key(|review| review.findings.len());
        fullest.ok_or_else(|| Error::bug("a review was not recorded"))
    }

    /// `read` gives the text. It may wait for a reviewer, so what is reviewed is fixed before it runs.
    #[doc(hidden)]
    pub fn record_review_or_checks(
        &self,
        review: &ExternalReview,
        read: impl FnOnce() -> Result<String>,
    ) -> Result<Vec<Review>> {
        let repo = self.repo()?;
        let commit = review
            .revision
            .as_ref()
            .map(|name| repo.objects.require_commit(name));
        let commit = commit.transpose()?;
        let reviewed = match &commit {
            Some(commit) => (repo.delta(commit))
                .and_then(|delta| Ok((commit_subject(repo, commit, &delta)?, delta))),
            None => staged_subject(repo, review),
        };
        let review = &ExternalReview {
            text: read()?,
            ..review.clone()
        };
        if let Some((check, report)) = as_check(review, commit.as_ref())? {
            return Placed::new(self, &check, Vec::from_iter(commit), report)?.record(self, &check);
        }
        let (subject, delta) = reviewed?;
        require_recorder(self, &subject)?;
        let new = review.conclude(subject, replies(repo, &delta, review)?)?;
        let (events, review) = (review.events(new.clone()), &new.review);
        let id = self.write(|snapshot| {
            let Some(held) = by_reference(snapshot, review.started.reference)?
                .into_iter()
                .next()
            else {
                return Ok((events.clone(), review.id));
            };
            if (held.key, held.outcome) != (review.started.key, Some(review.concluded.outcome)) {
                self.warn("that reference already names a different review, which stands");
            }
            Ok((Vec::new(), held.id))
        })?;
        witness(self, review.started.change.parent().map(CommitId::new));
        self.read(|snapshot| Ok(vec![recorded(snapshot, id)?]))
    }
}

/// Under a policy, an agent may not hand in a review, since it could have written that itself.
pub fn require_recorder(docket: &Docket, subject: &Subject) -> Result<()> {
    match Person::of(docket.actor()?, "record a review under a policy") {
        Err(refusal) if subject.file.has_policy() || InForce::binds_head(docket.repo()?)? => {
            Err(refusal.with_hint("`docket review` has the reviewer make one"))
        }
        _ => Ok(()),
    }
}

/// The check that a review of `commit` really is, if its text is a linter's report.
pub fn as_check(
    review: &ExternalReview,
    commit: Option<&CommitObject>,
) -> Result<Option<(Check, Report)>> {
    let report = formats::read(&review.text, commit.map(|it| &*it.id)).transpose();
    let Some(report) = report
        .map_err(unreadable)?
        .filter(|it| it.format.is_check())
    else {
        return Ok(None);
    };
    let commit = commit.ok_or_else(|| {
        Error::input(format!(
            "this {} report is a check, which needs a commit",
            report.format
        ))
        .with_hint("commit the change, and run `docket record check HEAD FILE`")
    })?;
    let check = Check {
        reviewer: Some(review.reviewer.clone()).filter(|name| !name.is_empty()),
        reference: review.reference.clone(),
        at: review.at,
        ..Check::new(&*commit.id, "")
    };
    Ok(Some((check, report)))
}

pub fn replies(repo: &Repo, delta: &Delta, review: &ExternalReview) -> Result<Replies> {
    let mut replies = Replies {
        texts: vec![review.checked_text()?.to_owned()],
        ..Replies::default()
    };
    read_replies(repo, delta, &mut replies)?;
    Ok(replies)
}

fn staged_subject(repo: &Repo, review: &ExternalReview) -> Result<(Subject, Delta)> {
    let delta = repo.staged_delta(NextCommit::amending_if(review.is_amend))?;
    if delta.change.entries.is_empty() && review.message.is_none() {
        return Err(Error::input("nothing is staged")
            .with_hint("stage the change that was reviewed, or name its commit"));
    }
    let message = Message::parse(review.message.as_deref().unwrap_or_default());
    let mut subject = subject::of_staged(repo, &delta, message)?;
    subject.change = repo.measure(&delta)?;
    Ok((subject, delta))
}
