//! The history that an audit is of, and where in it a rewritten commit may have gone.

use std::collections::HashSet;

use docket_projections::Snapshot;

use crate::Result;
use crate::git::{CommitId, Repo};

/// How many commits of a branch are followed to find where it began.
const BRANCH_COMMITS_MAX: usize = 4000;
/// How many of the first commits since then, and of the last, are tried.
const CANDIDATES_MAX: usize = 100;
const PATHS_MAX: usize = 100;

pub struct Ancestry {
    tips: Vec<CommitId>,
    /// The tips and all their ancestors.
    commits: HashSet<String>,
}

impl Ancestry {
    /// With no tips, it is that of `HEAD`.
    pub fn read(repo: &Repo, tips: &[CommitId]) -> Result<Self> {
        let tips = match tips {
            [] => Vec::from_iter(repo.head()?),
            tips => tips.to_vec(),
        };
        let commits = repo.ids_changing(&tips, None, &[])?.into_iter().collect();
        Ok(Self { tips, commits })
    }

    pub fn contains(&self, commit: &str) -> bool {
        self.commits.contains(commit)
    }

    /// The commits that change a file of `commit`, since its branch left this history.
    pub fn near(
        &self,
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
        let mut fork = Some(commit.to_string());
        for _ in 0..BRANCH_COMMITS_MAX {
            let Some(id) = fork.as_ref().filter(|id| !self.contains(id)) else {
                break;
            };
            fork = match repo.objects.recorded_commit(id)? {
                Some(found) => found.parents.first().map(CommitId::to_string),
                None => change(id)?.parents.into_iter().next(),
            };
        }
        let (fork, change) = (fork.filter(|id| self.contains(id)), change(commit)?);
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
