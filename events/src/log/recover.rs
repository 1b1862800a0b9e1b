//! Brings the log and `HEAD` into agreement after a crash, or finds that they cannot be.

use std::fs;
use std::path::Path;

use uuid::Uuid;

use super::error::At;
use super::scan::Volumes;
use super::volume::{self, Seal, Volume, VolumeDir};
use super::{Head, LogError, disk, head, snapshots};

/// Opens the log at its last whole append. Nothing up to `recorded` is ever removed.
pub(super) fn recover(store: &Path, recorded: Head) -> Result<(Volumes, Seal), LogError> {
    let mut dirs = volume::list(store)?;
    check_numbering(store, &dirs)?;

    let (newest, seal, unfinished) = find_last_seal(&mut dirs, recorded)?;
    let mut volumes = Volumes { dirs, newest };
    let found = seal.chains.head;
    compare(&volumes, &seal, recorded)?;

    for leftover in &unfinished {
        match leftover {
            Unfinished::Unsealed(dir) => dir.remove()?,
            Unfinished::Unreadable(dir) => set_aside(store, dir)?,
        }
    }
    if !unfinished.is_empty() {
        disk::sync(&store.join("log"))?;
    }
    if let Some(volume) = &mut volumes.newest
        && (volume.truncate(found.events)? || found != recorded)
    {
        // Earlier volumes were synced before the next was begun.
        volume.sync_everything()?;
    }
    if found != recorded {
        tracing::debug!(events = found.events - recorded.events, "recovered");
        head::write(store, found, seal.format())?;
    }
    Ok((volumes, seal))
}

pub(super) fn check_numbering(store: &Path, dirs: &[VolumeDir]) -> Result<(), LogError> {
    let mut earlier_first = 0;
    for (number, dir) in (1..).zip(dirs) {
        if dir.number > number {
            let path = store.join("log");
            return Err(LogError::MissingVolume { path, number });
        }
        if dir.number < number || dir.first <= earlier_first || (number == 1) != (dir.first == 1) {
            return Err(dir.damaged("it is out of place among the volumes"));
        }
        earlier_first = dir.first;
    }
    Ok(())
}

/// A volume wholly beyond `HEAD`, in which no append is known to have ended.
enum Unfinished {
    Unsealed(VolumeDir),
    Unreadable(VolumeDir),
}

/// Takes unfinished volumes off the end of `places`, and returns them newest first.
fn find_last_seal(
    dirs: &mut Vec<VolumeDir>,
    recorded: Head,
) -> Result<(Option<Volume>, Seal, Vec<Unfinished>), LogError> {
    let mut unfinished = Vec::new();
    while let Some(dir) = dirs.pop() {
        let is_recorded = dir.first <= recorded.events;
        if !is_recorded && !dir.has_data()? {
            unfinished.push(Unfinished::Unsealed(dir));
            continue;
        }
        match Volume::open(dir.clone()).and_then(|volume| Ok((volume.seal()?, volume))) {
            Ok((Some(seal), volume)) => {
                dirs.push(dir);
                return Ok((Some(volume), seal, unfinished));
            }
            Ok((None, volume)) if is_recorded => {
                let held = volume.read(dir.first..=recorded.events)?.len() as u64;
                let (found, recorded) = (dir.first - 1 + held, recorded.events);
                return Err(match found < recorded {
                    true => LogError::Behind { found, recorded },
                    false => dir.damaged("its seal is gone"),
                });
            }
            Ok((None, _)) => unfinished.push(Unfinished::Unsealed(dir)),
            Err(LogError::DamagedVolume { .. }) if !is_recorded => {
                unfinished.push(Unfinished::Unreadable(dir));
            }
            Err(error) => return Err(error),
        }
    }
    Ok((None, Seal::default(), unfinished))
}

/// The sealed log must be what `HEAD` recorded, or that and more.
fn compare(volumes: &Volumes, seal: &Seal, recorded: Head) -> Result<(), LogError> {
    let found = seal.chains.head;
    if found.events < recorded.events {
        let (found, recorded) = (found.events, recorded.events);
        return Err(LogError::Behind { found, recorded });
    }
    let mut reached = recorded;
    let mut ends_at_a_tip = found.events == 0;
    // The last event is read even when nothing is new.
    let after = recorded.events.min(found.events.saturating_sub(1));
    volumes.walk(after, found.events, |event| {
        if event.position > recorded.events {
            reached = reached.after(&event.link.hash);
        }
        ends_at_a_tip = seal.chains.tip(event.link.origin).hash == event.link.hash;
        Ok::<_, LogError>(())
    })?;
    if reached != found || !ends_at_a_tip {
        let events = recorded.events;
        return Err(LogError::Diverged { events });
    }
    Ok(())
}

/// Readies a copied store for [`recover`]. It may have been restored over a later state of itself,
/// whose volumes beyond `HEAD` are then set aside, unless the restored log runs on into them.
pub(super) fn set_aside_later_state(store: &Path, recorded: Head) -> Result<(), LogError> {
    let dirs = volume::list(store)?;
    let kept = dirs.partition_point(|dir| dir.first <= recorded.events);
    let Some(last) = kept.checked_sub(1).and_then(|index| dirs.get(index)) else {
        return Ok(());
    };
    snapshots::keep_fitting(last, recorded.events)?;
    let Some(next) = dirs.get(kept) else {
        return Ok(());
    };
    let held = Volume::open(last.clone())?.read(last.first..=next.first - 1)?;
    let end = last.first - 1 + held.len() as u64;
    // A log that ends short of `HEAD` is damage, and is left as it is.
    if (recorded.events..next.first - 1).contains(&end) {
        for dir in dirs.iter().skip(kept).rev() {
            set_aside(store, dir)?;
        }
        disk::sync(&store.join("log"))?;
    }
    Ok(())
}

/// Moves a volume out of the log. It may hold events, so it is not deleted.
fn set_aside(store: &Path, dir: &VolumeDir) -> Result<(), LogError> {
    let aside = store.join("set-aside");
    fs::create_dir_all(&aside).at(&aside)?;
    let to = aside.join(format!("{:06}-{}", dir.number, Uuid::new_v4().simple()));
    tracing::warn!(to = %to.display(), "set aside a volume that does not continue the log");
    fs::rename(&dir.path, to).at(&dir.path)
}
