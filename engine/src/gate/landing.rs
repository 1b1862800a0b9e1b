//! The hooks that run once a commit exists: tie it to its review, by content.

use docket_events::log::Draft;
use docket_events::{CommitLanded, Coverage, Digest, Purpose, Rewrite, make};
use docket_projections::{Review, Snapshot};
use uuid::Uuid;

use super::commit_msg::{Pending, made_from};
use super::decide::attempt::earlier_attempts;
use crate::audit::rewrites;
use crate::git::{CommitObject, Delta, Rebase};
use crate::review::message::Message;
use crate::store::Follow;
use crate::text::mask::mask;
use crate::{Docket, Result};

/// `post-merge`, which also runs after a fast-forward and a squash. Those make no commit.
pub fn post_merge(docket: &Docket) -> Result<()> {
    match docket.repo()?.state_file("MERGE_HEAD") {
        Some(_) => post_commit(docket),
        None => Ok(()),
    }
}

/// Records that `HEAD` has landed.
pub fn post_commit(docket: &Docket) -> Result<()> {
    let repo = docket.repo()?;
    repo.expect_config()?;
    let pending = Pending::take(repo);
    if let Some(ticket) = pending.as_ref().and_then(|pending| pending.ticket.clone()) {
        docket.ticket.get_or_init(|| ticket);
    }
    let commit = repo.objects.require_commit("HEAD")?;
    if let Some(rebase) = Rebase::under_way(repo) {
        rebase.note(&commit.id);
    }
    let claim = pending
        .as_ref()
        .map_or_else(|| made_from(repo), |pending| pending.made_from.clone());
    let allowed = pending.map(|pending| (pending.review, pending.diff));
    record_landing(docket, &commit, allowed, claim)
}

/// `allowed` is the review and the diff that the gate let through; `claim` is what git made it from.
pub(crate) fn record_landing(
    docket: &Docket,
    commit: &CommitObject,
    allowed: Option<(Uuid, Digest)>,
    claim: Option<(Rewrite, Vec<String>)>,
) -> Result<()> {
    let repo = docket.repo()?;
    let link = match claim {
        Some((via, sources)) => rewrites::check(repo, commit, via, &sources)?,
        None => None,
    };
    let (writer, (delta, actor)) = docket
        .store
        .lock_beside(|| Ok((repo.delta(commit)?, docket.actor()?)))?;
    let is_as_reviewed = allowed.is_none_or(|(_, diff)| diff == delta.change.diff);
    docket
        .store
        .write_through(writer, Follow::Now, actor, |snapshot| {
            let passed = allowed
                .filter(|_| is_as_reviewed)
                .map(|(review, _)| snapshot.review(review));
            let landed = landing(
                docket,
                snapshot,
                commit,
                &delta,
                passed.transpose()?.flatten(),
            )?;
            Ok((
                [Draft::new(landed)]
                    .into_iter()
                    .chain(link.clone().map(Draft::new)),
                (),
            ))
        })?;
    if !is_as_reviewed {
        let warning = "what landed is not what was reviewed, so it is recorded as ungated; run `docket review HEAD`";
        docket.store.progress.warn(warning);
    }
    Ok(())
}

fn landing(
    docket: &Docket,
    snapshot: &Snapshot,
    commit: &CommitObject,
    delta: &Delta,
    passed: Option<Review>,
) -> Result<CommitLanded> {
    let repo = docket.repo()?;
    let mut landed = make!(CommitLanded {
        commit: commit.id.clone(),
        author: commit.author.clone(),
        worktree: repo.worktree(),
        // Masking first keeps a credential from being cut into something unrecognisable.
        text.subject: mask(commit.subject()).chars().take(500).collect(),
    });
    let reviewed = passed.as_ref().map(|review| &review.record.started);
    landed.change = match reviewed.filter(|started| started.change.parents == commit.parents) {
        Some(started) => started.change.clone(),
        None => repo.measure(delta)?,
    };
    landed.review = passed.as_ref().map(|review| review.id);
    landed.message_changed = reviewed.is_some_and(|started| {
        started.message_digest != Digest::of(Message::parse(&commit.message).reviewed)
    });
    landed.coverage = match passed {
        Some(_) => Coverage::Reviewed,
        None if delta.is_plain_merge() => Coverage::Merge,
        None => Coverage::Ungated,
    };
    for attempt in earlier_attempts(docket, snapshot, &delta.change)? {
        if landed.review.is_none() && attempt.record.started.change.diff == delta.change.diff {
            // Its findings have landed unanswered, and no later attempt may settle them.
            landed.same_diff.push(attempt.id);
        } else if landed.review != Some(attempt.id) && attempt.attempt_of.is_none() {
            landed.attempts.push(attempt.id);
        }
    }
    let others = snapshot.reviews_of_diff(&delta.change)?;
    let staged_elsewhere = others
        .iter()
        .filter(|review| review.commit.is_none() && is_external_review_of(review, commit));
    landed
        .same_diff
        .extend(staged_elsewhere.map(|review| review.id));
    Ok(landed)
}

/// Whether a review of `commit`'s diff was recorded from elsewhere, while that diff was staged.
pub fn is_external_review_of(review: &Review, commit: &CommitObject) -> bool {
    let started = &review.record.started;
    review.purpose == Purpose::External
        && started.commit.is_none()
        && started.change.parents == commit.parents
}
