//! Brings the log and `HEAD` into agreement after a crash, or finds that they cannot be.

use std::fs;
use std::path::Path;

use uuid::Uuid;

use super::error::At;
use super::scan::Shelf;
use super::volume::{self, Place, Seal, Volume};
use super::{Head, LogError, disk, head};

/// Opens the log at its last whole append. Nothing up to `recorded` is ever removed.
///
/// A store that `is_copy` may have been restored over a later state of itself, whose extra files
/// are then still there.
pub(super) fn recover(
    store: &Path,
    recorded: Head,
    is_copy: bool,
) -> Result<(Shelf, Seal), LogError> {
    let mut places = volume::list(store)?;
    if is_copy {
        // A snapshot of the later state would not fit the restored data.
        let recorded_volumes = places.partition_point(|place| place.first <= recorded.events);
        for place in places.iter().skip(recorded_volumes.saturating_sub(1)) {
            place.remove_snapshots(|_| true)?;
        }
        set_aside_later_state(store, &mut places, recorded)?;
    }
    check_numbering(store, &places)?;

    let (open, seal, unfinished) = find_last_seal(&mut places, recorded)?;
    let mut shelf = Shelf { places, open };
    let found = seal.chains.head;
    compare(&shelf, &seal, recorded)?;

    for leftover in &unfinished {
        match leftover {
            Unfinished::Unsealed(place) => place.remove()?,
            Unfinished::Unreadable(place) => set_aside(store, place)?,
        }
    }
    if !unfinished.is_empty() {
        disk::sync(&store.join("log"))?;
    }
    if let Some(volume) = &mut shelf.open
        && (volume.truncate(found.events)? || found != recorded)
    {
        // Earlier volumes were synced before the next was begun.
        volume.sync_everything()?;
    }
    if found != recorded {
        tracing::debug!(events = found.events - recorded.events, "recovered");
        head::write(store, found)?;
    }
    Ok((shelf, seal))
}

fn check_numbering(store: &Path, places: &[Place]) -> Result<(), LogError> {
    let mut earlier_first = 0;
    for (number, place) in (1..).zip(places) {
        if place.number > number {
            let path = store.join("log");
            return Err(LogError::MissingVolume { path, number });
        }
        if place.number < number
            || place.first <= earlier_first
            || (number == 1) != (place.first == 1)
        {
            return Err(place.damaged("it is out of place among the volumes"));
        }
        earlier_first = place.first;
    }
    Ok(())
}

/// A volume wholly beyond `HEAD`, in which no append is known to have ended.
enum Unfinished {
    Unsealed(Place),
    Unreadable(Place),
}

/// Takes unfinished volumes off the end of `places`, and returns them newest first.
fn find_last_seal(
    places: &mut Vec<Place>,
    recorded: Head,
) -> Result<(Option<Volume>, Seal, Vec<Unfinished>), LogError> {
    let mut unfinished = Vec::new();
    while let Some(place) = places.pop() {
        let is_recorded = place.first <= recorded.events;
        if !is_recorded && !place.has_data()? {
            unfinished.push(Unfinished::Unsealed(place));
            continue;
        }
        match Volume::open(place.clone()).and_then(|volume| Ok((volume.seal()?, volume))) {
            Ok((Some(seal), volume)) => {
                places.push(place);
                return Ok((Some(volume), seal, unfinished));
            }
            Ok((None, volume)) if is_recorded => {
                let held = volume.read(place.first..=recorded.events)?.len() as u64;
                let (found, recorded) = (place.first - 1 + held, recorded.events);
                return Err(match found < recorded {
                    true => LogError::Behind { found, recorded },
                    false => place.damaged("its seal is gone"),
                });
            }
            Ok((None, _)) => unfinished.push(Unfinished::Unsealed(place)),
            Err(LogError::DamagedVolume { .. }) if !is_recorded => {
                unfinished.push(Unfinished::Unreadable(place));
            }
            Err(error) => return Err(error),
        }
    }
    Ok((None, Seal::default(), unfinished))
}

/// The sealed log must be what `HEAD` recorded, or that and more.
fn compare(shelf: &Shelf, seal: &Seal, recorded: Head) -> Result<(), LogError> {
    let found = seal.chains.head;
    if found.events < recorded.events {
        let (found, recorded) = (found.events, recorded.events);
        return Err(LogError::Behind { found, recorded });
    }
    let mut reached = recorded;
    let mut ends_at_a_tip = found.events == 0;
    // The last event is read even when nothing is new.
    let after = recorded.events.min(found.events.saturating_sub(1));
    shelf.walk(after, found.events, |event| {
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

/// Sets aside the volumes beyond `HEAD`, unless the restored log runs on into them.
fn set_aside_later_state(
    store: &Path,
    places: &mut Vec<Place>,
    recorded: Head,
) -> Result<(), LogError> {
    let kept = places.partition_point(|place| place.first <= recorded.events);
    let Some(next) = places.get(kept) else {
        return Ok(());
    };
    let Some(last) = kept.checked_sub(1).and_then(|index| places.get(index)) else {
        return Ok(());
    };
    let held = Volume::open(last.clone())?.read(last.first..=next.first - 1)?;
    let end = last.first - 1 + held.len() as u64;
    // A log that ends short of `HEAD` is damage, and is left as it is.
    if (recorded.events..next.first - 1).contains(&end) {
        for place in places.split_off(kept).iter().rev() {
            set_aside(store, place)?;
        }
        disk::sync(&store.join("log"))?;
    }
    Ok(())
}

/// Moves a volume out of the log. It may hold events, so it is not deleted.
fn set_aside(store: &Path, place: &Place) -> Result<(), LogError> {
    let dir = store.join("set-aside");
    fs::create_dir_all(&dir).at(&dir)?;
    let to = dir.join(format!("{:06}-{}", place.number, Uuid::new_v4().simple()));
    tracing::warn!(to = %to.display(), "set aside a volume that does not continue the log");
    fs::rename(&place.path, to).at(&place.path)
}
