use std::cell::{Cell, OnceCell};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::run::Running;
use super::{CommitId, Config, Git, Objects, TreeId, paths};
use crate::{Error, Result};

const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// One worktree of a repository.
pub struct Repo {
    pub git: Git,
    /// This worktree's own git directory.
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// Where `git` runs, from the top of the worktree: empty, or ending in `/`.
    pub prefix: String,
    pub is_shallow: bool,
    pub objects: Objects,
    pub(super) objects_dir: PathBuf,
    pub(super) is_sha256: bool,
    config: OnceCell<Config>,
    config_under_way: Cell<Option<Running>>,
}

impl Repo {
    /// Finds the repository around git's directory.
    pub fn discover(git: Git) -> Result<Self> {
        let found = git.run(&[
            "rev-parse",
            "--path-format=absolute",
            "--git-dir",
            "--git-common-dir",
            "--git-path",
            "objects",
            "--show-object-format",
            "--is-shallow-repository",
            "--show-prefix",
        ]);
        let found = found.map_err(|error| match error.hint() {
            Some(_) => error,
            None => error.with_hint("run docket inside a git repository, or name one with -C DIR"),
        })?;
        let lines: Vec<&[u8]> = found.split(|byte| *byte == b'\n').collect();
        let [
            git_dir,
            common_dir,
            objects_dir,
            format @ (b"sha1" | b"sha256"),
            shallow,
            prefix,
            ..,
        ] = lines[..]
        else {
            return Err(Error::input("cannot tell where this repository is")
                .with_hint("use git 2.39 or later, in a folder whose path has no line break"));
        };
        let path = |bytes| Path::new(OsStr::from_bytes(bytes)).to_owned();
        Ok(Self {
            git_dir: path(git_dir),
            common_dir: path(common_dir),
            objects_dir: path(objects_dir),
            prefix: String::from_utf8_lossy(prefix).into_owned(),
            is_shallow: shallow == b"true",
            is_sha256: format == b"sha256",
            objects: Objects::new(git.clone()),
            config: OnceCell::new(),
            config_under_way: Cell::new(None),
            git,
        })
    }

    /// The same, for work that will read settings and objects at once. Git starts on those meanwhile.
    pub fn discover_eagerly(git: Git) -> Result<Self> {
        let (objects, config) = (Objects::new(git.clone()), Config::start(&git)?);
        objects.start_ahead();
        Ok(Self {
            objects,
            config_under_way: Cell::new(Some(config)),
            ..Self::discover(git)?
        })
    }

    /// Starts reading the configuration now, beside whatever comes before its first use.
    pub fn prefetch_config(&self) -> Result<()> {
        if self.config.get().is_none() {
            self.config_under_way.set(Some(Config::start(&self.git)?));
        }
        Ok(())
    }

    pub fn config(&self) -> Result<&Config> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let running = self
            .config_under_way
            .take()
            .map_or_else(|| Config::start(&self.git), Ok)?;
        let config = Config::finish(running)?;
        Ok(self.config.get_or_init(|| config))
    }

    /// Git's name for this worktree; empty for the main one.
    pub fn worktree(&self) -> String {
        let name = self
            .git_dir
            .file_name()
            .filter(|_| self.git_dir != self.common_dir);
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The top of the worktree. A bare repository has none.
    pub fn top(&self) -> Result<PathBuf> {
        let top = self.git.run(&["rev-parse", "--show-toplevel"])?;
        Ok(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)).into())
    }

    pub fn empty_tree(&self) -> TreeId {
        TreeId::new(match self.is_sha256 {
            true => EMPTY_TREE_SHA256,
            false => EMPTY_TREE_SHA1,
        })
    }

    /// The commit that is checked out. A new branch has none.
    pub fn head(&self) -> Result<Option<CommitId>> {
        Ok(self.objects.commit("HEAD")?.map(|head| head.id))
    }

    /// The text of one of git's state files, such as `MERGE_HEAD`, if it is there.
    pub fn state_file(&self, name: &str) -> Option<String> {
        let bytes = std::fs::read(self.git_dir.join(name)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A path as the user typed it here, from the top of the worktree.
    pub fn path_from_top(&self, typed: &str) -> String {
        let joined = match self.top().ok().filter(|_| typed.starts_with('/')) {
            Some(top) => Path::new(typed)
                .strip_prefix(top)
                .unwrap_or(Path::new(typed))
                .to_string_lossy()
                .into_owned(),
            None => format!("{}{typed}", self.prefix),
        };
        paths::normalise(&joined)
    }
}
