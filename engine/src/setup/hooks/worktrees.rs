//! Worktrees share git's hooks, but not the files that a hook manager reads.

use std::path::PathBuf;

use super::calls::calls;
use super::folder::Folder;
use super::status::status;
use super::{NAMES, managers};
use crate::git::{Git, Repo};
use crate::{Error, Result};

/// The top of each worktree that is on disk.
pub fn tops(repo: &Repo) -> Result<Vec<PathBuf>> {
    let list = repo.git.text(&["worktree", "list", "--porcelain", "-z"])?;
    let tops = list
        .split('\0')
        .filter_map(|it| it.strip_prefix("worktree "));
    let tops = tops.map(PathBuf::from);
    Ok(tops.filter(|top| top.join(".git").exists()).collect())
}

/// Whether the hooks run in every other worktree. `None` if there is no other.
pub fn check(repo: &Repo) -> Option<Result<String>> {
    let here = repo.top().ok();
    let mut others = match tops(repo) {
        Ok(tops) => tops,
        Err(error) => return Some(Err(error)),
    };
    others.retain(|top| top.canonicalize().ok() != here);
    let fault = |top: &PathBuf| {
        let hooks = Repo::discover(Git::at(top)).and_then(|other| status(&other));
        let fault = match hooks {
            Ok(hooks) => hooks.into_iter().find(|hook| !hook.runs())?.detail,
            Err(error) => error.to_string(),
        };
        let top = top.display();
        Some(format!(
            "the gate is not whole in the worktree {top}: {fault}"
        ))
    };
    let faults = Vec::from_iter(others.iter().filter_map(fault));
    (!others.is_empty()).then(|| match faults.is_empty() {
        true => Ok("the hooks run in every worktree".to_owned()),
        false => Err(Error::refused(faults.join("\n")).with_hint("run `docket init` there")),
    })
}

/// A file of this worktree that calls Docket, but whose lines a new worktree would not get.
pub fn warning(repo: &Repo, folder: &Folder) -> Option<String> {
    let top = repo.top().ok()?;
    let is_everywhere = (repo.config().ok()?.get("core.hooksPath"))
        .is_some_and(|path| path.starts_with(['/', '~']));
    NAMES.into_iter().find_map(|name| {
        let caller = managers::caller(repo, folder, name)?;
        if caller.starts_with(&folder.path) && (folder.is_private || is_everywhere) {
            return None;
        }
        let path = caller.strip_prefix(&top).ok()?.to_str()?;
        let committed = repo.git.text(&["cat-file", "blob", &format!("HEAD:{path}")]);
        let is_committed = committed.is_ok_and(|text| calls(&text, name));
        (!is_committed).then(|| format!(
            "Docket's lines in {path} are not committed, so a new worktree will not run them; commit them, or copy that file into each worktree"
        ))
    })
}
