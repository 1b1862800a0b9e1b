//! The file operations that the log's modules share.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::LogError;
use super::error::At;

/// Turns "no such file" into `None`.
pub(super) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Makes a file's bytes, or a directory's entries, durable.
pub(super) fn sync(path: &Path) -> Result<(), LogError> {
    File::open(path).and_then(|file| file.sync_all()).at(path)
}

/// The names in a directory; none if it does not exist.
pub(super) fn names(dir: &Path) -> Result<Vec<String>, LogError> {
    let entries = if_present(fs::read_dir(dir)).at(dir)?.into_iter().flatten();
    entries
        .map(|entry| Ok(entry.at(dir)?.file_name().to_string_lossy().into_owned()))
        .collect()
}

/// Fails as a write of this many bytes in `dir` would.
pub(super) fn require_room(dir: &Path, bytes: u64) -> Result<(), LogError> {
    // The figure leaves out what only root may use, so a write has the last word.
    if rustix::fs::statvfs(dir).is_ok_and(|it| it.f_bavail.saturating_mul(it.f_frsize) < bytes) {
        let mut file = tempfile::tempfile_in(dir).at(dir)?;
        io::copy(&mut io::repeat(1).take(bytes), &mut file).at(dir)?;
    }
    Ok(())
}
