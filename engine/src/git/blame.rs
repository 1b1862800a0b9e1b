//! Which commit last changed a line, as `git blame` says.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::paths::{path_bytes, path_text};
use super::{CommitId, Repo};
use crate::{Error, Result};

/// A line, where it stood in the commit that last changed it.
#[derive(Debug, PartialEq, Eq)]
pub struct Blamed {
    pub commit: CommitId,
    /// From the top of the repository.
    pub path: String,
    pub line: u32,
}

impl Repo {
    /// A line of a file in the worktree or, if it is not there, in `HEAD`. The path is as typed.
    pub fn blame(&self, file: &str, line: u32) -> Result<Blamed> {
        // A sparse checkout leaves tracked files out.
        let is_checked_out = self.git.dir().join(file).symlink_metadata().is_ok();
        let mut blamed = self
            .run_blame((!is_checked_out).then_some("HEAD"), file.as_ref(), &[line])
            .map_err(|error| error.with_hint("give a tracked file and one of its lines"))?;
        let is_committed = |it: &Blamed| it.commit.bytes().any(|digit| digit != b'0');
        blamed.pop().filter(is_committed).ok_or_else(|| {
            Error::input(format!("line {line} of {file} is not committed yet"))
                .with_hint("commit it, or ask about another line")
        })
    }

    /// Some lines of a file in a commit. The path is from the top of the repository.
    pub fn blame_in(&self, commit: &CommitId, path: &str, lines: &[u32]) -> Result<Vec<Blamed>> {
        let up = "../".repeat(self.prefix.matches('/').count());
        let file = [up.as_bytes(), &path_bytes(path)].concat();
        self.run_blame(Some(commit), OsStr::from_bytes(&file), lines)
    }

    fn run_blame(
        &self,
        revision: Option<&str>,
        file: &OsStr,
        lines: &[u32],
    ) -> Result<Vec<Blamed>> {
        // An ignored revision or a text conversion would name a commit that did not write the line.
        let blame =
            "-c core.quotepath=true blame --line-porcelain --no-textconv --no-ignore-revs-file";
        let mut args = Vec::from_iter(blame.split(' ').map(OsString::from));
        args.extend(lines.iter().map(|line| format!("-L{line},{line}").into()));
        args.extend(revision.into_iter().chain(["--"]).map(OsString::from));
        args.push(file.to_owned());
        Ok(parse(&self.git.text(&args)?))
    }
}

/// Each line has a heading, then facts of which the last is its file's name, then itself.
pub(crate) fn parse(porcelain: &str) -> Vec<Blamed> {
    let (mut blamed, mut heading) = (Vec::new(), None);
    for text in porcelain.split('\n') {
        match (heading, text.strip_prefix("filename ")) {
            _ if text.starts_with('\t') => heading = None,
            (None, _) => heading = text.split_once(' '),
            (Some((commit, numbers)), Some(name)) => {
                let line = numbers.split(' ').next().and_then(|it| it.parse().ok());
                blamed.extend(line.map(|line| Blamed {
                    commit: CommitId::new(commit),
                    path: path_text(&path_bytes(name)),
                    line,
                }));
            }
            _ => {}
        }
    }
    blamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_keeps_the_name_and_number_that_it_was_written_with() {
        let porcelain = "aa 7 9 1\nsummary filename x\nfilename old name.py\n\tfilename y\n\
                         bb 1 10\nfilename \"caf\\303\\251\\t\\\\t\"\n\t";
        let read = parse(porcelain).into_iter();
        assert_eq!(
            Vec::from_iter(read.map(|it| format!("{} {}:{}", it.commit, it.path, it.line))),
            ["aa old name.py:7", "bb café\t\\t:1"]
        );
    }
}
