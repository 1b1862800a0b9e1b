//! `HEAD`: the log's length and running hash, kept outside sled to catch what sled drops.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::Deserialize;

use super::error::At;
use super::{Head, LogError, disk, volume};

const FORMAT: u64 = 2;

/// A fixed size within one sector: an overwrite is atomic, needs no room and takes one sync.
const HEAD_BYTES: usize = 128;

#[derive(Deserialize)]
struct Versioned {
    format: u64,
}

/// `None` is a store that has not been made.
pub(super) fn read(store: &Path) -> Result<Option<Head>, LogError> {
    let path = store.join("HEAD");
    let mut bytes = read_settled(&path).at(&path)?;
    if bytes.is_none() {
        if volume::list(store)?.is_empty() {
            return Ok(None);
        }
        // `HEAD` is made before any volume, perhaps by another process just now.
        bytes = read_settled(&path).at(&path)?;
    }
    let bytes = bytes.unwrap_or_default();
    let head = match serde_json::from_slice(&bytes) {
        Ok(Versioned { format: 1..=FORMAT }) => serde_json::from_slice(&bytes).ok(),
        Ok(Versioned { format: found }) if found > FORMAT => {
            let known = FORMAT;
            return Err(LogError::NewerFormat { found, known });
        }
        _ => None,
    };
    let is_possible = |head: &Head| head.events > 0 || *head == Head::default();
    let head = head.filter(is_possible);
    head.map(Some).ok_or(LogError::BadHead { path })
}

/// Reads until two readings agree, since one may overlap a writer's overwrite.
fn read_settled(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let read = || {
        let mut bytes = Vec::with_capacity(2 * HEAD_BYTES);
        File::open(path)?.take(4096).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let mut last = disk::if_present(read())?;
    loop {
        let next = disk::if_present(read())?;
        if next == last {
            return Ok(next);
        }
        last = next;
    }
}

/// Durable on return.
pub(super) fn write(
    store: &Path,
    Head { events, hash }: Head,
    format: u64,
) -> Result<(), LogError> {
    let json = format!(r#"{{"events":{events},"format":{format},"hash":"{hash}"}}"#);
    let line = format!("{json:width$}\n", width = HEAD_BYTES - 1);
    let path = store.join("HEAD");
    if let Some(file) = disk::if_present(File::options().write(true).open(&path)).at(&path)?
        && file.metadata().at(&path)?.len() == HEAD_BYTES as u64
    {
        file.write_all_at(line.as_bytes(), 0).at(&path)?;
        return file.sync_data().at(&path);
    }
    let fresh = store.join("HEAD.new");
    fs::write(&fresh, line).at(&fresh)?;
    disk::sync(&fresh)?;
    fs::rename(&fresh, &path).at(&path)?;
    disk::sync(store)
}
