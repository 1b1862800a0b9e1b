//! The reason calls made on the way to a commit whose landing no hook saw.

use chrono::TimeDelta;
use docket_projections::{Call, Snapshot};

use super::decide::verdict::Evidence;
use crate::Result;
use crate::git::CommitObject;

/// The calls made while the commit's parent was checked out, up to the time of the commit.
///
/// A gate review of the commit tells which worktree it came from. Without one, the calls are
/// those of its author.
pub(crate) fn calls_before_unseen(
    snapshot: &Snapshot,
    commit: &CommitObject,
    evidence: &Evidence,
) -> Result<Vec<Call>> {
    let gated = evidence
        .reviews
        .iter()
        .find(|review| evidence.unseen_landings.contains(&review.id));
    let mut calls = snapshot.calls_on(commit.parents.first().map(String::as_str))?;
    // Git keeps whole seconds.
    calls.retain(|call| call.at - commit.committed_at < TimeDelta::seconds(1));
    calls.retain(|call| match gated {
        Some(review) => {
            (call.order.1, &call.worktree)
                == (review.record.order.1, &review.record.started.worktree)
        }
        None => call.actor.eq_ignore_ascii_case(&commit.author),
    });
    Ok(calls)
}
