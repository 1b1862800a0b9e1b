//! Where to look for the sources of a commit that no hook has linked to any.

use chrono::{DateTime, TimeDelta, Utc};
use docket_events::Coverage;

use super::Assessment;
use crate::git::CommitObject;

/// How far a search for commits with the same patch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// One commit with the whole change.
    Single,
    /// Runs around the last few commits to the same path before this time.
    JustBefore(DateTime<Utc>),
    /// Runs around many more, whenever they were recorded, since clocks can be wrong.
    Far,
    /// Runs that end at one of the last few commits, and pass over commits to other files.
    Folded(Option<DateTime<Utc>>),
    /// Whole branches around those few, which merge commits of their own.
    Merged(Option<DateTime<Utc>>),
}

/// The searches that could show more. Each is tried only if those before it settle nothing.
///
/// If it `falls_short` of a policy, its sources may have the review or the approval that it lacks.
pub fn reaches(
    commit: &Assessment,
    object: Option<&CommitObject>,
    falls_short: bool,
) -> Vec<Reach> {
    match commit.coverage {
        _ if falls_short => every_reach(commit, object),
        // A second opinion on a rebased copy must not shed the findings of the original.
        Coverage::Reviewed if !commit.is_gated() && commit.same_as.is_empty() => {
            vec![Reach::Single]
        }
        _ if commit.is_covered() => Vec::new(),
        _ => every_reach(commit, object),
    }
}

fn every_reach(commit: &Assessment, object: Option<&CommitObject>) -> Vec<Reach> {
    // Git's times are whole seconds, rounded down.
    let made_by = object.and_then(|it| it.committed_at.checked_add_signed(TimeDelta::seconds(1)));
    let landed_at = commit.record.landing().map(|landing| landing.at);
    let mut reaches = vec![Reach::Single];
    if let Some(time) = landed_at.or(made_by) {
        reaches.extend([
            Reach::JustBefore(time),
            Reach::Folded(Some(time)),
            Reach::Merged(Some(time)),
        ]);
    }
    // A commit that a hook saw land was made here, from what had just been committed.
    if landed_at.is_none() {
        reaches.extend([Reach::Far, Reach::Folded(None), Reach::Merged(None)]);
    }
    reaches
}
