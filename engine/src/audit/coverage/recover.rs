//! Remakes a blob that existed only in the middle of a pruned branch.
//!
//! After a forge's "rebase and merge", the second commit to touch a file was made on a version
//! that no surviving commit has. That version is the branch's starting point plus what the first
//! commit landed. Any guess here is safe, since the result must hash to the recorded id.

use docket_events::Change;
use docket_projections::Snapshot;

use crate::Result;
use crate::audit::decide::proof::remake;
use crate::git::Repo;

/// How many commits back either history is followed.
const ANCESTORS_MAX: usize = 250;

/// The id and bytes of the version of `path` that `run` was made on, if it can be remade.
pub fn base_blob(
    repo: &Repo,
    snapshot: &Snapshot,
    path: &str,
    run: &[Change],
    landed: &Change,
) -> Result<Option<(String, Vec<u8>)>> {
    let old_id = |change: &Change| {
        change
            .entries
            .iter()
            .find(|entry| entry.path == path)
            .map(|entry| entry.old_id.clone())
    };
    let (Some(wanted), Some(on_main)) = (
        run.iter().find_map(old_id),
        old_id(landed).and_then(|id| repo.objects.blob(&id)),
    ) else {
        return Ok(None);
    };
    // Where the branch started: the latest version along it that the repository still has.
    let (mut parent, mut start) = (
        run.first().and_then(|first| first.parents.first().cloned()),
        None,
    );
    for _ in 0..ANCESTORS_MAX {
        let Some(id) = parent.filter(|_| start.is_none()) else {
            break;
        };
        let change = snapshot.commit(&id)?.change.unwrap_or_default();
        start = old_id(&change).and_then(|id| repo.objects.blob(&id));
        parent = change.parents.into_iter().next();
    }
    let Some(start) = start else { return Ok(None) };

    // One of main's earlier versions is the one that the branch's first commits were put on.
    let (mut ancestor, mut last_tried) = (landed.parents.first().cloned(), None);
    for _ in 0..ANCESTORS_MAX {
        let Some(commit) = ancestor
            .map(|id| repo.objects.commit(&id))
            .transpose()?
            .flatten()
        else {
            break;
        };
        let version = repo.objects.blob(&format!("{}:{path}", commit.id));
        let untried = version.as_ref().filter(|_| version != last_tried);
        if let Some(bytes) = untried.and_then(|version| remake(&wanted, version, &start, &on_main))
        {
            return Ok(Some((wanted, bytes)));
        }
        (ancestor, last_tried) = (commit.parents.into_iter().next(), version);
    }
    Ok(None)
}
