//! Reads stored events in arrival order, checking each against its own hashes.

use std::ops::RangeInclusive;
use std::sync::mpsc;
use std::thread;

use sled::IVec;

use super::chains::{ChainLink, Chains};
use super::error::At;
use super::redactions::ErasureCheck;
use super::volume::{Seal, Volume, VolumeDir};
use super::{Fault, LogError};
use crate::Malformed;

/// Each holds one volume's lines in memory.
const READERS: usize = 2;

/// An event that matches its own hashes.
pub(super) struct ScannedEvent {
    pub position: u64,
    pub line: String,
    pub link: ChainLink,
}

/// The log's volumes. The newest stays open between calls.
#[derive(Default)]
pub(super) struct Volumes {
    pub dirs: Vec<VolumeDir>,
    pub newest: Option<Volume>,
}

/// The positions that one volume must supply.
pub(super) type Span<'a> = (&'a VolumeDir, RangeInclusive<u64>);

impl Volumes {
    /// Calls `each` with every event after position `after`, up to `last`, or fails.
    pub fn walk<E: From<LogError>>(
        &self,
        after: u64,
        last: u64,
        each: impl FnMut(ScannedEvent) -> Result<(), E>,
    ) -> Result<(), E> {
        self.walk_by(&|span| self.lines(span), (after, last), each)
    }

    /// The same, where `fetch` gives the lines of each volume.
    pub fn walk_by<E: From<LogError>>(
        &self,
        fetch: &(dyn Fn(&Span) -> Result<Vec<IVec>, LogError> + Sync),
        (after, last): (u64, u64),
        mut each: impl FnMut(ScannedEvent) -> Result<(), E>,
    ) -> Result<(), E> {
        let (spans, read) = (self.spans(after, last), |span: &Span| {
            checked(span, fetch(span)?)
        });
        if let [span] = spans.as_slice() {
            return read(span)?.into_iter().try_for_each(each);
        }
        thread::scope(|scope| {
            let mut readers = Vec::new();
            for (turn, (dir, _)) in spans.iter().enumerate().take(READERS) {
                let (sender, receiver) = mpsc::sync_channel(0);
                let mut share = spans.iter().skip(turn).step_by(READERS);
                let work = move || share.all(|span| sender.send(read(span)).is_ok());
                thread::Builder::new()
                    .spawn_scoped(scope, work)
                    .at(&dir.path)?;
                readers.push(receiver);
            }
            for ((dir, _), receiver) in spans.iter().zip(readers.iter().cycle()) {
                let events = receiver
                    .recv()
                    .map_err(|error| dir.damaged_by(error, Some(error.into())))??;
                events.into_iter().try_for_each(&mut each)?;
            }
            Ok(())
        })
    }

    /// Splits the positions among the volumes. The first volume starts at 1, so none is left out.
    pub fn spans(&self, after: u64, last: u64) -> Vec<Span<'_>> {
        let ends = self.dirs.iter().skip(1).map(|next| next.first - 1);
        let from = after.saturating_add(1);
        (self.dirs.iter().zip(ends.chain([last])))
            .map(|(dir, end)| (dir, dir.first.max(from)..=end.min(last)))
            .filter(|(_, positions)| !positions.is_empty())
            .collect()
    }

    pub fn read(&self, span: &Span) -> Result<Vec<ScannedEvent>, LogError> {
        checked(span, self.lines(span)?)
    }

    pub fn lines(&self, (dir, positions): &Span) -> Result<Vec<IVec>, LogError> {
        match &self.newest {
            Some(volume) if volume.dir == **dir => volume.read(positions.clone()),
            _ => Volume::open((*dir).clone())?.read(positions.clone()),
        }
    }
}

/// Checks what only the whole log can show: its chains, its end, and that each erasure is vouched for.
#[derive(Default)]
pub(super) struct WholeCheck {
    pub chains: Chains,
    erasures: ErasureCheck,
}

impl WholeCheck {
    pub fn observe(
        &mut self,
        ScannedEvent {
            position,
            line,
            link,
        }: &ScannedEvent,
    ) -> Result<(), LogError> {
        let position = *position;
        self.chains
            .extend(link)
            .map_err(|fault| LogError::DamagedEvent { position, fault })?;
        self.erasures.observe(position, link, line);
        Ok(())
    }

    pub fn vouched(&self) -> Result<(), LogError> {
        let first = self.erasures.first_unauthorized();
        first.map_or(Ok(()), |(position, fault)| {
            Err(LogError::DamagedEvent { position, fault })
        })
    }

    pub fn ends_on(&self, seal: &Seal) -> Result<(), LogError> {
        let events = seal.chains.head.events;
        seal.agrees_with(&self.chains)
            .then_some(())
            .ok_or(LogError::Diverged { events })
    }
}

fn checked((_, positions): &Span, lines: Vec<IVec>) -> Result<Vec<ScannedEvent>, LogError> {
    let mut lines = lines.into_iter();
    let scanned = |position| {
        let (line, link) = check(lines.next().as_deref())
            .map_err(|fault| LogError::DamagedEvent { position, fault })?;
        Ok(ScannedEvent {
            position,
            line,
            link,
        })
    };
    positions.clone().map(scanned).collect()
}

fn check(line: Option<&[u8]>) -> Result<(String, ChainLink), Fault> {
    let line = str::from_utf8(line.ok_or(Fault::Missing)?)
        .map_err(|_| Malformed::new("it is not UTF-8"))?;
    let link = ChainLink::checked(line)?;
    Ok((line.to_owned(), link))
}
