//! Files that the user names, where `-` is standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use docket_engine::internal::MESSAGE_BYTES_MAX;
use docket_engine::{Error, Result};

pub fn open_input(path: &Path) -> Result<Box<dyn BufRead>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin().lock()));
    }
    let file = File::open(path).map_err(|error| unreadable(path, error))?;
    Ok(Box::new(BufReader::with_capacity(256 << 10, file)))
}

/// The whole text of a file, unless it is over `bytes_max`.
pub fn read_input(path: &Path, bytes_max: usize) -> Result<String> {
    let (mut bytes, size) = (Vec::new(), path.metadata().map_or(0, |file| file.len()));
    let is_too_large = size > bytes_max as u64;
    open_input(path)?
        .take(if is_too_large {
            0
        } else {
            bytes_max as u64 + 1
        })
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(path, error))?;
    if is_too_large || bytes.len() > bytes_max {
        let limit = format!("it is over the limit of {} MiB", bytes_max >> 20);
        return Err(Error::file(path, limit).with_hint("check that this is the right file"));
    }
    // This reads UTF-16 too, as PowerShell's `>` writes it, when a byte-order mark says so.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::file(path, error).with_hint("give a file that can be read, or - for standard input")
}

/// The message of a commit that is not made yet.
#[derive(Clone, Debug, clap::Args)]
pub struct MessageArgs {
    /// With --staged: the commit's message. Each -m is a paragraph, as in git
    #[arg(
        short,
        long,
        value_name = "MSG",
        requires = "staged",
        allow_hyphen_values = true
    )]
    message: Vec<String>,

    /// With --staged: read the commit's message from FILE
    #[arg(
        short = 'F',
        long = "file",
        id = "message_file",
        value_name = "FILE",
        requires = "staged",
        conflicts_with = "message"
    )]
    file: Option<PathBuf>,

    /// With --staged: the commit will amend HEAD
    #[arg(long, requires = "staged")]
    pub amend: bool,
}

impl MessageArgs {
    pub fn read(&self) -> Result<Option<String>> {
        match &self.file {
            Some(file) => read_input(file, MESSAGE_BYTES_MAX).map(Some),
            None => Ok((!self.message.is_empty()).then(|| self.message.join("\n\n"))),
        }
    }
}
