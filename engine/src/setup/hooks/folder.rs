//! A folder of hooks, and the folder beside it where the earlier hooks are kept.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::script::{self, Earlier};
use super::{NAMES, Removed, write_executable};
use crate::git::Repo;
use crate::{Error, Result};

/// What pre-commit, prek and lefthook add to the name of a hook that is in their way.
pub const DISPLACED: [&str; 2] = ["legacy", "old"];

pub struct Folder {
    pub path: PathBuf,
    /// Whether it is inside this repository's git directory, so neither shared nor tracked.
    pub is_private: bool,
}

impl Folder {
    /// Where git looks for hooks.
    pub fn active(repo: &Repo) -> Result<Self> {
        let path = repo
            .git
            .run(&["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
        let path = match path {
            Ok(path) => OsStr::from_bytes(path.strip_suffix(b"\n").unwrap_or(&path)).into(),
            // Git cannot resolve a path below one that is missing.
            Err(error) => repo
                .top()?
                .join(repo.config()?.get("core.hooksPath").ok_or(error)?),
        };
        Ok(Self::at(repo, path))
    }

    /// Where git looks without `core.hooksPath`.
    pub fn default_of(repo: &Repo) -> Self {
        Self::at(repo, repo.common_dir.join("hooks"))
    }

    fn at(repo: &Repo, path: PathBuf) -> Self {
        let path = path.canonicalize().unwrap_or(path);
        Self {
            is_private: path
                .parent()
                .is_some_and(|parent| parent.starts_with(&repo.common_dir)),
            path,
        }
    }

    pub fn kept_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        format!("{}.before-docket", name.to_string_lossy())
    }

    pub fn kept(&self) -> PathBuf {
        self.path.with_file_name(self.kept_name())
    }

    /// Makes the hook `name` ours, keeping whatever was there.
    pub fn put(&self, name: &str, binary: &Path, notes: &mut Vec<String>) -> Result<()> {
        let (hook, kept) = (self.path.join(name), self.kept().join(name));
        match script::parse(&own_text(&hook)) {
            Some(ours) if ours.is_edited(name, &self.kept_name()) => {
                return write_executable(&hook, &ours.pointed_at(binary));
            }
            Some(_) => {}
            None if is_there(&hook) => {
                let keep = |notes| {
                    self.undo_displacement(name, notes)?;
                    fs::create_dir_all(self.kept())?;
                    self.keep_aliases(name)?;
                    fs::rename(&hook, &kept)
                };
                keep(notes).map_err(|error| Error::unwritable(&kept, error))?;
            }
            None => {}
        }
        let folder = self.kept_name();
        let earlier = is_there(&kept).then(|| Earlier {
            folder: &folder,
            is_pre_commit: is_pre_commit(&kept),
        });
        write_executable(&hook, &script::hook(name, binary, earlier.as_ref()))
    }

    /// Leaves the folder as it would be had Docket never been in it.
    pub fn take_out(&self, removed: &mut Removed) -> Result<()> {
        let mut take_out = || {
            for name in NAMES {
                self.take_out_hook(name, removed)?;
            }
            self.empty_kept(&mut removed.notes)
        };
        take_out().map_err(|error| Error::unwritable(&self.path, error))
    }

    fn take_out_hook(&self, name: &'static str, removed: &mut Removed) -> io::Result<()> {
        let (hook, kept) = (self.path.join(name), self.kept().join(name));
        match script::parse(&own_text(&hook)) {
            Some(ours) if ours.is_edited(name, &self.kept_name()) => {
                let copy = self.set_aside(&hook, name)?;
                let note = format!(
                    "{name} had been edited, so it is kept as {}",
                    copy.display()
                );
                removed.notes.push(note);
                removed.removed.push(name);
            }
            Some(_) => {
                fs::remove_file(&hook)?;
                removed.removed.push(name);
            }
            None if is_there(&hook) => return self.undo_displacement(name, &mut removed.notes),
            None => {}
        }
        if is_there(&kept) {
            fs::rename(kept, hook)?;
            removed.restored.push(name);
        }
        Ok(())
    }

    /// Another tool has put its hook in place of ours. The kept hook gets what ours got.
    fn undo_displacement(&self, name: &str, notes: &mut Vec<String>) -> io::Result<()> {
        let (hook, kept) = (self.path.join(name), self.kept().join(name));
        let is_reinstalled = fs::read(&kept)
            .is_ok_and(|kept| fs::read(&hook).is_ok_and(|hook| hook == kept))
            || is_pre_commit(&kept) && is_pre_commit(&hook);
        if is_reinstalled {
            fs::remove_file(&kept)?;
        }
        for suffix in DISPLACED {
            let displaced = hook.with_extension(suffix);
            if script::parse(&own_text(&displaced)).is_some() {
                fs::remove_file(&displaced)?;
                if is_there(&kept) {
                    fs::rename(&kept, displaced)?;
                }
            }
        }
        if is_there(&kept) {
            let copy = self.set_aside(&kept, name)?;
            notes.push(format!(
                "{name} was replaced after Docket went in; the hook from before is now {}",
                copy.display()
            ));
        }
        Ok(())
    }

    /// A hook that is a link to `name` must go on reaching the earlier hook under its own name.
    fn keep_aliases(&self, name: &str) -> io::Result<()> {
        let hook = self.path.join(name);
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let Ok(target) = fs::read_link(entry.path()) else {
                continue;
            };
            let target = self.path.join(target);
            let is_alias = target.file_name() == hook.file_name()
                && target
                    .parent()
                    .and_then(|dir| dir.canonicalize().ok())
                    .as_ref()
                    == Some(&self.path);
            let alias = self.kept().join(entry.file_name());
            if is_alias && !NAMES.iter().any(|ours| entry.file_name() == *ours) && !is_there(&alias)
            {
                symlink(name, alias)?;
            }
        }
        Ok(())
    }

    /// Drops the links to neighbours, and brings back any file that a kept hook made beside itself.
    fn empty_kept(&self, notes: &mut Vec<String>) -> io::Result<()> {
        if !self.kept().is_dir() {
            return Ok(());
        }
        for entry in fs::read_dir(self.kept())? {
            let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            if path.is_symlink() {
                fs::remove_file(path)?;
            } else if is_there(&self.path.join(&name)) {
                let copy = self.set_aside(&path, &name.to_string_lossy())?;
                notes.push(format!("a file that a hook made is now {}", copy.display()));
            } else {
                fs::create_dir_all(&self.path)?;
                fs::rename(path, self.path.join(name))?;
            }
        }
        fs::remove_dir(self.kept())
    }

    /// Moves a file to a free name that git does not run.
    fn set_aside(&self, file: &Path, name: &str) -> io::Result<PathBuf> {
        let mut copies =
            (1..u32::MAX).map(|number| self.path.join(format!("{name}.saved-{number}")));
        let copy = copies
            .find(|copy| !is_there(copy))
            .ok_or(io::ErrorKind::AlreadyExists)?;
        fs::rename(file, &copy)?;
        Ok(copy)
    }
}

/// A link is never ours, even if it leads to a script that is.
pub fn own_text(path: &Path) -> Vec<u8> {
    if path.is_symlink() {
        return Vec::new();
    }
    fs::read(path).unwrap_or_default()
}

/// Unlike `exists`, true of a dangling link.
pub fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether the pre-commit framework wrote this hook, or prek, which works as it does.
pub fn is_pre_commit(hook: &Path) -> bool {
    let text = text(hook);
    text.contains("File generated by pre-commit") || text.contains("File generated by prek")
}

pub fn text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
