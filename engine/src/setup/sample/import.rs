//! Makes the sample's commits for real, so that `why`, `audit` and `report` have something to read.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use chrono::{DateTime, Utc};

use super::code::Patch;
use crate::git::{BlobId, CommitId, Repo};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Commit {
    pub id: CommitId,
    /// Git finds a commit by its id only once the import has ended.
    mark: u64,
}

pub struct NewCommit<'a> {
    /// With none, it stands for a commit that git has since pruned, and gets only an id.
    pub branch: Option<&'a str>,
    pub parents: &'a [Commit],
    pub author: (&'a str, &'a str),
    pub at: DateTime<Utc>,
    pub message: &'a str,
    pub patch: &'a Patch,
}

/// A running `git fast-import`.
pub struct Import<'a> {
    repo: &'a Repo,
    git: Child,
    unsent: String,
    marks: u64,
}

impl<'a> Import<'a> {
    pub fn start(repo: &'a Repo) -> Result<Self> {
        let mut command = repo.git.command(&["fast-import", "--quiet", "--done"]);
        let git = command.stdin(Stdio::piped()).spawn();
        Ok(Self {
            repo,
            git: git.map_err(|error| Error::unwritable(&repo.git_dir, error))?,
            unsent: String::new(),
            marks: 0,
        })
    }

    /// Stores files that no commit has, as `git add` does.
    pub fn stage(&mut self, patch: &Patch) {
        for text in patch.files().map(|file| &file.text) {
            let _ = write!(self.unsent, "blob\ndata {}\n{text}\n", text.len());
        }
    }

    pub fn commit(&mut self, new: &NewCommit) -> Result<Commit> {
        self.marks += 1;
        let (mark, (name, email), message) = (self.marks, new.author, new.message);
        let Some(branch) = new.branch else {
            let id = CommitId::new(&*BlobId::of(format!("pruned {mark}").as_bytes(), 40));
            return Ok(Commit { id, mark });
        };
        let (seconds, bytes) = (new.at.timestamp(), message.len() + 1);
        let _ = write!(
            self.unsent,
            "commit refs/heads/{branch}\nmark :{mark}\ncommitter {name} <{email}> {seconds} +0000\n\
             data {bytes}\n{message}\n"
        );
        for (word, parent) in ["from", "merge"].iter().zip(new.parents) {
            let _ = writeln!(self.unsent, "{word} :{}", parent.mark);
        }
        for file in new.patch.files() {
            let (path, bytes, text) = (&file.path, file.text.len(), &file.text);
            let _ = write!(
                self.unsent,
                "M 100644 inline {path}\ndata {bytes}\n{text}\n"
            );
        }
        let id = CommitId::new(self.ask(&format!("\nget-mark :{mark}\n"))?);
        Ok(Commit { id, mark })
    }

    pub fn finish(mut self) -> Result<()> {
        self.send("done\n").map_err(|error| self.failure(error))?;
        match self.git.wait() {
            Ok(status) if status.success() => Ok(()),
            _ => Err(self.failure(io::Error::other("git fast-import failed"))),
        }
    }

    fn send(&mut self, command: &str) -> io::Result<()> {
        let stream = std::mem::take(&mut self.unsent) + command;
        let stdin = self.git.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(stream.as_bytes())
    }

    fn ask(&mut self, command: &str) -> Result<String> {
        let answer = self.send(command).and_then(|()| {
            // Git prints one line and then waits, so the buffer takes nothing of the next answer.
            let stdout = self.git.stdout.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
            let line = BufReader::new(stdout).lines().next();
            line.ok_or(io::ErrorKind::UnexpectedEof)?
        });
        answer.map_err(|error| self.failure(error))
    }

    /// Git's own complaint, if it made one.
    fn failure(&mut self, error: io::Error) -> Error {
        self.git.stdin = None;
        let complaint = self
            .git
            .stderr
            .take()
            .and_then(|it| io::read_to_string(it).ok());
        let cause = complaint.filter(|it| !it.is_empty());
        Error::unwritable(&self.repo.git_dir, &*cause.unwrap_or(error.to_string()))
    }
}
