//! Putting Docket into git's hooks, taking it out, and proving that it runs.

pub(crate) mod calls;
mod folder;
pub(crate) mod managers;
pub mod probe;
pub mod push;
pub(crate) mod script;
mod state;
mod status;
pub mod worktrees;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::git::Repo;
use crate::{Error, Result};
use folder::Folder;
pub use state::{HookStatus, State};
pub use status::{is_active, status};

/// The hook that can refuse a commit.
pub const GATE: &str = "commit-msg";
/// Every hook that Docket needs.
pub const NAMES: [&str; 5] = [
    GATE,
    "post-commit",
    "post-merge",
    "post-rewrite",
    "post-applypatch",
];

/// In the common git directory, apart from the store: `uninstall` removes one and keeps the other.
const HOME: &str = "docket-install";
const LAUNCHER: &str = "docket";
const BASELINE: &str = "since";
const MADE_FOLDER: &str = "made-hooks-folder";

/// A gate that has been seen to run.
#[derive(Debug, Serialize)]
pub struct Installed {
    pub hooks: Vec<HookStatus>,
    pub notes: Vec<String>,
}

/// What `uninstall` did.
#[derive(Debug, Default, Serialize)]
pub struct Removed {
    pub removed: Vec<&'static str>,
    /// The hooks that are back in their place.
    pub restored: Vec<&'static str>,
    /// The coding agents' files that were changed or removed.
    pub agent_files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

/// Makes every hook run `binary`, or fails with the lines that the user must add.
pub fn install(repo: &Repo, binary: &Path) -> Result<Installed> {
    let binary = std::path::absolute(binary).map_err(|error| Error::file(binary, error))?;
    let home = home(repo);
    fs::create_dir_all(&home).map_err(|error| Error::unwritable(&home, error))?;
    write_executable(&home.join(LAUNCHER), &script::launcher(&binary))?;

    let folder = Folder::active(repo)?;
    let mut notes = Vec::new();
    if folder.is_private {
        if !folder.path.exists() {
            fs::create_dir_all(&folder.path)
                .and_then(|()| fs::write(home.join(MADE_FOLDER), ""))
                .map_err(|error| Error::unwritable(&folder.path, error))?;
        }
        for name in NAMES {
            if !managers::is_left_to_user(repo, &folder, name)? {
                folder.put(name, &binary, &mut notes)?;
            }
        }
    }
    let hooks = status(repo)?;
    let broken: Vec<_> = hooks.iter().filter(|hook| !hook.runs()).collect();
    if let Some(first) = broken.first() {
        let cause = format!("the gate is not installed: {}", first.detail);
        return Err(Error::refused(cause).with_hint(managers::instructions(repo, &folder, &broken)));
    }
    let heads = repo.git.text(&["worktree", "list", "--porcelain"])?;
    let heads = heads.lines().filter_map(|line| line.strip_prefix("HEAD "));
    let baseline = home.join(BASELINE);
    fs::write(&baseline, heads.collect::<Vec<_>>().join("\n"))
        .map_err(|error| Error::unwritable(&baseline, error))?;
    notes.extend(warnings(repo)?);
    notes.extend(
        worktrees::check(repo)
            .and_then(Result::err)
            .map(|fault| fault.to_string()),
    );
    Ok(Installed { hooks, notes })
}

/// Puts back the hooks that were there before. The store stays.
pub fn uninstall(repo: &Repo) -> Result<Removed> {
    let mut removed = Removed::default();
    let (home, active) = (home(repo), Folder::active(repo)?);
    // `core.hooksPath` may have been set since the hooks went in.
    for folder in [&Folder::default_of(repo), &active] {
        if folder.is_private {
            folder.take_out(&mut removed)?;
            removed
                .removed
                .extend(push::uninstall(&folder.path).then_some("pre-push"));
            if home.join(MADE_FOLDER).exists() {
                // It stays if anything else has moved in.
                let _ = fs::remove_dir(&folder.path);
            }
        }
    }
    if home.exists() {
        fs::remove_dir_all(&home).map_err(|error| Error::unwritable(&home, error))?;
    }
    let mut callers: Vec<_> = NAMES
        .iter()
        .filter_map(|name| managers::caller(repo, &active, name))
        .collect();
    callers.dedup();
    removed.notes.extend(callers.iter().map(|file| {
        let file = file.display();
        format!("{file} still has lines that call Docket; it is yours, so it was left as it is")
    }));
    Ok(removed)
}

/// The commit that each worktree was on when the gate was last installed.
pub fn baseline(repo: &Repo) -> Option<Vec<String>> {
    let heads = fs::read_to_string(home(repo).join(BASELINE)).ok()?;
    Some(heads.lines().map(str::to_owned).collect())
}

/// What could stop a gate that runs today.
pub fn warnings(repo: &Repo) -> Result<Vec<String>> {
    let folder = Folder::active(repo)?;
    let warnings = [
        managers::warning(repo, &folder),
        worktrees::warning(repo, &folder),
    ];
    Ok(warnings.into_iter().flatten().collect())
}

/// The folder for what `init` must remember.
pub fn home(repo: &Repo) -> PathBuf {
    repo.common_dir.join(HOME)
}

fn write_executable(path: &Path, script: &[u8]) -> Result<()> {
    super::replace::replace_file(path, script, fs::Permissions::from_mode(0o755))
        .map_err(|error| Error::unwritable(path, error))
}
