//! A rebase that is under way.

use std::collections::{HashMap, HashSet};
use std::fs::OpenOptions;
use std::io::Write;

use super::{CommitId, Repo};

/// Kept among the rebase's own files, so that git removes it with them.
const STEPS_FILE: &str = "docket-steps";

pub struct Rebase<'a> {
    repo: &'a Repo,
    folder: &'static str,
}

/// The commits that were made while the rebase was at each of its sources.
pub struct RebaseSteps(HashMap<CommitId, HashSet<CommitId>>);

impl<'a> Rebase<'a> {
    pub fn under_way(repo: &'a Repo) -> Option<Self> {
        let mut folders = ["rebase-merge", "rebase-apply"].into_iter();
        let folder = folders.find(|folder| repo.git_dir.join(folder).is_dir())?;
        Some(Self { repo, folder })
    }

    /// The text of one of its state files.
    pub fn file(&self, name: &str) -> Option<String> {
        self.repo.state_file(&format!("{}/{name}", self.folder))
    }

    /// Notes that `commit` was made at this step, and returns the step's source.
    /// Without the note, only a proven link is kept.
    pub fn note(&self, commit: &CommitId) -> Option<CommitId> {
        let source = self.source()?;
        let path = self.repo.git_dir.join(self.folder).join(STEPS_FILE);
        let file = OpenOptions::new().create(true).append(true).open(path);
        let _ = file.and_then(|mut file| writeln!(file, "{source} {commit}"));
        Some(source)
    }

    pub fn steps(&self) -> RebaseSteps {
        let mut made: HashMap<_, HashSet<_>> = HashMap::new();
        let noted = self.file(STEPS_FILE).unwrap_or_default();
        for (source, commit) in noted.lines().filter_map(|line| line.split_once(' ')) {
            let commits = made.entry(CommitId::new(source)).or_default();
            commits.insert(CommitId::new(commit));
        }
        RebaseSteps(made)
    }

    /// The commit that this step replays. `exec` and `break` have none.
    fn source(&self) -> Option<CommitId> {
        if let Some(id) = self.file("original-commit") {
            return Some(CommitId::new(id.trim()));
        }
        let done = self.file("done")?;
        Some(self.repo.objects.commit(last_source(&done)?).ok()??.id)
    }
}

impl RebaseSteps {
    /// Whether any commit was made from `source`.
    pub fn was_used(&self, source: &CommitId) -> bool {
        self.0.contains_key(source)
    }

    pub fn made(&self, source: &CommitId, commit: &CommitId) -> bool {
        self.0.get(source).is_some_and(|made| made.contains(commit))
    }
}

/// The commit that the last of a rebase's steps names.
pub(crate) fn last_source(steps: &str) -> Option<&str> {
    let mut words = steps.lines().next_back()?.split_whitespace();
    words.next().filter(|it| !matches!(*it, "exec" | "x"))?;
    words.find(|word| !word.starts_with('-'))
}
