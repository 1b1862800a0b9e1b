//! Reads objects through one long-lived `git cat-file`.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use docket_events::Entry;

use super::content::FILE_BYTES_MAX;
use super::{BlobId, CommitId, CommitObject, Content, Git, Version};
use crate::{Error, Result};

const COMMIT_BYTES_MAX: usize = 16 << 20;
/// For fewer objects than this, one more git process costs more than it saves.
const AHEAD_NAMES_MIN: usize = 64;
const AHEAD_BYTES_MAX: usize = 32 << 20;
const PIPE_BYTES: usize = 64 << 10;

/// An object, or as much of it as was asked for.
#[derive(Clone, Debug)]
pub struct Object {
    pub id: String,
    pub kind: String,
    pub size: u64,
    pub bytes: Vec<u8>,
}

pub struct Objects {
    git: Git,
    process: RefCell<Option<(Child, BufReader<ChildStdout>)>>,
    ending: RefCell<Option<Child>>,
    /// The answers to names that were read ahead.
    ahead: RefCell<HashMap<String, Option<Object>>>,
}

impl Objects {
    pub(crate) fn new(git: Git) -> Self {
        Self {
            git,
            process: RefCell::new(None),
            ending: RefCell::new(None),
            ahead: RefCell::default(),
        }
    }

    /// Starts git now, beside whatever comes before the first read. That read reports any failure.
    pub(super) fn start_ahead(&self) {
        let mut process = self.process.borrow_mut();
        *process = process
            .take()
            .or_else(|| self.start(&["cat-file", "--batch"]).ok());
    }

    /// Has git end, without waiting for it. The next read starts another.
    pub fn stop(&self) {
        let child = self.process.take().map(|(mut child, _)| {
            drop(child.stdin.take());
            child
        });
        let _ = self.ending.replace(child).map(|mut earlier| earlier.wait());
    }

    /// The object that `name` stands for, cut to `bytes_max`. `None` if there is not exactly one.
    pub fn read(&self, name: &str, bytes_max: usize) -> Result<Option<Object>> {
        if !is_readable(name) {
            return Ok(None);
        }
        if let Some(mut object) = self.ahead.borrow().get(name).cloned() {
            object
                .iter_mut()
                .for_each(|object| object.bytes.truncate(bytes_max));
            return Ok(object);
        }
        let mut process = self.process.borrow_mut();
        let (mut child, mut output) = process
            .take()
            .map_or_else(|| self.start(&["cat-file", "--batch"]), Ok)?;
        match request(&mut child, &mut output, name, bytes_max) {
            Ok(object) => {
                *process = Some((child, output));
                Ok(object)
            }
            Err(error) => {
                drop((child.stdin.take(), output));
                let _ = child.wait();
                Err(Error::caused_by(error)
                    .at(format!("git cannot read `{name}`"))
                    .with_hint("check the name; if it is right, run `git fsck`"))
            }
        }
    }

    /// The commit that `name` stands for, through any tag.
    pub fn commit(&self, name: &str) -> Result<Option<CommitObject>> {
        match self.read(name, COMMIT_BYTES_MAX)? {
            Some(object) if object.kind == "commit" => Ok(Some(CommitObject::parse(
                CommitId::new(object.id),
                &String::from_utf8_lossy(&object.bytes),
            ))),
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

    /// Runs `work`, which is going to read `names`, having asked git for them all at once.
    /// A round trip for each would cost several times as much as reading it.
    pub fn with_prefetched<T>(&self, mut names: Vec<String>, work: impl FnOnce() -> T) -> T {
        names.retain(|name| is_readable(name) && !self.ahead.borrow().contains_key(name));
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        if names.len() >= AHEAD_NAMES_MIN {
            // Whatever is not read here is asked for in the usual way, which reports any fault.
            let _ = self.read_ahead(&names);
        }
        let done = work();
        let mut ahead = self.ahead.borrow_mut();
        names.iter().for_each(|name| drop(ahead.remove(name)));
        done
    }

    fn read_ahead(&self, names: &[String]) -> Result<()> {
        let (mut child, output) = self.start(&["cat-file", "--batch", "--buffer"])?;
        let mut output = BufReader::with_capacity(PIPE_BYTES, Unhurried(output.into_inner()));
        let (input, request) = (child.stdin.take(), names.join("\n") + "\n");
        std::thread::scope(|scope| {
            scope.spawn(|| input.map(|mut input| input.write_all(request.as_bytes())));
            let mut room = AHEAD_BYTES_MAX;
            for name in names {
                let Ok(object) = read_object(&mut output, room) else {
                    break;
                };
                let Some(left) = room.checked_sub(object.as_ref().map_or(0, |it| it.size as usize))
                else {
                    break;
                };
                room = left;
                self.ahead.borrow_mut().insert(name.clone(), object);
            }
            // If we stopped early, this ends git, and with it the writer.
            drop(output);
        });
        let _ = child.wait();
        Ok(())
    }

    /// The whole of a blob. `None` if it is missing or too large to be read as text.
    pub fn blob(&self, id: &BlobId) -> Result<Option<Vec<u8>>> {
        match is_id(id) {
            true => self.whole_blob(id),
            false => Ok(None),
        }
    }

    /// The commit that a record names, if the repository has it.
    pub fn recorded_commit(&self, id: &str) -> Result<Option<CommitObject>> {
        let commit = is_id(id).then(|| self.commit(id)).transpose()?;
        Ok(commit.flatten().filter(|commit| *commit.id == *id))
    }

    /// Like [`Objects::blob`], for a path of a commit.
    pub fn file(&self, commit: &CommitId, path: &str) -> Result<Option<Vec<u8>>> {
        self.whole_blob(&format!("{commit}:{path}"))
    }

    fn whole_blob(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let is_whole = |blob: &Object| blob.kind == "blob" && blob.size == blob.bytes.len() as u64;
        let blob = self.read(name, FILE_BYTES_MAX)?.filter(is_whole);
        Ok(blob.map(|blob| blob.bytes))
    }

    /// What a changed path holds before and after.
    pub fn contents(&self, entry: &Entry) -> Result<(Content, Content)> {
        let content = |Version { mode, id }| {
            if id.is_absent() {
                return Ok(Content::Absent);
            } else if mode.is_submodule() {
                return Ok(Content::Submodule);
            }
            let blob = self.read(&id, FILE_BYTES_MAX)?.ok_or_else(|| {
                Error::input(format!("object {id} of {} is missing", entry.path))
                    .with_hint("run `git fsck`")
            })?;
            let (start, size) = (blob.bytes, blob.size);
            Ok::<_, Error>(Content::Blob { start, size })
        };
        let [old, new] = Version::both(entry);
        Ok((content(old)?, content(new)?))
    }

    fn start(&self, args: &[&str]) -> Result<(Child, BufReader<ChildStdout>)> {
        let mut command = self.git.command(args);
        command.stdin(Stdio::piped()).stderr(Stdio::null());
        let mut child = self.git.spawn(command, args)?.into_child();
        let Some(output) = child.stdout.take() else {
            let _ = child.wait();
            return Err(Error::input("git cat-file has no output"));
        };
        Ok((child, BufReader::with_capacity(PIPE_BYTES, output)))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        self.stop();
        let _ = self.ending.take().map(|mut child| child.wait());
    }
}

/// Lets a pipe fill a little between reads. Git writes each blob by itself, and waking up for a
/// small one costs more than reading it.
struct Unhurried(ChildStdout);

impl Read for Unhurried {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.0.read(buffer)?;
        if bytes < buffer.len() / 4 {
            std::thread::sleep(Duration::from_micros(200));
        }
        Ok(bytes)
    }
}

/// A recorded id is only a claim, and git would take anything else for an expression.
fn is_id(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Whether git can be asked for it on one line.
fn is_readable(name: &str) -> bool {
    !name.is_empty() && !name.contains(['\n', '\r', '\0'])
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

pub(crate) fn read_object(
    output: &mut impl BufRead,
    bytes_max: usize,
) -> io::Result<Option<Object>> {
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
