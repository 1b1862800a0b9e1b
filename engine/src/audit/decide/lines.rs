//! The line of history that each commit of a range lands on: the first parents of the range's tip.

use std::collections::{HashMap, HashSet};

use crate::git::{CommitId, CommitObject};

/// A merge on the line.
#[derive(Clone, Debug)]
pub struct MergedBy {
    pub merge: CommitId,
    pub first_parent: CommitId,
}

#[derive(Clone, Debug, Default)]
pub struct Lines {
    /// Every commit of the range. One that is not on the line has the merge that brought it there.
    commits: HashMap<CommitId, Option<MergedBy>>,
    /// The commits of the range that no other has as a parent.
    pub tips: Vec<CommitId>,
}

impl Lines {
    pub fn of(commits: &[CommitObject]) -> Self {
        let by_id: HashMap<_, _> = commits.iter().map(|it| (&it.id, it)).collect();
        let parents: HashSet<_> = commits.iter().flat_map(|it| &it.parents).collect();
        let (mut placed, mut tips) = (HashMap::new(), Vec::new());
        for tip in commits.iter().filter(|it| !parents.contains(&it.id)) {
            tips.push(tip.id.clone());
            let first_parent = |it: &&CommitObject| by_id.get(it.parents.first()?).copied();
            let line = std::iter::successors(Some(tip), first_parent);
            let line = Vec::from_iter(line.take_while(|it| !placed.contains_key(&it.id)));
            placed.extend(line.iter().map(|it| (it.id.clone(), None)));
            // Oldest first, since a commit lands with the first merge that reaches it.
            for merge in line.into_iter().rev() {
                let Some((first_parent, others)) = merge.parents.split_first() else {
                    continue;
                };
                let mut merged = Vec::from_iter(others);
                while let Some(id) = merged.pop() {
                    if let Some(commit) = by_id.get(id).filter(|_| !placed.contains_key(id)) {
                        let (merge, first_parent) = (merge.id.clone(), first_parent.clone());
                        placed.insert(
                            id.clone(),
                            Some(MergedBy {
                                merge,
                                first_parent,
                            }),
                        );
                        merged.extend(&commit.parents);
                    }
                }
            }
        }
        Self {
            commits: placed,
            tips,
        }
    }

    /// Where a wider range shows that one of these commits was merged, goes by that.
    pub fn learn_from(&mut self, mut wider: Self) {
        for (id, merged_by) in &mut self.commits {
            *merged_by = wider.commits.remove(id).flatten().or(merged_by.take());
        }
    }

    pub fn contains(&self, commit: &str) -> bool {
        self.commits.contains_key(commit)
    }

    pub fn merged_by(&self, commit: &CommitId) -> Option<&MergedBy> {
        self.commits.get(commit)?.as_ref()
    }

    /// The line as it stood just before `commit` landed on it. Its settings judge the commit.
    pub fn before<'a>(&'a self, commit: &'a CommitObject) -> Option<&'a CommitId> {
        let merged_onto = self.merged_by(&commit.id).map(|it| &it.first_parent);
        merged_onto.or(commit.parents.first())
    }
}
