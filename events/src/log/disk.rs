//! The file operations that the log's modules share.

use std::fs::{self, File};
use std::io;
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
