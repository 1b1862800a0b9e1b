//! Records the commits that a forge added to a branch, while they are still there to be read.
//!
//! "Update branch" makes a merge, or rebased copies, that no hook sees. Once the branch is squashed
//! and deleted, only the record can join the commits before the update to those after it.

use docket_events::log::Draft;
use docket_projections::Snapshot;

use super::Assessor;
use super::decide::{self, Lines};
use crate::git::{CommitId, Repo};
use crate::{Docket, Result};

/// How far down a branch is looked at.
const BRANCH_COMMITS_MAX: usize = 250;

/// Records each of `tips` and of their ancestors that is neither on record nor on the trunk.
///
/// A failure is only a warning, since the caller's own events stand without these.
pub fn witness(docket: &Docket, tips: impl IntoIterator<Item = CommitId>) {
    let tips = Vec::from_iter(tips);
    let Some(repo) = docket.repo_if_any().filter(|_| !tips.is_empty()) else {
        return;
    };
    let events = docket.read(|snapshot| sightings(repo, snapshot, &tips));
    if let Err(error) = events.and_then(|events| docket.append(events)) {
        docket.warn(&format!("the branch's earlier commits could not be recorded, so its squash may need a new review: {error}"));
    }
}

fn sightings(repo: &Repo, snapshot: &Snapshot, tips: &[CommitId]) -> Result<Vec<Draft>> {
    let is_unrecorded = |id: &CommitId| Result::<_>::Ok(snapshot.commit(id)?.changes.is_empty());
    let (mut gaps, mut commits) = (Vec::new(), Vec::new());
    for tip in tips {
        gaps.extend(is_unrecorded(tip)?.then(|| tip.clone()));
    }
    if gaps.is_empty() {
        return Ok(Vec::new());
    }
    for commit in repo.off_trunk(&gaps, BRANCH_COMMITS_MAX)? {
        let is_wanted = is_unrecorded(&commit.id)? && !repo.is_cut_off(&commit);
        commits.extend(is_wanted.then_some(commit));
    }
    let lines = Lines::of(&commits);
    let mut assessor = Assessor::new(snapshot, Some(repo), &lines)?.measuring();
    assessor.each(&commits, |_, commit| Ok(decide::sighting(&commit)))
}
