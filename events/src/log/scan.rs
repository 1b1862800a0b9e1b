//! Reads stored events in arrival order, checking each against its own hashes.

use std::ops::RangeInclusive;
use std::sync::mpsc;
use std::thread;

use super::chains::Link;
use super::error::At;
use super::volume::{Place, Volume};
use super::{Fault, LogError};
use crate::Malformed;

/// Each holds one volume's lines in memory.
const READERS: usize = 2;

/// An event that matches its own hashes.
pub(super) struct Stored {
    pub position: u64,
    pub line: String,
    pub link: Link,
}

/// The log's volumes. The newest stays open between calls.
#[derive(Default)]
pub(super) struct Shelf {
    pub places: Vec<Place>,
    pub open: Option<Volume>,
}

/// The positions that one volume must supply.
type Span<'a> = (&'a Place, RangeInclusive<u64>);

impl Shelf {
    /// Calls `each` with every event after position `after`, up to `last`, or fails.
    pub fn walk<E: From<LogError>>(
        &self,
        after: u64,
        last: u64,
        mut each: impl FnMut(Stored) -> Result<(), E>,
    ) -> Result<(), E> {
        let spans = self.spans(after, last);
        if let [span] = spans.as_slice() {
            return self.read(span)?.into_iter().try_for_each(each);
        }
        thread::scope(|scope| {
            let mut readers = Vec::new();
            for (turn, (place, _)) in spans.iter().enumerate().take(READERS) {
                let (sender, volumes) = mpsc::sync_channel(0);
                let mut share = spans.iter().skip(turn).step_by(READERS);
                let read = move || share.all(|span| sender.send(self.read(span)).is_ok());
                thread::Builder::new()
                    .spawn_scoped(scope, read)
                    .at(&place.path)?;
                readers.push(volumes);
            }
            for ((place, _), volumes) in spans.iter().zip(readers.iter().cycle()) {
                let events = volumes.recv().map_err(|error| place.damaged(error))??;
                events.into_iter().try_for_each(&mut each)?;
            }
            Ok(())
        })
    }

    /// Splits the positions among the volumes. The first volume starts at 1, so none is left out.
    pub fn spans(&self, after: u64, last: u64) -> Vec<Span<'_>> {
        let ends = self.places.iter().skip(1).map(|next| next.first - 1);
        let from = after.saturating_add(1);
        (self.places.iter().zip(ends.chain([last])))
            .map(|(place, end)| (place, place.first.max(from)..=end.min(last)))
            .filter(|(_, positions)| !positions.is_empty())
            .collect()
    }

    pub fn read(&self, (place, positions): &Span) -> Result<Vec<Stored>, LogError> {
        let lines = match &self.open {
            Some(volume) if volume.place == **place => volume.read(positions.clone())?,
            _ => Volume::open((*place).clone())?.read(positions.clone())?,
        };
        let mut lines = lines.into_iter();
        let stored = |position| {
            let (line, link) = check(lines.next().as_deref())
                .map_err(|fault| LogError::DamagedEvent { position, fault })?;
            Ok(Stored {
                position,
                line,
                link,
            })
        };
        positions.clone().map(stored).collect()
    }
}

fn check(line: Option<&[u8]>) -> Result<(String, Link), Fault> {
    let line = str::from_utf8(line.ok_or(Fault::Missing)?)
        .map_err(|_| Malformed::new("it is not UTF-8"))?;
    let link = Link::checked(line)?;
    Ok((line.to_owned(), link))
}
