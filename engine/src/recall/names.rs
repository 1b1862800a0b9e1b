//! The names that a file had before it was renamed.

use docket_projections::Snapshot;

use crate::git::BlobId;
use crate::{Docket, Result};

const NAMES_MAX: usize = 100;

/// `paths`, and the earlier names of those that first appear on record as a renamed file.
pub fn with_earlier_names(
    docket: &Docket,
    snapshot: &Snapshot,
    paths: &[String],
) -> Result<Vec<String>> {
    let (mut names, mut next) = (paths.to_vec(), 0);
    while let Some(repo) = docket.repo_if_any()
        && let Some(name) = names.get(next).filter(|_| next < NAMES_MAX)
    {
        next += 1;
        let entries = snapshot.first_change_of(name)?.unwrap_or_default().entries;
        if !entries
            .iter()
            .any(|it| it.path == *name && BlobId::new(&it.old_id).is_absent())
        {
            continue;
        }
        let mut renames = repo.renames(&entries)?.into_iter();
        let earlier = renames
            .find(|(_, to)| to.path == *name)
            .map(|(from, _)| from.path.clone());
        names.extend(earlier.filter(|it| !names.contains(it)));
    }
    Ok(names)
}
