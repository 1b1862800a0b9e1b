//! Rewrites a finished volume as a single value.
//!
//! Sled writes each page several times as it fills, and never reuses space that an earlier process
//! left partly dead. Packed, a volume is about the size of its lines, and much faster to read.

use std::str::Utf8Error;

use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::error::At;
use super::scan::Volumes;
use super::volume::{Volume, VolumeDir};
use super::{LogError, VOLUME_BYTES, disk};

/// Packs the volume that holds position `last`, if the append after that has finished it. A volume
/// that one append fills alone is written packed.
///
/// The volume in the log is whole at every moment, so a failure costs only space.
pub(super) fn pack(volumes: &Volumes, last: u64) -> Result<(), LogError> {
    for pair in volumes.dirs.windows(2) {
        if let [dir, next] = pair
            && (dir.first..next.first).contains(&last)
        {
            repack(dir, next.first - 1, |_, _| Ok(None))?;
        }
    }
    Ok(())
}

/// Replaces a closed volume, which ends at `last`, with a packed copy. No old byte stays.
///
/// `edit` gives a new line for the one at a position, or `None` to keep it.
pub(super) fn repack(
    dir: &VolumeDir,
    last: u64,
    edit: impl Fn(u64, &str) -> Result<Option<String>, LogError>,
) -> Result<(), LogError> {
    dir.with_spare(|spare| pack_into(spare, dir, last, edit))
}

fn pack_into(
    spare: &VolumeDir,
    dir: &VolumeDir,
    last: u64,
    edit: impl Fn(u64, &str) -> Result<Option<String>, LogError>,
) -> Result<(), LogError> {
    let positions = dir.first..=last;
    let loose = Volume::open(dir.clone())?;
    let (mut lines, seal) = (loose.read(positions.clone())?, loose.seal()?);
    drop(loose);
    if lines.len() != positions.clone().count() {
        return Err(dir.damaged("events are missing from it"));
    }
    let not_text = |error: Utf8Error| dir.damaged_by(error, Some(error.into()));
    for (position, line) in positions.clone().zip(&mut lines) {
        let text = str::from_utf8(line).map_err(not_text)?;
        if let Some(edited) = edit(position, text)? {
            *line = edited.into_bytes().into();
        }
    }
    let joined =
        String::from_utf8(lines.join(&b'\n')).map_err(|error| not_text(error.utf8_error()))?;

    let mut packed = Volume::create(spare.clone())?;
    packed.stage(vec![(dir.first, joined)])?;
    if let Some(mut seal) = seal {
        // Sled would read and write the whole value again for each event that is added beside it.
        seal.volume_bytes = VOLUME_BYTES;
        packed.commit(Vec::new(), &seal)?;
    }
    packed.sync()?;
    drop(packed);
    if Volume::open(spare.clone())?.read(positions)? != lines {
        return Err(spare.damaged("the copy differs"));
    }

    let swapped = renameat_with(CWD, &spare.path, CWD, &dir.path, RenameFlags::EXCHANGE);
    swapped.map_err(Into::into).at(&dir.path)?;
    disk::sync(&dir.path.join(".."))
}
