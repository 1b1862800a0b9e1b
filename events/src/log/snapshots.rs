//! Sled's snapshots, and the copies of a volume that are read in its place.
//!
//! A snapshot is no cache. Without it, sled may take a segment that it has freed for a torn write,
//! and wipe all that follows.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::error::At;
use super::volume::{SNAPSHOT, UNFINISHED, Volume, VolumeDir};
use super::{LogError, disk};

/// Oldest first. Sled goes by the last.
pub(super) fn list(dir: &VolumeDir) -> Result<Vec<String>, LogError> {
    let mut names = disk::names(&dir.path)?;
    names.retain(|name| name.starts_with(SNAPSHOT) && !name.ends_with(UNFINISHED));
    names.sort();
    Ok(names)
}

/// A copy with at most one snapshot, since sled writes even to read. It goes with its folder.
pub(super) fn copy_with(
    dir: &VolumeDir,
    snapshot: Option<&str>,
) -> Result<(TempDir, VolumeDir), LogError> {
    let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
    let path = scratch.path().to_owned();
    for folder in ["", "blobs"] {
        let is_wanted =
            |name: &str| name != "blobs" && (!name.starts_with(SNAPSHOT) || Some(name) == snapshot);
        copy_files(&dir.path.join(folder), &path.join(folder), is_wanted)?;
    }
    Ok((
        scratch,
        VolumeDir {
            path,
            ..dir.clone()
        },
    ))
}

/// Removes what a later state of the volume left, if an earlier one was restored over it.
///
/// That is every snapshot but the one with which a copy holds all its events up to `last`. If no
/// copy shows that, they all stay.
pub(super) fn keep_fitting(dir: &VolumeDir, last: u64) -> Result<(), LogError> {
    let (names, positions) = (list(dir)?, dir.first..=last);
    let fits = |snapshot| {
        let (_scratch, copy) = copy_with(dir, snapshot)?;
        let volume = Volume::open(copy)?;
        let is_sealed = (volume.seal()?).is_some_and(|it| it.chains.head.events >= last);
        Ok::<_, LogError>(
            is_sealed && volume.read(positions.clone())?.len() == positions.clone().count(),
        )
    };
    let mut choices = names.iter().map(|name| Some(name.as_str())).chain([None]);
    match choices.find(|snapshot| fits(*snapshot).unwrap_or(false)) {
        Some(kept) => dir.remove_snapshots(|name| Some(name) != kept),
        None => Ok(()),
    }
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
