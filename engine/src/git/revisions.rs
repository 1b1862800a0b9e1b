//! Revisions and ranges, as users type them.

use super::{CommitId, CommitObject, Repo};
use crate::{Error, Result};

/// Whether git reads `spec` as a set of commits, not as one.
pub fn is_range(spec: &str) -> bool {
    let is_search = spec.starts_with(":/");
    !is_search
        && (spec.starts_with('^')
            || ["..", "^!", "^@", "^-"]
                .iter()
                .any(|mark| spec.contains(mark)))
}

impl Repo {
    /// The commits that `git log` would list for `specs`, parents first.
    pub fn range(&self, specs: &[String]) -> Result<Vec<CommitObject>> {
        self.range_with(&[], specs)
    }

    /// The commits of a range, unless the clone might be hiding some.
    pub fn whole_range(&self, specs: &[String]) -> Result<Vec<CommitObject>> {
        self.require_whole()?;
        match specs {
            [] => Ok(Vec::new()),
            _ => self.range(specs),
        }
    }

    pub fn require_whole(&self) -> Result<()> {
        if self.is_shallow {
            return Err(Error::input(
                "this is a shallow clone, so commits of the range may be missing",
            )
            .with_hint("run `git fetch --unshallow`, or check out with `fetch-depth: 0`"));
        }
        Ok(())
    }

    /// Fails as [`Repo::range`] would, without walking the history.
    pub fn check_range(&self, specs: &[String]) -> Result<()> {
        self.range_with(&["--no-walk", "--max-count=0"], specs)
            .map(drop)
    }

    fn range_with(&self, flags: &[&str], specs: &[String]) -> Result<Vec<CommitObject>> {
        let mut args = [flags, &["--end-of-options"]].concat();
        args.extend(specs.iter().map(String::as_str).chain(["--"]));
        let unknown = |_| {
            Error::input(format!("unknown revision in `{}`", specs.join(" ")))
                .with_hint("give a revision, or a range such as main..topic; `git fetch` may bring what is missing")
        };
        // Git lists nothing for the name of a tree or a blob, which must not pass for an empty range.
        for spec in specs {
            if !is_range(spec) {
                self.objects.require_commit(spec)?;
                continue;
            }
            let tip = spec
                .split_once("..")
                .map(|(_, it)| it.trim_start_matches('.'));
            let exists = |name: &&str| matches!(self.objects.read(name, 0), Ok(Some(_)));
            for name in tip.into_iter().chain([&**spec]).filter(exists) {
                self.objects.require_commit(name)?;
            }
        }
        self.list(&args, "").map_err(unknown)
    }

    /// Gives each id that `git rev-list` finds, latest first, without holding them all.
    pub fn each_id(&self, flags: &[&str], specs: &[String], each: impl FnMut(&str)) -> Result<()> {
        let specs = Vec::from_iter(specs.iter().map(String::as_str));
        self.git
            .start(&[&["rev-list"], flags, &["--end-of-options"], &specs, &["--"]].concat())?
            .each_line(each)
    }

    /// What `git rev-list` finds, parents first.
    pub(super) fn list(&self, args: &[&str], input: &str) -> Result<Vec<CommitObject>> {
        let list = [
            "rev-list",
            "--topo-order",
            "--reverse",
            "--header",
            "--encoding=none",
        ];
        let listed = self.git.feed(&[&list, args].concat(), input.as_bytes())?;
        let listed = String::from_utf8_lossy(&listed);
        let records = listed.split_terminator('\0');
        Ok(records.map(CommitObject::parse_listed).collect())
    }

    /// The ids in the history of `tips` and not in that of `since`, latest first. With `paths`,
    /// only those that change one.
    pub fn ids_changing(
        &self,
        tips: &[CommitId],
        since: Option<&str>,
        paths: &[&str],
    ) -> Result<Vec<String>> {
        let mut input: String = tips.iter().map(|tip| format!("{tip}\n")).collect();
        input.extend(since.map(|since| format!("^{since}\n")));
        let paths = paths.iter().map(|path| format!(":(top,literal){path}"));
        let args = ["rev-list", "--full-history", "--stdin", "--"].map(str::to_owned);
        let listed = self.git.feed(
            &Vec::from_iter(args.into_iter().chain(paths)),
            input.as_bytes(),
        )?;
        Ok(String::from_utf8_lossy(&listed)
            .lines()
            .map(str::to_owned)
            .collect())
    }

    /// Like [`Repo::range`], except that a lone revision means just that commit.
    pub fn commits(&self, specs: &[String]) -> Result<Vec<CommitObject>> {
        if specs.iter().any(|spec| is_range(spec)) {
            return self.range(specs);
        }
        let mut commits: Vec<CommitObject> = Vec::new();
        for spec in specs {
            let commit = self.objects.require_commit(spec)?;
            if commits.iter().all(|held| held.id != commit.id) {
                commits.push(commit);
            }
        }
        Ok(commits)
    }

    /// The latest entries of `HEAD`'s reflog, newest first: where it went, and by what action.
    pub fn reflog(&self, entries_max: u32) -> Result<Vec<(CommitId, String)>> {
        let log = ["log", "--walk-reflogs", "--no-show-signature"];
        let rest = [&format!("-{entries_max}"), "--format=%H %gs", "HEAD", "--"];
        let listed = self.git.text(&[&log[..], &rest].concat())?;
        let entries = listed.lines().filter_map(|line| line.split_once(' '));
        Ok(entries
            .map(|(id, action)| (CommitId::new(id), action.to_owned()))
            .collect())
    }
}
