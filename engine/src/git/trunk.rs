//! Where a branch parts from the line that it lands on.

use std::collections::HashSet;

use super::{CommitId, CommitObject, Repo};
use crate::Result;

impl Repo {
    /// The tip of the branch that the team's work lands on, if one can be told.
    pub fn trunk(&self) -> Result<Option<CommitId>> {
        let tips = |folder: &str, names: &[&str]| {
            let tip = |name| {
                self.objects
                    .commit(&format!("refs/{folder}/{name}"))
                    .transpose()
            };
            let tips = names.iter().filter_map(tip);
            tips.map(|tip| Ok(tip?.id)).collect::<Result<Vec<_>>>()
        };
        // `origin/HEAD` may be any branch, in a clone of someone's worktree. It only breaks a tie.
        let mut found = tips("remotes/origin", &["main", "master"])?;
        if found.len() != 1 {
            found.splice(..0, tips("remotes/origin", &["HEAD"])?);
        }
        if found.is_empty() {
            found = tips("heads", &["main", "master"])?;
        }
        Ok(found.into_iter().next())
    }

    /// The tip of a branch, or else any revision. Git would prefer a tag, which anyone may push.
    pub fn branch_tip(&self, name: &str) -> Result<CommitId> {
        let folders = ["refs/remotes/", "refs/heads/"]
            .into_iter()
            .filter(|_| !name.starts_with("refs/"));
        for folder in folders.filter(|it| name.contains('/') || *it == "refs/heads/") {
            if let Some(tip) = self.objects.commit(&format!("{folder}{name}"))? {
                return Ok(tip.id);
            }
        }
        Ok(self.objects.require_commit(name)?.id)
    }

    /// Up to `limit` of `tips` and their ancestors that are not on the trunk, parents first.
    pub fn off_trunk(&self, tips: &[CommitId], limit: usize) -> Result<Vec<CommitObject>> {
        let (trunk, limit) = (self.trunk()?, format!("--max-count={limit}"));
        let tips = tips.iter().filter(|tip| Some(*tip) != trunk.as_ref());
        let mut input: String = tips.map(|tip| format!("{tip}\n")).collect();
        if input.is_empty() {
            return Ok(Vec::new());
        }
        input.extend(trunk.map(|trunk| format!("^{trunk}\n")));
        self.list(&[&limit, "--ignore-missing", "--stdin"], &input)
    }

    /// `tip` and its ancestors that neither `known` nor any remote's branch has.
    pub fn unpushed(&self, tip: &CommitId, known: Option<&CommitId>) -> Result<Vec<CommitObject>> {
        let excluded = ["--not", "--remotes"]
            .into_iter()
            .chain(known.map(|id| &**id));
        self.list(
            &Vec::from_iter([&**tip].into_iter().chain(excluded).chain(["--"])),
            "",
        )
    }

    /// `tip` and its ancestors, less `below` and theirs.
    pub fn since(&self, tip: &CommitId, below: &[&CommitId]) -> Result<Vec<CommitObject>> {
        let input: String = below.iter().map(|id| format!("^{id}\n")).collect();
        self.list(&["--ignore-missing", tip, "--stdin"], &input)
    }

    /// The latest of `commit` and its first parents that is among the trunk's own first parents,
    /// if that is later than anything in `line`.
    pub fn start_on_trunk(&self, commit: &CommitId, line: &CommitId) -> Result<Option<CommitId>> {
        let since_line = |tip: &CommitId| {
            self.git
                .text(&["rev-list", "--first-parent", tip, &format!("^{line}")])
        };
        let (own, trunk) = (since_line(commit)?, self.trunk()?);
        let trunk = trunk
            .filter(|_| !own.is_empty())
            .map(|it| since_line(&it))
            .transpose()?;
        let trunk: HashSet<_> = trunk.iter().flat_map(|ids| ids.lines()).collect();
        Ok(own.lines().find(|id| trunk.contains(id)).map(CommitId::new))
    }

    /// Those of `tip` and its first parents that change the file at `path`, latest first.
    pub fn versions_on_line(&self, tip: &str, path: &str) -> Result<Vec<CommitId>> {
        let path = format!(":(top,literal){path}");
        let listed = self.git.text(&[
            "rev-list",
            "--first-parent",
            "--end-of-options",
            tip,
            "--",
            &path,
        ])?;
        Ok(listed.lines().map(CommitId::new).collect())
    }

    /// The latest ancestor of `commit` that one of `lines` has too.
    pub fn fork_point(&self, commit: &CommitId, lines: &[CommitId]) -> Option<CommitId> {
        let commits = [commit].into_iter().chain(lines).map(|id| &**id);
        let args = Vec::from_iter(["merge-base"].into_iter().chain(commits));
        self.git.text(&args).ok().map(CommitId::new)
    }

    /// Whether some branch, tag, remote or worktree still has this commit.
    pub fn is_in_use(&self, commit: &CommitId) -> bool {
        let refs = [
            "--not",
            "--exclude=refs/stash",
            "--exclude=refs/original/*",
            "--all",
            "--",
        ];
        let lost = self
            .git
            .text(&[&["rev-list", "-1", commit], &refs[..]].concat());
        lost.is_ok_and(|ids| ids.is_empty())
    }

    /// Whether `commit`, which a record names, is `tip` or one of its ancestors.
    pub fn is_ancestor(&self, commit: &str, tip: &CommitId) -> bool {
        let args = [
            "merge-base",
            "--is-ancestor",
            "--end-of-options",
            commit,
            tip,
        ];
        self.git.run(&args).is_ok()
    }

    /// The last few hundred ancestors of a commit, which spare as many questions to git.
    pub fn recent_ancestors(&self, commit: &CommitId) -> std::collections::HashSet<String> {
        let listed = self.git.text(&[
            "rev-list",
            "--max-count=500",
            "--end-of-options",
            commit,
            "--",
        ]);
        listed
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }
}
