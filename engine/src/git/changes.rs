//! What a commit changes, or will change.

use std::collections::HashMap;

use docket_events::{Change, Entry, MergedFile, new};

use super::raw_diff::{self, RawDiff};
use super::{CommitId, CommitObject, LineSum, Repo, TreeId};
use crate::{Error, Result};

/// A change with the tree that it is measured from. Its line sum is filled in by [`Repo::measure`].
#[derive(Clone, Debug)]
pub struct Delta {
    pub change: Change,
    pub base: Base,
}

/// The parent's tree, or the automatic merge of the parents.
#[derive(Clone, Debug)]
pub struct Base {
    pub tree: TreeId,
    pub is_merge: bool,
}

/// Where the next commit goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextCommit {
    OnHead,
    AmendingHead,
}

impl NextCommit {
    pub fn amending_if(is_amend: bool) -> Self {
        match is_amend {
            true => Self::AmendingHead,
            false => Self::OnHead,
        }
    }
}

impl Delta {
    fn new(parents: &[CommitId], base: Base, raw: RawDiff) -> Self {
        let change = new!(Change {
            parents: parents.iter().map(CommitId::to_string).collect(),
            diff: raw.digest,
            entries: raw.entries,
            line_sum: String::new(),
            both_sides: Vec::new(),
        });
        Self { change, base }
    }

    /// Whether this is a merge that adds nothing of its own.
    pub fn is_plain_merge(&self) -> bool {
        self.base.is_merge && self.change.entries.is_empty()
    }
}

impl Repo {
    /// What committing the index now would change.
    pub fn staged_delta(&self, next: NextCommit) -> Result<Delta> {
        let parents = self.next_parents(next)?;
        let base = self.base(&parents, self.automatic_merges(&[&parents]).pop().flatten())?;
        let tail = ["--ita-invisible-in-index", &base.tree, "--"];
        let output = self
            .git
            .run(&[&["diff-index", "--cached"], &raw_diff::FLAGS[..], &tail].concat())?;
        Ok(Delta::new(&parents, base, raw_diff::take(&mut &*output)?))
    }

    fn next_parents(&self, next: NextCommit) -> Result<Vec<CommitId>> {
        let head = self.objects.commit("HEAD")?;
        if next == NextCommit::AmendingHead {
            // At the edge of a shallow clone, git amends to a root commit.
            let head = head.filter(|head| !self.is_cut_off(head));
            return Ok(head.map(|head| head.parents).unwrap_or_default());
        }
        let merging = self.state_file("MERGE_HEAD").unwrap_or_default();
        let mut parents: Vec<_> = head.into_iter().map(|head| head.id).collect();
        for name in merging.lines() {
            parents.push(self.objects.require_commit(name)?.id);
        }
        Ok(parents)
    }

    /// Whether a shallow clone ends at this commit, and so lacks its parents.
    pub fn is_cut_off(&self, commit: &CommitObject) -> bool {
        self.is_shallow
            && std::fs::read_to_string(self.common_dir.join("shallow"))
                .is_ok_and(|edge| edge.lines().any(|id| id == &*commit.id))
            && !commit.parents.is_empty()
    }

    pub fn delta(&self, commit: &CommitObject) -> Result<Delta> {
        self.deltas(&[commit])?
            .pop()
            .ok_or_else(raw_diff::unreadable)
    }

    /// What each commit changes, in order, at the cost of two git processes for all of them.
    pub fn deltas(&self, commits: &[&CommitObject]) -> Result<Vec<Delta>> {
        let lacks_parent = |commit: &CommitObject| {
            let is_missing = |id: &CommitId| matches!(self.objects.commit(id), Ok(None));
            self.is_cut_off(commit) && commit.parents.iter().any(is_missing)
        };
        if let Some(commit) = commits.iter().find(|commit| lacks_parent(commit)) {
            let cause = format!(
                "this shallow clone ends at {}, so its change is not known",
                commit.id
            );
            return Err(Error::input(cause).with_hint("run `git fetch --unshallow`"));
        }
        let parents: Vec<&[CommitId]> = commits.iter().map(|commit| &*commit.parents).collect();
        let first_parents = parents.iter().filter_map(|parents| parents.first());
        let names = first_parents.map(CommitId::to_string).collect();
        let bases = self.objects.with_prefetched(names, || {
            let merged = parents.iter().zip(self.automatic_merges(&parents));
            let bases = merged.map(|(parents, automatic)| self.base(parents, automatic));
            bases.collect::<Result<Vec<_>>>()
        })?;
        let pairs = bases.iter().zip(commits);
        let diffs = self.diff_trees(pairs.map(|(base, commit)| (&base.tree, &commit.tree)))?;
        let deltas = parents.into_iter().zip(bases).zip(diffs);
        Ok(deltas
            .map(|((parents, base), raw)| Delta::new(parents, base, raw))
            .collect())
    }

    /// The change as it is recorded: with its line sum and, for a merge, what both sides changed.
    pub fn measure(&self, delta: &Delta) -> Result<Change> {
        let mut change = delta.change.clone();
        if delta.base.is_merge {
            change.both_sides = self.both_sides(delta)?;
        }
        let mut sum = LineSum::default();
        for file in &change.both_sides {
            // What the merge adds to the first parent's own change, whatever the second changed.
            sum = sum + self.line_sum(&file.merged)? - self.line_sum(&file.ours)?;
        }
        for entry in &change.entries {
            if change
                .both_sides
                .iter()
                .all(|file| file.merged.path != entry.path)
            {
                sum = sum + self.line_sum(entry)?;
            }
        }
        change.line_sum = sum.to_string();
        Ok(change)
    }

    fn line_sum(&self, entry: &Entry) -> Result<LineSum> {
        if entry.old_id == entry.new_id {
            return Ok(LineSum::default());
        }
        let (old, new) = self.objects.contents(entry)?;
        Ok(LineSum::of(entry, &old, &new))
    }

    fn both_sides(&self, delta: &Delta) -> Result<Vec<MergedFile>> {
        let [ours, theirs] = &delta.change.parents[..] else {
            return Ok(Vec::new());
        };
        let Ok(base) = self.git.text(&["merge-base", ours, theirs]) else {
            return Ok(Vec::new());
        };
        let (base, ours, theirs) = (
            self.tree_of(&base)?,
            self.tree_of(ours)?,
            self.tree_of(theirs)?,
        );
        let pairs = [
            (&base, &ours),
            (&base, &theirs),
            (&theirs, &delta.base.tree),
        ];
        let [ours, theirs, automatic] = &self.diff_trees(pairs)?[..] else {
            return Err(raw_diff::unreadable());
        };
        let lists = [&theirs.entries, &automatic.entries, &delta.change.entries];
        let [theirs, automatic, own] = lists.map(|entries| {
            let by_path = entries.iter().map(|entry| (&entry.path, entry));
            by_path.collect::<HashMap<_, _>>()
        });
        let merged_file = |ours: &Entry| {
            let from = *theirs.get(&ours.path)?;
            let to = own
                .get(&ours.path)
                .or(automatic.get(&ours.path))
                .copied()
                .unwrap_or(from);
            let mut merged = to.clone();
            (merged.old_mode, merged.old_id) = (from.new_mode.clone(), from.new_id.clone());
            Some(new!(MergedFile {
                ours: ours.clone(),
                merged
            }))
        };
        Ok(ours.entries.iter().filter_map(merged_file).collect())
    }

    fn base(&self, parents: &[CommitId], automatic: Option<TreeId>) -> Result<Base> {
        let is_merge = automatic.is_some();
        // A merge that cannot be recomputed is measured whole, from its first parent.
        let tree = match (automatic, parents.first()) {
            (Some(tree), _) => tree,
            (None, Some(parent)) => self.tree_of(parent)?,
            (None, None) => self.empty_tree(),
        };
        Ok(Base { tree, is_merge })
    }

    fn tree_of(&self, commit: &str) -> Result<TreeId> {
        Ok(self.objects.require_commit(commit)?.tree)
    }

    fn diff_trees<'a>(
        &self,
        pairs: impl IntoIterator<Item = (&'a TreeId, &'a TreeId)>,
    ) -> Result<Vec<RawDiff>> {
        let request = |(old, new)| format!("{old} {new}\n");
        let requests: Vec<String> = pairs.into_iter().map(request).collect();
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        let args = [&["diff-tree", "--stdin"], &raw_diff::FLAGS[..]].concat();
        let output = self.git.feed(&args, requests.concat().as_bytes())?;
        let mut rest = output.as_slice();
        let diff = |request: &String| {
            // Git repeats each request, unless it could not read one of the trees.
            rest = rest
                .strip_prefix(request.as_bytes())
                .ok_or_else(raw_diff::unreadable)?;
            raw_diff::take(&mut rest)
        };
        requests.iter().map(diff).collect()
    }
}
