//! Proves that a commit is the same patch as others, from blob ids and three-way merges.
//!
//! A patch id would not do: it ignores indentation, and confuses a line added in two like places.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use docket_events::{Change, Entry, MergedFile};

use super::remake::{remake, remake_between};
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
    #[error("its lines are not those that were reviewed")]
    Lines,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    SamePatch,
    /// The same patch, if a recorded step is true that there are no files left to repeat.
    AsRecorded,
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

/// A blob's bytes, if they can be had.
pub type Load<'a> = &'a dyn Fn(&BlobId) -> Option<Vec<u8>>;
/// [`prove`] or [`prove_branch`].
pub type Prover = fn(&[&Change], &Change, Load, MergeAsGit) -> Proof;
/// Git's own merge of a base, our and their text; `None` if they conflict.
pub type MergeAsGit<'a> = &'a dyn Fn([&[u8]; 3]) -> Option<Vec<u8>>;

/// Proves that `landed` is the same patch as `sources` applied in turn.
///
/// [`Unproven::BlobGone`] means that all else agrees.
pub fn prove(sources: &[&Change], landed: &Change, load: Load, merge_as_git: MergeAsGit) -> Proof {
    let mut net = NetChange::new(load, merge_as_git);
    let mut prove = || {
        for source in sources {
            // A merge's own change is measured from the automatic merge, on both sides of the proof.
            let is_update = landed.parents.len() < 2;
            net.apply(source, if is_update { &source.both_sides } else { &[] })?;
        }
        net.prove(landed)?;
        let proof = net.check_merges()?;
        net.gone
            .pop_first()
            .map_or(Ok(proof), |path| Err(Unproven::BlobGone(path)))
    };
    prove().unwrap_or_else(Proof::Unproven)
}

/// Proves that `landed` is what a whole branch comes to, given its commits with parents first.
///
/// Commits side by side cannot be applied in turn. So each file's last version is compared from
/// each version that the branch had, and only the line sum can show that the right one was found.
pub fn prove_branch(
    commits: &[&Change],
    landed: &Change,
    load: Load,
    merge_as_git: MergeAsGit,
) -> Proof {
    let mut files: BTreeMap<&String, Vec<Edit>> = BTreeMap::new();
    for commit in commits {
        let merged = commit.both_sides.iter().map(|file| &file.merged);
        for entry in commit.entries.iter().chain(merged) {
            let (edits, edit) = (files.entry(&entry.path).or_default(), Edit::from(entry));
            edits
                .iter_mut()
                .for_each(|earlier| earlier.new = edit.new.clone());
            edits.push(edit);
        }
    }
    let mut net = NetChange::new(load, merge_as_git);
    for entry in &landed.entries {
        let (edits, theirs) = (
            files.remove(&entry.path).unwrap_or_default(),
            Edit::from(entry),
        );
        if !edits
            .iter()
            .any(|ours| net.same_edit(&entry.path, ours, &theirs).is_ok())
        {
            return Proof::Unproven(Unproven::Content(entry.path.clone()));
        }
    }
    let left_out = files
        .iter()
        .find(|(_, edits)| edits.iter().all(|it| it.old != it.new));
    left_out.map_or(Proof::AsRecorded, |(path, _)| {
        Proof::Unproven(Unproven::Paths((*path).clone()))
    })
}

/// What several changes come to: each path's first old and last new version.
struct NetChange<'a> {
    load: Load<'a>,
    merge_as_git: MergeAsGit<'a>,
    /// Blobs that exist only as the result of a merge here.
    made: HashMap<BlobId, Vec<u8>>,
    edits: BTreeMap<String, Edit>,
    /// The files that a merge is said to have merged by itself, which no review vouches for.
    merged_by_git: Vec<&'a MergedFile>,
    /// The paths whose content cannot be followed.
    gone: BTreeSet<String>,
}

impl<'a> NetChange<'a> {
    fn new(load: Load<'a>, merge_as_git: MergeAsGit<'a>) -> Self {
        let (made, edits, merged_by_git, gone) = Default::default();
        Self {
            load,
            merge_as_git,
            made,
            edits,
            merged_by_git,
            gone,
        }
    }

    /// Adds the next change. After a merge, a file is measured from the other branch's version.
    fn apply(&mut self, change: &Change, both_sides: &'a [MergedFile]) -> Result<(), Unproven> {
        let mut own: BTreeMap<_, _> = change.entries.iter().map(|it| (&it.path, it)).collect();
        for file in both_sides {
            let (path, ours) = (&file.merged.path, Edit::from(&file.ours));
            // Unless the changes so far are all of our side, the merge holds lines that they do not.
            let is_all_ours = self
                .edits
                .get(path)
                .map_or(ours.old == ours.new, |it| *it == ours);
            match (own.remove(path), is_all_ours) {
                (Some(_), true) => {}
                (Some(_), false) => return Err(Unproven::Content(path.clone())),
                (None, true) => self.merged_by_git.push(file),
                (None, false) => continue,
            }
            self.set(path, Edit::from(&file.merged));
        }
        for (path, entry) in own {
            let mut edit = Edit::from(entry);
            if let Some(earlier) = self.edits.remove(path) {
                let merged = self.merge(path, [&edit.old, &earlier.new, &edit.new], None);
                edit.new = self.unless_gone(merged)?.unwrap_or(edit.new);
                edit.old = earlier.old;
            }
            self.set(path, edit);
        }
        Ok(())
    }

    fn set(&mut self, path: &str, edit: Edit) {
        match edit.old == edit.new {
            true => self.edits.remove(path),
            false => self.edits.insert(path.to_owned(), edit),
        };
    }

    /// Notes a blob that is gone and goes on, since another file may yet refute the whole.
    fn unless_gone<T>(&mut self, step: Result<T, Unproven>) -> Result<Option<T>, Unproven> {
        match step {
            Err(Unproven::BlobGone(path)) => self.gone.insert(path),
            step => return step.map(Some),
        };
        Ok(None)
    }

    /// Repeats what the merges are said to have done. The latest goes first, as it remakes blobs.
    fn check_merges(&mut self) -> Result<Proof, Unproven> {
        let mut proof = Proof::SamePatch;
        while let Some(file) = self.merged_by_git.pop() {
            let (path, ours, merged) = (
                &file.merged.path,
                (&file.ours).into(),
                (&file.merged).into(),
            );
            let Err(why) = self.same_edit(path, &ours, &merged) else {
                continue;
            };
            // A file that one side renamed is absent from the other, and cannot be merged alone.
            let is_renamed = [&ours.old.id, &merged.old.id, &ours.new.id]
                .iter()
                .any(|id| id.is_absent());
            // An update starts from two versions of the main branch, and those are never pruned.
            let has_starts = [&ours.old.id, &merged.old.id]
                .iter()
                .all(|id| self.bytes(id).is_some());
            match why {
                Unproven::BlobGone(_) if !has_starts => drop(self.gone.insert(path.clone())),
                Unproven::BlobGone(_) => proof = Proof::AsRecorded,
                _ if is_renamed => proof = Proof::AsRecorded,
                _ => return Err(why),
            }
        }
        Ok(proof)
    }

    /// Succeeds if applying the changes so far to `landed`'s parent gives exactly `landed`.
    fn prove(&mut self, landed: &Change) -> Result<(), Unproven> {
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
            } else if !self.gone.contains(&entry.path) {
                let compared = self.same_edit(&entry.path, &ours, &theirs);
                self.unless_gone(compared)?;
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
                let compared = self.same_edit(path, &ours, &theirs);
                self.unless_gone(compared).is_ok()
            };
            let source = removed.iter().filter(|_| is_tractable).position(is_source);
            removed.swap_remove(source.ok_or_else(|| Unproven::Content(path.clone()))?);
        }
        removed
            .first()
            .map_or(Ok(()), |(path, ..)| Err(Unproven::Content((*path).clone())))
    }

    fn same_edit(&mut self, path: &str, ours: &Edit, landed: &Edit) -> Result<(), Unproven> {
        let mode = trivial_merge(&ours.old.mode, &landed.old.mode, &ours.new.mode);
        if mode.as_ref() != Some(&landed.new.mode) {
            return Err(Unproven::Content(path.to_owned()));
        }
        let needs_merge = trivial_merge(&ours.old.id, &landed.old.id, &ours.new.id).is_none();
        if needs_merge && self.bytes(&ours.new.id).is_none() {
            // The commits may be pruned. Merging the landed change back must then remake their blob.
            let ids = [&landed.old.id, &ours.old.id, &landed.new.id];
            let [base, first, second] = self.versions(path, ids)?;
            let with_more = |back: Vec<u8>| match ours.new.id.is_of(&back) {
                true => Some(back),
                false => remake_between(&ours.new.id, &back, &second),
            };
            let remade = remake(&ours.new.id, &base, &first, &second)
                .or_else(|| with_more((self.merge_as_git)([&base, &first, &second])?))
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

fn trivial_merge<T: PartialEq + Clone>(base: &T, ours: &T, theirs: &T) -> Option<T> {
    if ours == base {
        return Some(theirs.clone());
    }
    (theirs == base || theirs == ours).then(|| ours.clone())
}

#[cfg(test)]
#[path = "proof_tests.rs"]
mod tests;
