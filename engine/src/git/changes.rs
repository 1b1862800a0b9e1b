//! What a commit changes, or will change.

use std::collections::HashMap;

use docket_events::{Change, Entry, MergedFile, make};

use super::line_sum::LineSum;
use super::{CommitObject, Repo, raw_diff};
use crate::{Error, Result};

/// A change with the tree that it is measured from. Its line sum is filled in by [`Repo::measure`].
#[derive(Clone, Debug)]
pub struct Delta {
    pub change: Change,
    /// The parent's tree, or the automatic merge of the parents.
    pub base_tree: String,
    /// Whether `base_tree` is an automatic merge.
    pub is_against_merge: bool,
}

impl Delta {
    /// Whether this is a merge that adds nothing of its own.
    pub fn is_plain_merge(&self) -> bool {
        self.is_against_merge && self.change.entries.is_empty()
    }
}

/// The changes of many commits, by commit id.
pub type Changes = HashMap<String, Delta>;

impl Repo {
    /// What committing the index on top of `parents` would change.
    pub fn staged_delta(&self, parents: Vec<String>) -> Result<Delta> {
        let (base_tree, is_against_merge) = self.base_trees(&[&parents])?.pop().unwrap_or_default();
        let tail = ["--ita-invisible-in-index", &base_tree, "--"];
        let output = self
            .git
            .run(&[&["diff-index", "--cached"], &raw_diff::FLAGS[..], &tail].concat())?;
        let mut change = raw_diff::take_change(&mut output.as_slice())?;
        change.parents = parents;
        Ok(Delta {
            change,
            base_tree,
            is_against_merge,
        })
    }

    /// The parents of the commit that `git commit` would make now.
    pub fn next_parents(&self, is_amend: bool) -> Result<Vec<String>> {
        let head = self.objects.commit("HEAD")?;
        if is_amend {
            // At the edge of a shallow clone, git amends to a root commit.
            let head = head.filter(|head| !self.is_cut_off(head));
            return Ok(head.map(|head| head.parents).unwrap_or_default());
        }
        let merging = self.state_file("MERGE_HEAD").unwrap_or_default();
        let mut parents: Vec<String> = head.into_iter().map(|head| head.id).collect();
        for name in merging.lines() {
            parents.push(self.objects.require_commit(name)?.id);
        }
        Ok(parents)
    }

    /// Whether a shallow clone ends at this commit, and so lacks its parents.
    pub fn is_cut_off(&self, commit: &CommitObject) -> bool {
        self.is_shallow
            && std::fs::read_to_string(self.common_dir.join("shallow"))
                .is_ok_and(|edge| edge.lines().any(|id| id == commit.id))
            && !commit.parents.is_empty()
    }

    pub fn delta(&self, commit: &CommitObject) -> Result<Delta> {
        self.deltas(&[commit])?
            .remove(&commit.id)
            .ok_or_else(raw_diff::unreadable)
    }

    /// What each commit changes, at the cost of two git processes for all of them.
    pub fn deltas(&self, commits: &[&CommitObject]) -> Result<Changes> {
        let lacks_parent = |commit: &CommitObject| {
            let is_missing = |id: &String| matches!(self.objects.commit(id), Ok(None));
            self.is_cut_off(commit) && commit.parents.iter().any(is_missing)
        };
        if let Some(commit) = commits.iter().find(|commit| lacks_parent(commit)) {
            let cause = format!(
                "this shallow clone ends at {}, so its change is not known",
                commit.id
            );
            return Err(Error::input(cause).with_hint("run `git fetch --unshallow`"));
        }
        let parents: Vec<&[String]> = commits
            .iter()
            .map(|commit| commit.parents.as_slice())
            .collect();
        let first_parents = parents
            .iter()
            .filter_map(|parents| parents.first().cloned());
        let bases = self
            .objects
            .reading_ahead(first_parents.collect(), || self.base_trees(&parents))?;
        let pairs: Vec<_> = bases
            .iter()
            .zip(commits)
            .map(|((base, _), commit)| (&**base, &*commit.tree))
            .collect();
        let changes = self.diff_trees(&pairs)?;
        let deltas = commits
            .iter()
            .zip(bases)
            .zip(changes)
            .map(|((commit, base), mut change)| {
                change.parents.clone_from(&commit.parents);
                (
                    commit.id.clone(),
                    Delta {
                        change,
                        base_tree: base.0,
                        is_against_merge: base.1,
                    },
                )
            });
        Ok(deltas.collect())
    }

    /// The change as it is recorded: with its line sum and, for a merge, what both sides changed.
    pub fn measure(&self, delta: &Delta) -> Result<Change> {
        let mut change = delta.change.clone();
        if delta.is_against_merge {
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
            (&*base, &*ours),
            (&*base, &*theirs),
            (&*theirs, &*delta.base_tree),
        ];
        let [ours, theirs, automatic] = &self.diff_trees(&pairs)?[..] else {
            return Err(raw_diff::unreadable());
        };
        let [theirs, automatic, own] = [theirs, automatic, &delta.change].map(|change| {
            change
                .entries
                .iter()
                .map(|entry| (&entry.path, entry))
                .collect::<HashMap<_, _>>()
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
            Some(make!(MergedFile {
                ours: ours.clone(),
                merged
            }))
        };
        Ok(ours.entries.iter().filter_map(merged_file).collect())
    }

    /// For each list of parents, the tree to measure from and whether it is an automatic merge.
    fn base_trees(&self, parents: &[&[String]]) -> Result<Vec<(String, bool)>> {
        let merges: Vec<_> = parents
            .iter()
            .copied()
            .filter(|parents| parents.len() > 1)
            .collect();
        let mut automatic = self.automatic_merges(&merges)?.into_iter();
        let base = |parents: &&[String]| {
            // A merge that cannot be recomputed is measured whole, from its first parent.
            if let Some(tree) = (parents.len() > 1)
                .then(|| automatic.next())
                .flatten()
                .flatten()
            {
                return Ok((tree, true));
            }
            match parents.first() {
                Some(parent) => Ok((self.tree_of(parent)?, false)),
                None => Ok((self.empty_tree().to_owned(), false)),
            }
        };
        parents.iter().map(base).collect()
    }

    pub(super) fn tree_of(&self, commit: &str) -> Result<String> {
        Ok(self.objects.require_commit(commit)?.tree)
    }

    fn diff_trees(&self, pairs: &[(&str, &str)]) -> Result<Vec<Change>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let requests: Vec<String> = pairs
            .iter()
            .map(|(old, new)| format!("{old} {new}\n"))
            .collect();
        let args = [&["diff-tree", "--stdin"], &raw_diff::FLAGS[..]].concat();
        let output = self.git.feed(&args, requests.concat().as_bytes())?;
        let mut rest = output.as_slice();
        let change = |request: &String| {
            // Git repeats each request, unless it could not read one of the trees.
            rest = rest
                .strip_prefix(request.as_bytes())
                .ok_or_else(raw_diff::unreadable)?;
            raw_diff::take_change(&mut rest)
        };
        requests.iter().map(change).collect()
    }
}
