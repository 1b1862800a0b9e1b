//! Fetches a pull request's commits. Nothing of it is checked out, and a fork is never contacted.

use std::collections::HashMap;

use super::pull::Pull;
use crate::git::{CommitId, CommitObject, Delta, Repo};
use crate::text::{mask, short_commit};
use crate::{Error, Result};

pub struct Branch<'a> {
    pub repo: &'a Repo,
    remote: &'a str,
    pub head: CommitObject,
    /// What it lands on: the base branch or, once it has landed, that as it was. A whole ref or an id.
    pub into: String,
    /// Parents first.
    pub commits: Vec<CommitObject>,
    pub deltas: Vec<Delta>,
    /// The commits as of each head that was asked for. `None` if that head is gone.
    earlier: HashMap<String, Option<Vec<CommitObject>>>,
}

impl<'a> Branch<'a> {
    pub fn fetch(repo: &'a Repo, remote: &'a str, pull: &Pull) -> Result<Self> {
        let (number, base) = (pull.number, &pull.base);
        if repo.is_shallow {
            return Err(Error::input(
                "this is a shallow clone, so commits of the pull request may be missing",
            )
            .with_hint("run `git fetch --unshallow`, or check out with `fetch-depth: 0`"));
        }
        // A short name could be a tag's, which anyone who may push can make.
        let mut into = format!("refs/remotes/{remote}/{base}");
        repo.git
            .run(&["check-ref-format", &into])
            .map_err(|_| Error::input(format!("`{base}` is no branch's name")))?;
        fetch(
            repo,
            remote,
            &[
                &format!("+refs/heads/{base}:{into}"),
                &format!("+refs/pull/{number}/head:refs/docket-pulls/{number}"),
            ],
        )?;
        let head = obtain(repo, remote, &pull.head)?.ok_or_else(|| {
            Error::input(format!(
                "{remote} does not have {}, the head of pull request {number}",
                short_commit(&pull.head)
            ))
            .with_hint("run it again; the pull request may just have been pushed to")
        })?;
        if let Some(merge) = &pull.merge {
            let tip = repo.objects.require_commit(&into)?.id;
            let made = merge.commit.as_ref().filter(|id| **id != head.id);
            let made = made
                .map(|id| repo.objects.recorded_commit(id))
                .transpose()?
                .flatten();
            let below = made.and_then(|it| it.parents.first().cloned());
            let mut before = below
                .into_iter()
                .chain(pull.base_commit.clone().map(CommitId::new));
            if let Some(id) =
                before.find(|id| repo.is_ancestor(id, &tip) && !repo.is_ancestor(&head.id, id))
            {
                into = id.to_string();
            }
        }
        let commits = repo.range(&[format!("{into}..{}", head.id)])?;
        let deltas = repo.deltas(&Vec::from_iter(&commits))?;
        Ok(Self {
            repo,
            remote,
            head,
            into,
            commits,
            deltas,
            earlier: HashMap::new(),
        })
    }

    /// Its commits when `head` was its head, parents first. `None` if the forge no longer has that.
    pub fn as_of(&mut self, head: &str) -> Result<Option<&[CommitObject]>> {
        if !self.earlier.contains_key(head) {
            let commits = obtain(self.repo, self.remote, head)?
                .map(|_| self.repo.range(&[format!("{}..{head}", self.into)]));
            self.earlier.insert(head.to_owned(), commits.transpose()?);
        }
        Ok(self.earlier.get(head).and_then(Option::as_deref))
    }
}

/// The head by git's word, for when the API gives none.
pub fn listed_head(repo: &Repo, remote: &str, number: u64) -> Option<String> {
    let name = format!("refs/pull/{number}/head");
    let listed = repo.git.text(&["ls-remote", "--", remote, &name]).ok()?;
    listed
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .find(|it| it.1 == name)
        .map(|it| it.0.to_owned())
}

/// A head that was pushed over is on no ref, but a forge keeps it for a while.
fn obtain(repo: &Repo, remote: &str, id: &str) -> Result<Option<CommitObject>> {
    match repo.objects.recorded_commit(id)? {
        None if fetch(repo, remote, &[id]).is_ok() => repo.objects.recorded_commit(id),
        found => Ok(found),
    }
}

fn fetch(repo: &Repo, remote: &str, refspecs: &[&str]) -> Result<()> {
    let args = [
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-recurse-submodules",
        "--no-write-fetch-head",
        "--no-auto-gc",
        "--",
        remote,
    ];
    let failed = |error: Error| {
        Error::input(mask(&error.to_string()))
            .with_hint(format!("check that `git fetch {remote}` works here"))
    };
    repo.git
        .run(&[&args, refspecs].concat())
        .map(drop)
        .map_err(failed)
}
