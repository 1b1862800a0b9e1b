//! What a commit changes, or will change.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use docket_events::{Change, Digest, Entry, new};
use serde::{Deserialize, Serialize};

use super::merge::Automatic;
use super::raw_diff::{self, RawDiff};
use super::run::Running;
use super::{BlobId, CommitId, CommitObject, Repo, TreeId};
use crate::{Error, Result};

/// A change with the tree that it is measured from. Its line sum is filled in by [`Repo::measure`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delta {
    pub change: Change,
    pub base: Base,
}

/// The parent's tree, or the automatic merge of the parents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Base {
    pub tree: TreeId,
    pub is_merge: bool,
    /// The paths that git could not merge by itself; `None` if it met no conflict.
    pub conflicts: Option<Vec<String>>,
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

    /// Whether git made this merge without a conflict, and nothing was added to it.
    pub fn is_plain_merge(&self) -> bool {
        self.base.is_merge && self.base.conflicts.is_none() && self.change.entries.is_empty()
    }
}

impl Repo {
    /// What committing the index now would change.
    pub fn staged_delta(&self, next: NextCommit) -> Result<Delta> {
        let parents = self.next_parents(next)?;
        let automatic = self.automatic_merges(&[&parents]).pop().flatten();
        let base = self.base(&parents, automatic, &HashMap::new())?;
        let read = |diff: Running| raw_diff::take(&mut &*diff.finish()?);
        let diff_from = |tree: &TreeId| read(raw_diff::start_staged(&self.git, tree)?);
        let raw = match (self.staged_under_way.take(), next, parents.len()) {
            (Some(from_head), NextCommit::OnHead, 1) => read(from_head),
            _ => diff_from(&base.tree),
        }?;
        self.with_standing_conflicts(Delta::new(&parents, base, raw), diff_from)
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

    /// `HEAD`, and what it changes if one git process can tell both. `meanwhile` runs beside that.
    pub fn head_with_delta(
        &self,
        meanwhile: impl FnOnce(),
    ) -> Result<(CommitObject, Option<Delta>)> {
        let git = raw_diff::start_head(&self.git)?;
        meanwhile();
        if let Some((commit, raw)) = git
            .finish()
            .ok()
            .and_then(|it| raw_diff::commit_and_diff(&it))
            && let [parent] = &commit.parents[..]
            && !self.is_cut_off(&commit)
        {
            let base = Base {
                tree: TreeId::new(format!("{parent}^{{tree}}")),
                is_merge: false,
                conflicts: None,
            };
            let delta = Delta::new(&commit.parents, base, raw);
            return Ok((commit, Some(delta)));
        }
        Ok((self.objects.require_commit("HEAD")?, None))
    }

    /// What each commit changes, in order, at the cost of a few git processes for all of them.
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
        let trees = HashMap::from_iter(commits.iter().map(|it| (&it.id, &it.tree)));
        let first_parents = parents.iter().filter_map(|parents| parents.first());
        let unread = first_parents.filter(|id| !trees.contains_key(id));
        let bases =
            self.objects
                .with_prefetched(unread.map(CommitId::to_string).collect(), || {
                    let merged = parents.iter().zip(self.automatic_merges(&parents));
                    let bases =
                        merged.map(|(parents, automatic)| self.base(parents, automatic, &trees));
                    bases.collect::<Result<Vec<_>>>()
                })?;
        let pairs = bases.iter().zip(commits);
        let diffs = self.diff_trees(pairs.map(|(base, commit)| (&base.tree, &commit.tree)))?;
        let delta = |((commit, base), raw): ((&&CommitObject, _), _)| {
            self.with_standing_conflicts(Delta::new(&commit.parents, base, raw), |tree| {
                let diff = self.diff_trees([(tree, &commit.tree)])?.pop();
                diff.ok_or_else(raw_diff::unreadable)
            })
        };
        commits.iter().zip(bases).zip(diffs).map(delta).collect()
    }

    /// Adds each conflicted file that is left as git left it, which the diff would not show.
    /// It is measured from the first parent that it differs from.
    fn with_standing_conflicts(
        &self,
        mut delta: Delta,
        diff_from: impl Fn(&TreeId) -> Result<RawDiff>,
    ) -> Result<Delta> {
        let (Some(conflicts), change) = (&delta.base.conflicts, &mut delta.change) else {
            return Ok(delta);
        };
        let by_path = change
            .entries
            .iter()
            .map(|it| (it.path.clone(), it.clone()));
        let (mut entries, mut standing) = (BTreeMap::from_iter(by_path), BTreeSet::new());
        let marker = format!("<<<<<<< {}", change.parent().unwrap_or_default());
        for path in conflicts {
            let has_marker =
                |blob: Vec<u8>| memchr::memmem::find(&blob, marker.as_bytes()).is_some();
            let is_standing = match entries.get(path) {
                Some(entry) => {
                    (self.objects.blob(&BlobId::new(&entry.new_id))?).is_some_and(has_marker)
                }
                None => true,
            };
            standing.extend(is_standing.then_some(path));
        }
        if standing.is_empty() {
            return Ok(delta);
        }
        for parent in &change.parents {
            let diff = diff_from(&self.tree_of(parent)?)?.entries.into_iter();
            let added = diff.filter(|entry| standing.remove(&entry.path));
            entries.extend(added.map(|entry| (entry.path.clone(), entry)));
        }
        change.entries = entries.into_values().collect();
        change.diff = Digest::of_parts(change.entries.iter().map(|it| {
            let Entry {
                old_mode,
                new_mode,
                old_id,
                new_id,
                path,
                ..
            } = it;
            format!("{old_mode} {new_mode} {old_id} {new_id} {path}\0")
        }));
        Ok(delta)
    }

    /// `trees` holds those of the commits that have been read already.
    fn base(
        &self,
        parents: &[CommitId],
        automatic: Option<Automatic>,
        trees: &HashMap<&CommitId, &TreeId>,
    ) -> Result<Base> {
        let is_merge = automatic.is_some();
        // A merge that cannot be recomputed is measured whole, from its first parent.
        let (tree, conflicts) = match (automatic, parents.first()) {
            (Some(merged), _) => (merged.tree, merged.conflicts),
            (None, Some(parent)) => match trees.get(parent) {
                Some(&tree) => (tree.clone(), None),
                None => (self.tree_of(parent)?, None),
            },
            (None, None) => (self.empty_tree(), None),
        };
        Ok(Base {
            tree,
            is_merge,
            conflicts,
        })
    }

    /// The files in which each pair of trees differs.
    pub fn differences(&self, pairs: &[(&TreeId, &TreeId)]) -> Result<Vec<Vec<Entry>>> {
        let diffs = self.diff_trees(pairs.iter().copied())?.into_iter();
        Ok(diffs.map(|diff| diff.entries).collect())
    }

    /// The path of every file in a tree.
    pub fn files(&self, tree: &TreeId) -> Result<BTreeSet<String>> {
        let all = self.differences(&[(&self.empty_tree(), tree)])?;
        Ok(all.into_iter().flatten().map(|entry| entry.path).collect())
    }

    pub fn tree_of(&self, commit: &str) -> Result<TreeId> {
        Ok(self.objects.require_commit(commit)?.tree)
    }

    pub(super) fn diff_trees<'a>(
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
