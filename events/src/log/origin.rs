//! `origin`: which chain this store writes, in a file that can tell when it is a copy.
//!
//! The file names its own inode and birth time, and is made afresh after every append. A copy is
//! another file; a restore in place puts older contents into a newer file. Neither matches.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::error::At;
use super::{Head, LogError, disk};
use crate::Digest;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct OriginFile {
    pub origin: Uuid,
    /// The log's length when the claim was written.
    pub events: u64,
    /// Identifies the very file that the claim was written to.
    #[serde(rename = "place")]
    file_id: Digest,
}

impl OriginFile {
    /// The origin, unless the log has been rolled back beneath the claim.
    pub fn origin_at(self, head: Head) -> Option<Uuid> {
        (head.events >= self.events).then_some(self.origin)
    }
}

/// The claim, if this very file was written here. Losing it costs only a new origin.
pub(super) fn read(store: &Path) -> Result<Option<OriginFile>, LogError> {
    let path = store.join("origin");
    let Some(file) = disk::if_present(File::open(&path)).at(&path)? else {
        return Ok(None);
    };
    let mut bytes = Vec::with_capacity(256);
    (&file).take(4096).read_to_end(&mut bytes).at(&path)?;
    let here = file_id(store, &file).at(&path)?;
    let claim = serde_json::from_slice::<OriginFile>(&bytes).ok();
    Ok(claim.filter(|claim| claim.file_id == here))
}

pub(super) fn write(store: &Path, origin: Uuid, head: Head) -> Result<(), LogError> {
    let (fresh, path) = (store.join("origin.new"), store.join("origin"));
    let replace = || {
        disk::if_present(fs::remove_file(&fresh))?;
        let mut file = File::create_new(&fresh)?;
        let claim = OriginFile {
            origin,
            events: head.events,
            file_id: file_id(store, &file)?,
        };
        file.write_all(&serde_json::to_vec(&claim)?)?;
        fs::rename(&fresh, &path)
    };
    replace().at(&path)
}

/// Removes the claim, so that its origin is never written as again.
pub(super) fn remove(store: &Path) -> Result<(), LogError> {
    let path = store.join("origin");
    match disk::if_present(fs::remove_file(&path)).at(&path)? {
        Some(()) => disk::sync(store),
        None => Ok(()),
    }
}

/// The device number is left out: it can change at a reboot.
fn file_id(store: &Path, file: &File) -> io::Result<Digest> {
    let metadata = file.metadata()?;
    let born = metadata.created().unwrap_or(UNIX_EPOCH);
    let born_ns = born
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_nanos();
    Ok(Digest::of_parts([
        &metadata.ino().to_be_bytes()[..],
        &born_ns.to_be_bytes(),
        store.canonicalize()?.as_os_str().as_bytes(),
    ]))
}
