//! Proves that a commit is the same patch as others, from blob ids and three-way merges.
//!
//! A patch id would not do: it ignores indentation, and confuses a line added in two like places.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use docket_events::{Change, Digest, Entry, MergedFile};
use sha1::{Digest as _, Sha1};

use crate::git::content::is_absent;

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

/// Git's own merge of a base, our and their text; `None` if they conflict.
pub type MergeAsGit<'a> = &'a dyn Fn([&[u8]; 3]) -> Option<Vec<u8>>;

/// Proves that `landed` is the same patch as `sources` applied in turn.
/// `load` gives a blob's bytes, if they can be had.
pub fn prove(
    sources: &[Change],
    landed: &Change,
    load: &dyn Fn(&str) -> Option<Vec<u8>>,
    merge_as_git: MergeAsGit,
) -> Result<(), Unproven> {
    // A merge's own change is measured from the automatic merge, on both sides of the proof.
    let merges_as_patches = landed.parents.len() > 1;
    let mut net = Net {
        load,
        merge_as_git,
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
    merge_as_git: MergeAsGit<'a>,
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
                    new: self.merge(&entry.path, [&step.old, &earlier.new, &step.new], None)?,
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
        let needs_merge = trivial_merge(&ours.old.id, &landed.old.id, &ours.new.id).is_none();
        if needs_merge && self.bytes(&ours.new.id).is_none() {
            // The commits may be pruned. Merging the landed change back must then remake their blob.
            let ids = [&*landed.old.id, &ours.old.id, &landed.new.id];
            let [base, first, second] = self.versions(path, ids)?;
            let remade = remake(&ours.new.id, &base, &first, &second)
                .or_else(|| (self.merge_as_git)([&base, &first, &second]))
                .filter(|bytes| is_blob(&ours.new.id, bytes))
                .ok_or_else(|| Unproven::Content(path.to_owned()))?;
            self.made.insert(ours.new.id.clone(), remade);
        }
        let sides = [&ours.old, &landed.old, &ours.new];
        let forward = self.merge(path, sides, Some(&landed.new.id))?;
        if forward == landed.new {
            Ok(())
        } else {
            Err(Unproven::Content(path.to_owned()))
        }
    }

    fn merge(
        &mut self,
        path: &str,
        [base, ours, theirs]: [&Side; 3],
        expected: Option<&str>,
    ) -> Result<Side, Unproven> {
        let mode = trivial_merge(&base.mode, &ours.mode, &theirs.mode)
            .ok_or_else(|| Unproven::Content(path.to_owned()))?;
        Ok(Side {
            mode,
            id: self.merge_blobs(path, [&base.id, &ours.id, &theirs.id], expected)?,
        })
    }

    fn merge_blobs(
        &mut self,
        path: &str,
        ids @ [base_id, our_id, their_id]: [&str; 3],
        expected: Option<&str>,
    ) -> Result<String, Unproven> {
        if let Some(id) = trivial_merge(base_id, our_id, their_id) {
            return Ok(id);
        }
        let [base, ours, theirs] = self.versions(path, ids)?;
        // Among like lines, git may align the texts otherwise. Asking it costs a process.
        let merged = match (diffy::merge_bytes(&base, &ours, &theirs).ok(), expected) {
            (Some(merged), Some(expected)) if is_blob(expected, &merged) => Some(merged),
            (merged, _) => (self.merge_as_git)([&base, &ours, &theirs]).or(merged),
        };
        let merged = merged.ok_or_else(|| Unproven::Content(path.to_owned()))?;
        let id = blob_id(&merged, base_id.len());
        self.made.insert(id.clone(), merged);
        Ok(id)
    }

    /// The three texts of a merge.
    fn versions(&self, path: &str, ids: [&str; 3]) -> Result<[Vec<u8>; 3], Unproven> {
        if ids.into_iter().any(is_absent) {
            return Err(Unproven::Content(path.to_owned()));
        }
        match ids.map(|id| self.bytes(id)) {
            [Some(base), Some(ours), Some(theirs)] => Ok([base, ours, theirs]),
            _ => Err(Unproven::BlobGone(path.to_owned())),
        }
    }

    fn bytes(&self, id: &str) -> Option<Vec<u8>> {
        self.made.get(id).cloned().or_else(|| (self.load)(id))
    }
}

/// The three-way merge of these versions, if it is the blob `wanted`.
pub fn remake(wanted: &str, base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let is_wanted = |bytes: &Vec<u8>| is_blob(wanted, bytes);
    let merged = diffy::merge_bytes(base, ours, theirs).ok();
    // The hash checks any guess, and read from the end, like lines are aligned the other way.
    merged.filter(is_wanted).or_else(|| {
        let [base, ours, theirs] = [base, ours, theirs].map(upside_down);
        let merged = diffy::merge_bytes(&base, &ours, &theirs).ok()?;
        Some(upside_down(&merged)).filter(is_wanted)
    })
}

fn upside_down(text: &[u8]) -> Vec<u8> {
    let lines: Vec<_> = text.rsplit(|byte| *byte == b'\n').collect();
    lines.join(&b'\n')
}

fn is_blob(id: &str, bytes: &[u8]) -> bool {
    blob_id(bytes, id.len()) == id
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
