//! The history that an audit is of, and where in it a rewritten commit may have gone.

use std::collections::{HashMap, HashSet};

use docket_projections::Snapshot;

use crate::Result;
use crate::git::{CommitId, Repo};

/// How many commits of a branch are followed to find where it began.
const BRANCH_COMMITS_MAX: usize = 4000;
/// How many of the first commits since then, and of the last, are tried.
const CANDIDATES_MAX: usize = 100;
const PATHS_MAX: usize = 100;

/// Git is asked this many times about one commit. After that, listing the whole history costs less.
const QUESTIONS_MAX: usize = 16;

pub struct Ancestry {
    tips: Vec<CommitId>,
    asked: HashMap<String, bool>,
    /// The tips and all their ancestors.
    all: Option<HashSet<String>>,
}

impl Ancestry {
    /// With no tips, it is that of `HEAD`.
    pub fn of(repo: &Repo, tips: &[CommitId]) -> Result<Self> {
        let tips = match tips {
            [] => Vec::from_iter(repo.head()?),
            tips => tips.to_vec(),
        };
        Ok(Self {
            tips,
            asked: HashMap::new(),
            all: None,
        })
    }

    pub fn contains(&mut self, repo: &Repo, commit: &str) -> Result<bool> {
        if let Some(known) = self.asked.get(commit) {
            return Ok(*known);
        } else if let Some(all) = &self.all {
            return Ok(all.contains(commit));
        } else if (self.asked.len() + 1) * self.tips.len() > QUESTIONS_MAX {
            let all = repo
                .ids_changing(&self.tips, None, &[])?
                .into_iter()
                .collect();
            return Ok(self.all.insert(all).contains(commit));
        }
        let found = repo.objects.recorded_commit(commit)?;
        let is_held =
            found.is_some_and(|it| self.tips.iter().any(|tip| repo.is_ancestor(&it.id, tip)));
        Ok(*self.asked.entry(commit.to_owned()).or_insert(is_held))
    }

    /// The commits that change a file of `commit`, since its branch left this history.
    pub fn near(
        &mut self,
        repo: &Repo,
        snapshot: &Snapshot,
        commit: &CommitId,
    ) -> Result<Vec<CommitId>> {
        let change = |id: &str| {
            Result::<_>::Ok(
                snapshot
                    .commit(id)?
                    .changes
                    .into_iter()
                    .next()
                    .unwrap_or_default(),
            )
        };
        let (mut next, mut fork) = (Some(commit.to_string()), None);
        for _ in 0..=BRANCH_COMMITS_MAX {
            let Some(id) = next else { break };
            if self.contains(repo, &id)? {
                fork = Some(id);
                break;
            }
            next = match repo.objects.recorded_commit(&id)? {
                Some(found) => found.parents.first().map(CommitId::to_string),
                None => change(&id)?.parents.into_iter().next(),
            };
        }
        let change = change(commit)?;
        let paths = Vec::from_iter(change.paths().take(PATHS_MAX));
        let mut ids = repo.ids_changing(&self.tips, fork.as_deref(), &paths)?;
        if ids.len() > 2 * CANDIDATES_MAX {
            ids.drain(CANDIDATES_MAX..ids.len() - CANDIDATES_MAX);
        }
        // A squash may have undone those files, and is then most likely to be the tip.
        Ok(ids
            .into_iter()
            .rev()
            .map(CommitId::new)
            .chain(self.tips.clone())
            .collect())
    }
}
