//! Where reviews come at the push, a commit that was replaced is an earlier attempt at its replacement.

use docket_events::log::Draft;
use docket_events::{Coverage, Digest, Purpose, Status};
use docket_projections::{Mention, Review, Snapshot};

use super::decide::Assessment;
use crate::git::{CommitId, CommitObject, Repo};
use crate::review::decide::returning::{Earlier, carry_over};
use crate::review::earlier::traced;
use crate::review::tracer::Tracer;
use crate::review::{Finished, Message};
use crate::{Docket, Result};

/// How many other commits that grew from the same parent are looked at.
const UNDONE_MAX: u32 = 20;

/// The commits with open findings that `commit` took the place of, and that no ref still has.
pub fn replaced_by(
    repo: &Repo,
    snapshot: &Snapshot,
    commit: &CommitObject,
    assessment: &Assessment,
) -> Result<Vec<CommitId>> {
    let mut ids = Vec::from_iter(
        assessment
            .lineage(|_| true)
            .iter()
            .map(|(it, _)| it.record.id.clone()),
    );
    // After a reset, git names no source. It may have undone several commits in a row.
    let (mut parents, mut room) = (Vec::from_iter(commit.parents.first().cloned()), UNDONE_MAX);
    while let Some(parent) = parents.pop()
        && room > 0
    {
        for undone in snapshot.links_mentioning(Mention::parent(&parent), room)? {
            if undone.commit == *commit.id {
                continue;
            }
            room = room.saturating_sub(1);
            parents.push(CommitId::new(&undone.commit));
            let mut own = docket_projections::CommitLink::path_keys(&assessment.change);
            if own.any(|key| undone.path_keys.contains(&key)) {
                ids.push(undone.commit);
            }
        }
    }
    let mut found = Vec::new();
    for id in ids.into_iter().map(CommitId::new) {
        let is_flagged = reviews_of(snapshot, &id)?
            .iter()
            .flat_map(|it| &it.findings)
            .any(|it| it.status == Status::Open);
        if is_flagged && id != commit.id && !found.contains(&id) && !repo.is_in_use(&id) {
            found.push(id);
        }
    }
    Ok(found)
}

/// Whether a review could settle a finding of a commit that is covered already.
///
/// Another try at the very same change and message would only roll the dice again.
pub fn may_settle(commit: &CommitObject, assessment: &Assessment) -> bool {
    let message = Digest::of(Message::parse(&commit.message).reviewed);
    let is_reworded = |review: &Review| {
        let (started, mut findings) = (&review.record.started, review.findings.iter());
        let is_about_message = |id| started.about_message.contains(&id);
        started.message_digest != message
            && findings
                .any(|it| it.status == Status::Open && it.question.is_some_and(is_about_message))
    };
    let lineage = assessment.lineage(|_| true);
    let mut sources = lineage.iter().map(|(it, _)| it);
    assessment.coverage != Coverage::Reviewed
        && sources.any(|it| it.same_as.len() > 1 || it.reviews.iter().any(is_reworded))
}

/// What `later`, a review of `commit`, shows about the findings of the commits that it `replaced`.
pub fn settle_replaced(
    docket: &Docket,
    snapshot: &Snapshot,
    replaced: &[CommitId],
    commit: &CommitObject,
    later: &mut Finished,
) -> Result<Vec<Draft>> {
    if replaced.is_empty() {
        return Ok(Vec::new());
    }
    let (repo, origin, mut earlier) = (docket.repo()?, docket.store.origin()?, Vec::new());
    for id in replaced {
        let Some(old) = repo.objects.recorded_commit(id)? else {
            continue;
        };
        let mut tracer = Tracer::new(
            repo,
            repo.differences(&[(&old.tree, &commit.tree)])?.concat(),
        );
        let own = reviews_of(snapshot, id)?
            .into_iter()
            .filter(|it| Some(it.origin()) == origin);
        for review in own.filter_map(Finished::of) {
            let mut paths = review
                .started
                .change
                .paths()
                .chain(later.started.change.paths());
            let has_same_files = !paths.any(|path| tracer.changes(path));
            drop(paths);
            earlier.push(Earlier {
                has_same_files,
                ..traced(review, &mut tracer, false)?
            });
        }
    }
    Ok(carry_over(&earlier, later))
}

fn reviews_of(snapshot: &Snapshot, commit: &CommitId) -> Result<Vec<Review>> {
    let mut reviews = snapshot.reviews_mentioning(Mention::commit(commit))?;
    reviews.retain(|it| it.purpose == Purpose::Landed && it.commit.as_deref() == Some(commit));
    Ok(reviews)
}
