//! Sled's snapshots, and the copies of a volume that are read in its place.
//!
//! A snapshot is no cache. Without it, sled may take a segment that it has freed for a torn write,
//! and wipe all that follows.

use std::fs;
use std::path::Path;

use super::error::At;
use super::volume::{SNAPSHOT, UNFINISHED, Volume, VolumeDir};
use super::{LogError, disk};

/// Oldest first. Sled goes by the last.
fn list(dir: &VolumeDir) -> Result<Vec<String>, LogError> {
    let mut names = disk::names(&dir.path)?;
    names.retain(|name| name.starts_with(SNAPSHOT) && !name.ends_with(UNFINISHED));
    names.sort();
    Ok(names)
}

/// A copy in `folder` with the snapshots that `keeps` accepts, since sled writes even to read.
pub(super) fn copy_with(
    dir: &VolumeDir,
    keeps: impl Fn(&str) -> bool,
    folder: &Path,
) -> Result<VolumeDir, LogError> {
    for part in ["", "blobs"] {
        let is_wanted =
            |name: &str| name != "blobs" && (!name.starts_with(SNAPSHOT) || keeps(name));
        copy_files(&dir.path.join(part), &folder.join(part), is_wanted)?;
    }
    Ok(VolumeDir {
        path: folder.to_owned(),
        ..dir.clone()
    })
}

/// Removes what a later state of the volume left, if an earlier one was restored over it.
///
/// That is every snapshot but the one with which a copy holds all its events up to `last`. If no
/// copy shows that, they all stay.
pub(super) fn keep_fitting(dir: &VolumeDir, last: u64) -> Result<(), LogError> {
    let (names, positions) = (list(dir)?, dir.first..=last);
    let holds_all = |copy| {
        let volume = Volume::open(copy)?;
        let is_sealed = (volume.seal()?).is_some_and(|it| it.chains.head.events >= last);
        Ok::<_, LogError>(
            is_sealed && volume.read(positions.clone())?.len() == positions.clone().count(),
        )
    };
    for snapshot in names.iter().map(|name| Some(name.as_str())).chain([None]) {
        // A copy that cannot be made says nothing about the snapshot, so that is an error.
        let fits = dir.with_spare(|spare| {
            let copy = copy_with(dir, |name| Some(name) == snapshot, &spare.path)?;
            Ok(holds_all(copy).unwrap_or(false))
        })?;
        if fits {
            return dir.remove_snapshots(|name| Some(name) != snapshot);
        }
    }
    Ok(())
}

/// The files' modes are left out, so that the copy can be written.
fn copy_files(from: &Path, to: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<(), LogError> {
    fs::create_dir_all(to).at(to)?;
    for name in disk::names(from)?.iter().filter(|name| is_wanted(name)) {
        let (from, to) = (from.join(name), to.join(name));
        fs::write(&to, fs::read(&from).at(&from)?).at(&to)?;
    }
    Ok(())
}
