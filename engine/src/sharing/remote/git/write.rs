//! Makes commits, without any ref, in one `git fast-import`.

use std::io::{self, BufWriter, Read, Seek, Write};
use std::process::{ChildStdin, Stdio};

use docket_events::log::Tip;
use docket_projections::Snapshot;
use uuid::Uuid;

use super::{FILE, GitRemote};
use crate::{Error, Result};

/// A long chain then makes enough objects for a server to keep them as a pack, which it can send
/// on as it is. Loose ones it searches for deltas at every fetch.
const PIECE_BYTES: usize = 256 << 10;

/// Writes lines of commits, one line after another.
pub struct Script<'a> {
    remote: &'a GitRemote<'a>,
    input: BufWriter<ChildStdin>,
    branch: String,
    email: String,
    /// The date of the next commits, in seconds since 1970.
    pub date: i64,
}

impl GitRemote<'_> {
    /// Returns the last commit of each line that `write` ends.
    pub(super) fn commit(
        &self,
        write: impl FnOnce(&mut Script) -> Result<()>,
    ) -> Result<Vec<String>> {
        let failed = |error| self.unwritable(error);
        let email = (self.docket.actor()?.email).replace(['<', '>', '\n', '\0'], "");
        let mut command = (self.git).command(&["fast-import", "--quiet", "--done", "--depth=0"]);
        // Its answers go to a file, which cannot fill up as a pipe would.
        let mut answers = tempfile::tempfile().map_err(failed)?;
        command
            .stdin(Stdio::piped())
            .stdout(answers.try_clone().map_err(failed)?);
        let mut child = command.spawn().map_err(failed)?;
        let written = child.stdin.take().map(|stdin| {
            let mut script = Script {
                remote: self,
                input: BufWriter::new(stdin),
                branch: format!("{}/draft", self.namespace),
                email,
                date: chrono::Utc::now().timestamp(),
            };
            write(&mut script)?;
            (script.input.write_all(b"done\n"))
                .and_then(|()| script.input.flush())
                .map_err(failed)
        });
        let output = child.wait_with_output().map_err(failed)?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(Error::unwritable(&self.repo.common_dir, complaint.trim()));
        }
        written.transpose()?;
        let mut ends = String::new();
        answers
            .rewind()
            .and_then(|()| answers.read_to_string(&mut ends))
            .map_err(failed)?;
        Ok(ends.lines().map(str::to_owned).collect())
    }

    fn unwritable(&self, error: io::Error) -> Error {
        Error::unwritable(&self.repo.common_dir, error)
    }
}

impl Script<'_> {
    /// Begins a line on top of `parent`.
    pub fn begin(&mut self, parent: Option<&str>) -> Result<()> {
        let from = parent.map(|id| format!("reset {}\nfrom {id}\n\n", self.branch));
        self.write(from.unwrap_or_default().as_bytes())
    }

    /// Adds a commit with one file. `merged` are its further parents.
    pub fn commit(
        &mut self,
        subject: &str,
        (name, file): (&str, &[u8]),
        merged: &[&str],
    ) -> Result<()> {
        let Self {
            branch,
            email,
            date,
            ..
        } = self;
        let merges: String = merged.iter().map(|id| format!("merge {id}\n")).collect();
        let head = format!(
            "commit {branch}\nmark :1\ncommitter Docket <{email}> {date} +0000\ndata {}\n{subject}\n\
             {merges}deleteall\nM 100644 inline {name}\ndata {}\n",
            subject.len() + 1,
            file.len()
        );
        [head.as_bytes(), file, b"\n\n"]
            .into_iter()
            .try_for_each(|bytes| self.write(bytes))
    }

    /// Adds the events of one chain that are at `positions`, and returns the last.
    pub fn events(&mut self, snapshot: &Snapshot, origin: Uuid, positions: &[u64]) -> Result<Tip> {
        let subject = |tip: Tip| format!("Record {origin} to seq {}", tip.seq);
        let (mut piece, mut tip) = (Vec::new(), Tip::default());
        for &position in positions {
            let event = snapshot.event_at(position)?.event;
            if !piece.is_empty() && piece.len() + event.line().len() >= PIECE_BYTES {
                self.commit(&subject(tip), (FILE, &piece), &[])?;
                piece.clear();
            }
            piece.extend(event.line().as_bytes());
            piece.push(b'\n');
            tip = Tip {
                seq: event.seq,
                hash: event.hash,
                clock: event.clock,
            };
        }
        self.commit(&subject(tip), (FILE, &piece), &[])
            .map(|()| tip)
    }

    pub fn end(&mut self) -> Result<()> {
        // A branch that is reset to nothing is never written.
        self.write(format!("get-mark :1\nreset {}\n\n", self.branch).as_bytes())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        (self.input.write_all(bytes)).map_err(|error| self.remote.unwritable(error))
    }
}
