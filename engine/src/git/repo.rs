use std::cell::{Cell, OnceCell};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::run::Running;
use super::{CommitId, Config, Git, Objects, TreeId, paths, raw_diff};
use crate::{Error, Result};

const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";
/// The variables that move a part of the repository.
const LAYOUT_VARIABLES: [&str; 4] = [
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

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
    is_sha256: OnceCell<bool>,
    config: OnceCell<Config>,
    config_under_way: Cell<Option<Running>>,
    /// The index against `HEAD`.
    pub(super) staged_under_way: Cell<Option<Running>>,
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
            objects_dir: path(objects_dir),
            prefix: String::from_utf8_lossy(prefix).into_owned(),
            is_shallow: shallow == b"true",
            is_sha256: (format == b"sha256").into(),
            ..Self::laid_out(git, path(git_dir), path(common_dir))
        })
    }

    /// The same, without asking git if it has started a commit's hook in the usual way.
    pub fn discover_in_hook(git: Git) -> Result<Self> {
        // With this variable, git has accepted the repository and moved to the top of the worktree.
        let is_usual = env::var_os("GIT_INDEX_FILE").is_some()
            && LAYOUT_VARIABLES.iter().all(|it| env::var_os(it).is_none());
        let git_dir = git
            .dir()
            .join(env::var_os("GIT_DIR").unwrap_or(".git".into()));
        let folders = git_dir
            .canonicalize()
            .ok()
            .filter(|_| is_usual)
            .and_then(|git_dir| {
                let link = fs::read(git_dir.join("commondir")).unwrap_or_default();
                let common_dir = git_dir
                    .join(OsStr::from_bytes(link.trim_ascii_end()))
                    .canonicalize()
                    .ok()?;
                common_dir
                    .join("objects")
                    .is_dir()
                    .then_some((git_dir, common_dir))
            });
        match folders {
            Some((git_dir, common_dir)) => Ok(Self::laid_out(git, git_dir, common_dir)),
            None => Self::discover(git),
        }
    }

    /// As `git help repository-layout` describes it, seen from the top.
    fn laid_out(git: Git, git_dir: PathBuf, common_dir: PathBuf) -> Self {
        Self {
            objects_dir: common_dir.join("objects"),
            prefix: String::new(),
            is_shallow: common_dir.join("shallow").exists(),
            is_sha256: OnceCell::new(),
            objects: Objects::new(git.clone()),
            config: OnceCell::new(),
            config_under_way: Cell::new(None),
            staged_under_way: Cell::new(None),
            git_dir,
            common_dir,
            git,
        }
    }

    /// Starts git on all that the gate will ask it. Each question reports its own failure.
    pub fn prefetch_for_gate(&self) {
        let _ = self.prefetch_config();
        self.objects.start_ahead();
        (self.staged_under_way).set(raw_diff::start_staged(&self.git, "HEAD").ok());
    }

    pub(super) fn is_sha256(&self) -> bool {
        let format = || self.git.text(&["rev-parse", "--show-object-format"]);
        *(self.is_sha256).get_or_init(|| format().is_ok_and(|it| it == "sha256"))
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
        TreeId::new(match self.is_sha256() {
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
        let bytes = fs::read(self.git_dir.join(name)).ok()?;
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
