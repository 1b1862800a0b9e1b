//! Reads objects through one long-lived `git cat-file`.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use chrono::{DateTime, Utc};
use docket_events::Entry;

use super::Git;
use crate::rules::content::{Content, FILE_BYTES_MAX, SUBMODULE_MODE, is_absent};
use crate::{Error, Result};

const COMMIT_BYTES_MAX: usize = 16 << 20;
const COMMITS_AT_ONCE: usize = 20_000;

/// An object, or as much of it as was asked for.
#[derive(Debug)]
pub struct Object {
    pub id: String,
    pub kind: String,
    pub size: u64,
    pub bytes: Vec<u8>,
}

/// A commit, read from its own bytes: `git log` would transcode the message and obey grafts.
#[derive(Clone, Debug)]
pub struct CommitObject {
    pub id: String,
    pub tree: String,
    pub parents: Vec<String>,
    pub author_name: String,
    pub author: String,
    pub authored_at: DateTime<Utc>,
    pub committed_at: DateTime<Utc>,
    pub message: String,
}

pub struct Objects {
    git: Git,
    process: RefCell<Option<(Child, BufReader<ChildStdout>)>>,
}

impl Objects {
    pub(crate) fn new(git: Git) -> Self {
        Self {
            git,
            process: RefCell::new(None),
        }
    }

    /// The object that `name` stands for, cut to `bytes_max`. `None` if there is not exactly one.
    pub fn read(&self, name: &str, bytes_max: usize) -> Result<Option<Object>> {
        if name.is_empty() || name.contains(['\n', '\r', '\0']) {
            return Ok(None);
        }
        let mut process = self.process.borrow_mut();
        let (mut child, mut output) = process.take().map_or_else(|| self.start(), Ok)?;
        match request(&mut child, &mut output, name, bytes_max) {
            Ok(object) => {
                *process = Some((child, output));
                Ok(object)
            }
            Err(error) => {
                drop((child.stdin.take(), output));
                let _ = child.wait();
                Err(Error::input(format!("git cannot read `{name}`: {error}"))
                    .with_hint("check the name; if it is right, run `git fsck`"))
            }
        }
    }

    /// The commit that `name` stands for, through any tag.
    pub fn commit(&self, name: &str) -> Result<Option<CommitObject>> {
        match self.read(name, COMMIT_BYTES_MAX)? {
            Some(object) if object.kind == "commit" => Ok(Some(CommitObject::parse(object))),
            Some(object) if object.kind == "tag" => {
                self.commit(&format!("{}^{{commit}}", object.id))
            }
            _ => Ok(None),
        }
    }

    /// Like [`Objects::commit`], for a name that must stand for one.
    pub fn require_commit(&self, name: &str) -> Result<CommitObject> {
        self.commit(name)?.ok_or_else(|| {
            Error::input(format!("unknown revision `{name}`: it names no commit here, or more than one"))
                .with_hint("`git log --oneline --all` lists the commits; a shallow clone needs `git fetch --unshallow`")
        })
    }

    /// The commits with these whole ids, without a round trip to git for each.
    pub fn commits(&self, ids: &[&str]) -> Result<Vec<CommitObject>> {
        let mut commits = Vec::with_capacity(ids.len());
        for ids in ids.chunks(COMMITS_AT_ONCE) {
            let input = ids.join("\n") + "\n";
            let output = self
                .git
                .feed(&["cat-file", "--batch", "--buffer"], input.as_bytes())?;
            let mut output = output.as_slice();
            for id in ids {
                let object = read_object(&mut output, COMMIT_BYTES_MAX).ok().flatten();
                commits.push(object.map_or_else(
                    || self.require_commit(id),
                    |object| Ok(CommitObject::parse(object)),
                )?);
            }
        }
        Ok(commits)
    }

    /// The whole of a blob, unless it is missing or too large to be read as text.
    pub fn blob(&self, name: &str) -> Option<Vec<u8>> {
        let blob = self.read(name, FILE_BYTES_MAX).ok()??;
        (blob.kind == "blob" && blob.size == blob.bytes.len() as u64).then_some(blob.bytes)
    }

    /// Both sides of a changed path.
    pub fn contents(&self, entry: &Entry) -> Result<(Content, Content)> {
        let side = |mode, id| {
            self.content(mode, id)?.ok_or_else(|| {
                Error::input(format!("object {id} of {} is missing", entry.path))
                    .with_hint("run `git fsck`")
            })
        };
        Ok((
            side(&entry.old_mode, &entry.old_id)?,
            side(&entry.new_mode, &entry.new_id)?,
        ))
    }

    /// What a tree entry holds. `None` if its object is gone.
    pub fn content(&self, mode: &str, id: &str) -> Result<Option<Content>> {
        Ok(if is_absent(id) {
            Some(Content::Absent)
        } else if mode == SUBMODULE_MODE {
            Some(Content::Submodule)
        } else {
            self.read(id, FILE_BYTES_MAX)?
                .map(|blob| Content::of_blob(blob.bytes, blob.size))
        })
    }

    fn start(&self) -> Result<(Child, BufReader<ChildStdout>)> {
        let args = ["cat-file", "--batch"];
        let mut command = self.git.command(&args);
        command.stdin(Stdio::piped()).stderr(Stdio::null());
        let mut child = self.git.spawn(command, &args)?.into_child();
        let Some(output) = child.stdout.take() else {
            let _ = child.wait();
            return Err(Error::input("git cat-file has no output"));
        };
        Ok((child, BufReader::with_capacity(64 << 10, output)))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        if let Some((mut child, _)) = self.process.take() {
            // Waiting closes its input, which ends it.
            let _ = child.wait();
        }
    }
}

fn request(
    child: &mut Child,
    output: &mut impl BufRead,
    name: &str,
    bytes_max: usize,
) -> io::Result<Option<Object>> {
    let input = child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
    input.write_all(format!("{name}\n").as_bytes())?;
    read_object(output, bytes_max)
}

fn read_object(output: &mut impl BufRead, bytes_max: usize) -> io::Result<Option<Object>> {
    let mut header = String::new();
    if output.read_line(&mut header)? == 0 {
        return Err(io::Error::other("no such revision, or a damaged object"));
    }
    let words: Vec<&str> = header.split_ascii_whitespace().collect();
    let [id, kind, size] = words[..] else {
        return Ok(None);
    };
    let Ok(size) = size.parse::<u64>() else {
        return Ok(None);
    };
    let kept = size.min(bytes_max as u64);
    let mut bytes = vec![0; kept as usize];
    output.read_exact(&mut bytes)?;
    io::copy(&mut output.take(size - kept + 1), &mut io::sink())?;
    Ok(Some(Object {
        id: id.to_owned(),
        kind: kind.to_owned(),
        size,
        bytes,
    }))
}

impl CommitObject {
    fn parse(object: Object) -> Self {
        let text = String::from_utf8_lossy(&object.bytes);
        let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let values = |name: &'static str| {
            headers
                .lines()
                .filter_map(move |line| line.strip_prefix(name))
        };
        let (author_name, author, authored_at) =
            identity(values("author ").next().unwrap_or_default());
        Self {
            id: object.id,
            tree: values("tree ").next().unwrap_or_default().to_owned(),
            // Git reads parents only from the lines straight after the tree.
            parents: (headers
                .lines()
                .skip(1)
                .map_while(|line| line.strip_prefix("parent ")))
            .map(str::to_owned)
            .collect(),
            author_name,
            author,
            authored_at,
            committed_at: identity(values("committer ").next().unwrap_or_default()).2,
            message: message.to_owned(),
        }
    }

    pub fn subject(&self) -> &str {
        self.message.trim_start().lines().next().unwrap_or_default()
    }
}

/// The name, address and time in `Name <address> seconds zone`.
pub(crate) fn identity(line: &str) -> (String, String, DateTime<Utc>) {
    let (name, rest) = line.split_once('<').unwrap_or_default();
    let (email, rest) = rest.split_once('>').unwrap_or_default();
    let seconds = rest
        .split_ascii_whitespace()
        .next()
        .and_then(|seconds| seconds.parse().ok());
    let time = seconds.and_then(|seconds| DateTime::from_timestamp(seconds, 0));
    (
        name.trim().to_owned(),
        email.to_owned(),
        time.unwrap_or_default(),
    )
}

impl Git {
    /// The address that git would write as `GIT_AUTHOR_IDENT` or `GIT_COMMITTER_IDENT`.
    pub fn email_of(&self, role: &str) -> String {
        self.text(&["var", role])
            .map_or_else(|_| "unknown".to_owned(), |line| identity(&line).1)
    }
}
