//! The line of history that each commit of a range lands on: the first parents of the range's tip.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use chrono::{DateTime, Utc};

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
    pub onto: Option<Onto>,
    /// If these commits are a part of the range, the sorted [`Lines::key`] of every commit in it.
    pub whole: Arc<Vec<u128>>,
}

/// A branch that all the commits are taken to land on.
#[derive(Clone, Debug)]
pub struct Onto {
    /// As the user named it.
    pub name: String,
    pub tip: CommitId,
    /// The new path of each file that it has renamed since the commits' branch left it.
    pub renamed: HashMap<String, String>,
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
            ..Self::default()
        }
    }

    /// Where a wider range shows that one of these commits was merged, goes by that.
    pub fn learn_from(&mut self, mut wider: Self) {
        for (id, merged_by) in &mut self.commits {
            *merged_by = wider.commits.remove(id).flatten().or(merged_by.take());
        }
    }

    /// Which of `commits`, parents first, landed in a period.
    ///
    /// A commit's time is only its committer's word, so one out of step counts with its neighbours.
    pub fn landed_within(
        &self,
        commits: &[CommitObject],
        period: RangeInclusive<DateTime<Utc>>,
    ) -> HashSet<CommitId> {
        let line = || commits.iter().filter(|it| self.merged_by(&it.id).is_none());
        let (mut late, mut early) = (HashSet::new(), HashSet::new());
        for commit in line() {
            let follows_one = commit.parents.first().is_some_and(|it| late.contains(it));
            late.extend(
                (follows_one || commit.committed_at >= *period.start()).then_some(&commit.id),
            );
        }
        for commit in line().rev() {
            if commit.committed_at <= *period.end() || early.contains(&commit.id) {
                early.extend(commit.parents.first().into_iter().chain([&commit.id]));
            }
        }
        let is_within = |id: &&CommitId| {
            let landed_as = self.merged_by(id).map_or(*id, |it| &it.merge);
            late.contains(landed_as) && early.contains(landed_as)
        };
        commits
            .iter()
            .map(|it| &it.id)
            .filter(is_within)
            .cloned()
            .collect()
    }

    pub fn contains(&self, commit: &str) -> bool {
        self.commits.contains_key(commit)
            || Self::key(commit).is_some_and(|key| self.whole.binary_search(&key).is_ok())
    }

    /// As much of an id as nobody can make twice.
    pub fn key(commit: &str) -> Option<u128> {
        u128::from_str_radix(commit.get(..32)?, 16).ok()
    }

    pub fn merged_by(&self, commit: &CommitId) -> Option<&MergedBy> {
        self.commits
            .get(commit)?
            .as_ref()
            .filter(|_| self.onto.is_none())
    }

    /// The line as it stood just before `commit` landed on it. Its settings judge the commit.
    pub fn before<'a>(&'a self, commit: &'a CommitObject) -> Option<&'a CommitId> {
        let merged_onto = self.merged_by(&commit.id).map(|it| &it.first_parent);
        let onto = self.onto.as_ref().map(|it| &it.tip);
        onto.or(merged_onto).or(commit.parents.first())
    }
}
