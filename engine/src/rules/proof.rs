//! Proves that a commit is the same patch as others, from blob ids and three-way merges.
//!
//! A patch id would not do: it ignores indentation, and confuses a line added in two like places.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use docket_events::{Change, Digest, Entry, MergedFile};
use sha1::{Digest as _, Sha1};

use super::content::is_absent;

/// How many removed and added files are tried against each other as renames.
const RENAME_PAIRS_MAX: usize = 400;

/// Why two patches could not be shown to be the same.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unproven {
    #[error("{0} is changed in one and not in the other, as when it was renamed in between")]
    Paths(String),
    #[error("the change to {0} differs, or conflicts with what happened to it in between")]
    Content(String),
    #[error("the version of {0} that the change was made on is not in this repository")]
    BlobGone(String),
}

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Side {
    mode: String,
    id: String,
}

/// A file before and after.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Step {
    old: Side,
    new: Side,
}

impl From<&Entry> for Step {
    fn from(entry: &Entry) -> Self {
        Self {
            old: Side {
                mode: entry.old_mode.clone(),
                id: entry.old_id.clone(),
            },
            new: Side {
                mode: entry.new_mode.clone(),
                id: entry.new_id.clone(),
            },
        }
    }
}

/// Proves that `landed` is the same patch as `sources` applied in turn.
/// `load` gives a blob's bytes, if they can be had.
pub fn prove(
    sources: &[Change],
    landed: &Change,
    load: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Result<(), Unproven> {
    // A merge's own change is measured from the automatic merge, on both sides of the proof.
    let merges_as_patches = landed.parents.len() > 1;
    let mut net = Net {
        load,
        made: HashMap::new(),
        steps: BTreeMap::new(),
        merges_as_patches,
    };
    sources.iter().try_for_each(|source| net.apply(source))?;
    net.prove(landed)
}

/// What several changes come to: each path's first old and last new version.
struct Net<'a> {
    load: &'a dyn Fn(&str) -> Option<Vec<u8>>,
    /// Blobs that exist only as the result of a merge here.
    made: HashMap<String, Vec<u8>>,
    steps: BTreeMap<String, Step>,
    /// Whether merges count for their own change only, and not as catching up with another branch.
    merges_as_patches: bool,
}

impl Net<'_> {
    /// Adds the next change.
    fn apply(&mut self, change: &Change) -> Result<(), Unproven> {
        let both_sides = if self.merges_as_patches {
            &[][..]
        } else {
            &change.both_sides
        };
        both_sides.iter().try_for_each(|file| self.catch_up(file))?;
        let caught_up: BTreeSet<&String> =
            both_sides.iter().map(|file| &file.merged.path).collect();
        for entry in change
            .entries
            .iter()
            .filter(|entry| !caught_up.contains(&entry.path))
        {
            let mut step = Step::from(entry);
            if let Some(earlier) = self.steps.remove(&entry.path) {
                step = Step {
                    new: self.merge(&entry.path, &step.old, &earlier.new, &step.new)?,
                    old: earlier.old,
                };
            }
            if step.old != step.new {
                self.steps.insert(entry.path.clone(), step);
            }
        }
        Ok(())
    }

    /// After a merge, a file's change is measured from the other branch's version.
    fn catch_up(&mut self, file: &MergedFile) -> Result<(), Unproven> {
        let path = &file.merged.path;
        // Unless the changes so far are all of our side, the merge holds lines that they do not.
        if self.steps.remove(path) != Some(Step::from(&file.ours)) {
            return Err(Unproven::Content(path.clone()));
        }
        let step = Step::from(&file.merged);
        if step.old != step.new {
            self.steps.insert(path.clone(), step);
        }
        Ok(())
    }

    /// Succeeds if applying the changes so far to `landed`'s parent gives exactly `landed`.
    fn prove(mut self, landed: &Change) -> Result<(), Unproven> {
        let mut steps = std::mem::take(&mut self.steps);
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for entry in &landed.entries {
            let ours = steps
                .remove(&entry.path)
                .ok_or_else(|| Unproven::Paths(entry.path.clone()))?;
            let theirs = Step::from(entry);
            if ours == theirs {
                continue;
            } else if is_absent(&ours.new.id) && is_absent(&theirs.new.id) {
                removed.push((&entry.path, ours.old, theirs.old));
            } else if is_absent(&ours.old.id) && is_absent(&theirs.old.id) {
                added.push((&entry.path, ours.new, theirs.new));
            } else {
                self.same_edit(&entry.path, &ours, &theirs)?;
            }
        }
        if let Some(path) = steps.into_keys().next() {
            return Err(Unproven::Paths(path));
        }
        // What is left can only be files that the change renames, and that were edited meanwhile.
        let is_tractable = removed.len() * added.len() <= RENAME_PAIRS_MAX;
        for (path, our_new, their_new) in added {
            let source =
                removed
                    .iter()
                    .filter(|_| is_tractable)
                    .position(|(_, our_old, their_old)| {
                        let ours = Step {
                            old: our_old.clone(),
                            new: our_new.clone(),
                        };
                        self.same_edit(
                            path,
                            &ours,
                            &Step {
                                old: their_old.clone(),
                                new: their_new.clone(),
                            },
                        )
                        .is_ok()
                    });
            removed.swap_remove(source.ok_or_else(|| Unproven::Content(path.clone()))?);
        }
        removed
            .first()
            .map_or(Ok(()), |(path, ..)| Err(Unproven::Content((*path).clone())))
    }

    fn same_edit(&mut self, path: &str, ours: &Step, landed: &Step) -> Result<(), Unproven> {
        let needs_merge = ours.old.id != landed.old.id && ours.old.id != ours.new.id;
        if needs_merge && self.bytes(&ours.new.id).is_none() {
            // The commits may be pruned. Merging the landed change back must then remake their blob.
            let remade = self.merge_blobs(path, &landed.old.id, &ours.old.id, &landed.new.id)?;
            if remade != ours.new.id {
                return Err(Unproven::Content(path.to_owned()));
            }
        }
        let forward = self.merge(path, &ours.old, &landed.old, &ours.new)?;
        if forward == landed.new {
            Ok(())
        } else {
            Err(Unproven::Content(path.to_owned()))
        }
    }

    fn merge(
        &mut self,
        path: &str,
        base: &Side,
        ours: &Side,
        theirs: &Side,
    ) -> Result<Side, Unproven> {
        let mode = trivial_merge(&base.mode, &ours.mode, &theirs.mode)
            .ok_or_else(|| Unproven::Content(path.to_owned()))?;
        Ok(Side {
            mode,
            id: self.merge_blobs(path, &base.id, &ours.id, &theirs.id)?,
        })
    }

    fn merge_blobs(
        &mut self,
        path: &str,
        base: &str,
        ours: &str,
        theirs: &str,
    ) -> Result<String, Unproven> {
        if let Some(id) = trivial_merge(base, ours, theirs) {
            return Ok(id);
        }
        let conflict = || Unproven::Content(path.to_owned());
        if [base, ours, theirs].into_iter().any(is_absent) {
            return Err(conflict());
        }
        let [Some(base_bytes), Some(ours), Some(theirs)] =
            [base, ours, theirs].map(|id| self.bytes(id))
        else {
            return Err(Unproven::BlobGone(path.to_owned()));
        };
        let merged = diffy::merge_bytes(&base_bytes, &ours, &theirs).map_err(|_| conflict())?;
        let id = blob_id(&merged, base.len());
        self.made.insert(id.clone(), merged);
        Ok(id)
    }

    fn bytes(&self, id: &str) -> Option<Vec<u8>> {
        self.made.get(id).cloned().or_else(|| (self.load)(id))
    }
}

/// The three-way merge of these versions, if it is the blob `wanted`.
pub fn remake(wanted: &str, base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let merged = diffy::merge_bytes(base, ours, theirs).ok()?;
    (blob_id(&merged, wanted.len()) == wanted).then_some(merged)
}

fn trivial_merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let merged = if ours == base {
        Some(theirs)
    } else {
        (theirs == base || theirs == ours).then_some(ours)
    };
    merged.map(str::to_owned)
}

/// The id that git gives these bytes, in a repository whose ids have `digits` digits.
pub fn blob_id(bytes: &[u8], digits: usize) -> String {
    let header = format!("blob {}\0", bytes.len());
    match digits {
        40 => hex::encode(
            Sha1::new()
                .chain_update(header)
                .chain_update(bytes)
                .finalize(),
        ),
        _ => Digest::of_parts([header.as_bytes(), bytes]).to_string(),
    }
}

#[cfg(test)]
#[path = "proof_tests.rs"]
mod tests;
