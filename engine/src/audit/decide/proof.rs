//! Proves that a commit is the same patch as others, from blob ids and three-way merges.
//!
//! A patch id would not do: it ignores indentation, and confuses a line added in two like places.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use docket_events::{Change, Entry, MergedFile};

use crate::git::{BlobId, Version};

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    SamePatch,
    Unproven(Unproven),
}

/// A file before and after.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Edit {
    old: Version,
    new: Version,
}

impl From<&Entry> for Edit {
    fn from(entry: &Entry) -> Self {
        let [old, new] = Version::both(entry);
        Self { old, new }
    }
}

/// Git's own merge of a base, our and their text; `None` if they conflict.
pub type MergeAsGit<'a> = &'a dyn Fn([&[u8]; 3]) -> Option<Vec<u8>>;

/// Proves that `landed` is the same patch as `sources` applied in turn.
/// `load` gives a blob's bytes, if they can be had.
pub fn prove(
    sources: &[Change],
    landed: &Change,
    load: &dyn Fn(&BlobId) -> Option<Vec<u8>>,
    merge_as_git: MergeAsGit,
) -> Proof {
    // A merge's own change is measured from the automatic merge, on both sides of the proof.
    let merges_as_patches = landed.parents.len() > 1;
    let mut net = NetChange {
        load,
        merge_as_git,
        made: HashMap::new(),
        edits: BTreeMap::new(),
        merges_as_patches,
    };
    let applied = sources.iter().try_for_each(|source| net.apply(source));
    (applied.and_then(|()| net.prove(landed))).map_or_else(Proof::Unproven, |()| Proof::SamePatch)
}

/// What several changes come to: each path's first old and last new version.
struct NetChange<'a> {
    load: &'a dyn Fn(&BlobId) -> Option<Vec<u8>>,
    merge_as_git: MergeAsGit<'a>,
    /// Blobs that exist only as the result of a merge here.
    made: HashMap<BlobId, Vec<u8>>,
    edits: BTreeMap<String, Edit>,
    /// Whether merges count for their own change only, and not as catching up with another branch.
    merges_as_patches: bool,
}

impl NetChange<'_> {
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
            let mut edit = Edit::from(entry);
            if let Some(earlier) = self.edits.remove(&entry.path) {
                edit = Edit {
                    new: self.merge(&entry.path, [&edit.old, &earlier.new, &edit.new], None)?,
                    old: earlier.old,
                };
            }
            if edit.old != edit.new {
                self.edits.insert(entry.path.clone(), edit);
            }
        }
        Ok(())
    }

    /// After a merge, a file's change is measured from the other branch's version.
    fn catch_up(&mut self, file: &MergedFile) -> Result<(), Unproven> {
        let path = &file.merged.path;
        // Unless the changes so far are all of our side, the merge holds lines that they do not.
        if self.edits.remove(path) != Some(Edit::from(&file.ours)) {
            return Err(Unproven::Content(path.clone()));
        }
        let edit = Edit::from(&file.merged);
        if edit.old != edit.new {
            self.edits.insert(path.clone(), edit);
        }
        Ok(())
    }

    /// Succeeds if applying the changes so far to `landed`'s parent gives exactly `landed`.
    fn prove(mut self, landed: &Change) -> Result<(), Unproven> {
        let mut edits = std::mem::take(&mut self.edits);
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for entry in &landed.entries {
            let ours = edits
                .remove(&entry.path)
                .ok_or_else(|| Unproven::Paths(entry.path.clone()))?;
            let theirs = Edit::from(entry);
            if ours == theirs {
                continue;
            } else if ours.new.id.is_absent() && theirs.new.id.is_absent() {
                removed.push((&entry.path, ours.old, theirs.old));
            } else if ours.old.id.is_absent() && theirs.old.id.is_absent() {
                added.push((&entry.path, ours.new, theirs.new));
            } else {
                self.same_edit(&entry.path, &ours, &theirs)?;
            }
        }
        if let Some(path) = edits.into_keys().next() {
            return Err(Unproven::Paths(path));
        }
        // What is left can only be files that the change renames, and that were edited meanwhile.
        let is_tractable = removed.len() * added.len() <= RENAME_PAIRS_MAX;
        for (path, our_new, their_new) in added {
            let is_source = |(_, our_old, their_old): &(_, Version, Version)| {
                let [ours, theirs] =
                    [(our_old, &our_new), (their_old, &their_new)].map(|(old, new)| Edit {
                        old: old.clone(),
                        new: new.clone(),
                    });
                self.same_edit(path, &ours, &theirs).is_ok()
            };
            let source = removed.iter().filter(|_| is_tractable).position(is_source);
            removed.swap_remove(source.ok_or_else(|| Unproven::Content(path.clone()))?);
        }
        removed
            .first()
            .map_or(Ok(()), |(path, ..)| Err(Unproven::Content((*path).clone())))
    }

    fn same_edit(&mut self, path: &str, ours: &Edit, landed: &Edit) -> Result<(), Unproven> {
        let needs_merge = trivial_merge(&ours.old.id, &landed.old.id, &ours.new.id).is_none();
        if needs_merge && self.bytes(&ours.new.id).is_none() {
            // The commits may be pruned. Merging the landed change back must then remake their blob.
            let ids = [&landed.old.id, &ours.old.id, &landed.new.id];
            let [base, first, second] = self.versions(path, ids)?;
            let remade = remake(&ours.new.id, &base, &first, &second)
                .or_else(|| (self.merge_as_git)([&base, &first, &second]))
                .filter(|bytes| ours.new.id.is_of(bytes))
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
        [base, ours, theirs]: [&Version; 3],
        expected: Option<&BlobId>,
    ) -> Result<Version, Unproven> {
        let mode = trivial_merge(&base.mode, &ours.mode, &theirs.mode)
            .ok_or_else(|| Unproven::Content(path.to_owned()))?;
        Ok(Version {
            mode,
            id: self.merge_blobs(path, [&base.id, &ours.id, &theirs.id], expected)?,
        })
    }

    fn merge_blobs(
        &mut self,
        path: &str,
        ids @ [base_id, our_id, their_id]: [&BlobId; 3],
        expected: Option<&BlobId>,
    ) -> Result<BlobId, Unproven> {
        if let Some(id) = trivial_merge(base_id, our_id, their_id) {
            return Ok(id);
        }
        let [base, ours, theirs] = self.versions(path, ids)?;
        // Among like lines, git may align the texts otherwise. Asking it costs a process.
        let merged = match (diffy::merge_bytes(&base, &ours, &theirs).ok(), expected) {
            (Some(merged), Some(expected)) if expected.is_of(&merged) => Some(merged),
            (merged, _) => (self.merge_as_git)([&base, &ours, &theirs]).or(merged),
        };
        let merged = merged.ok_or_else(|| Unproven::Content(path.to_owned()))?;
        let id = BlobId::of(&merged, base_id.len());
        self.made.insert(id.clone(), merged);
        Ok(id)
    }

    /// The three texts of a merge.
    fn versions(&self, path: &str, ids: [&BlobId; 3]) -> Result<[Vec<u8>; 3], Unproven> {
        if ids.into_iter().any(BlobId::is_absent) {
            return Err(Unproven::Content(path.to_owned()));
        }
        match ids.map(|id| self.bytes(id)) {
            [Some(base), Some(ours), Some(theirs)] => Ok([base, ours, theirs]),
            _ => Err(Unproven::BlobGone(path.to_owned())),
        }
    }

    fn bytes(&self, id: &BlobId) -> Option<Vec<u8>> {
        self.made.get(id).cloned().or_else(|| (self.load)(id))
    }
}

/// The three-way merge of these versions, if it is the blob `wanted`.
pub fn remake(wanted: &BlobId, base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let is_wanted = |bytes: &Vec<u8>| wanted.is_of(bytes);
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

fn trivial_merge<T: PartialEq + Clone>(base: &T, ours: &T, theirs: &T) -> Option<T> {
    if ours == base {
        return Some(theirs.clone());
    }
    (theirs == base || theirs == ours).then(|| ours.clone())
}

#[cfg(test)]
#[path = "proof_tests.rs"]
mod tests;
