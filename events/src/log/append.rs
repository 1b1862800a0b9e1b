//! One append, of any length: lines are staged as they come, and a seal makes them count.

use std::mem;

use uuid::Uuid;

use super::chains::Chains;
use super::scan::Volumes;
use super::volume::{Seal, Volume, VolumeDir};
use super::{Log, LogError, VOLUME_BYTES, head, origin};
use crate::envelope::Envelope;

/// An append smaller than this reaches sled as a single batch.
const PENDING_BYTES: usize = 256 << 10;
/// With more chains than this, a seal is partial, so that an append costs the same with any number.
const SEALED_TIPS_MAX: usize = 64;

pub(super) struct Append<'a> {
    log: &'a Log,
    pub volumes: &'a mut Volumes,
    /// The origin that the store writes as.
    pub origin: Uuid,
    /// The caller extends these with each event, then pushes its line.
    pub chains: Chains,
    /// The seal that it follows.
    before: Seal,
    volume_bytes: u64,
    pending: Vec<(u64, String)>,
    pending_bytes: usize,
    /// Whether sled has been given anything, which a failure must then take back.
    pub has_written: bool,
}

impl<'a> Append<'a> {
    /// `all` has every tip. A partial seal's are enough for the store's own events.
    pub fn begin(
        log: &'a Log,
        volumes: &'a mut Volumes,
        (seal, all): (&Seal, Option<Chains>),
        origin: Uuid,
    ) -> Self {
        Self {
            log,
            volumes,
            origin,
            chains: all.unwrap_or_else(|| seal.chains.clone()),
            before: seal.clone(),
            volume_bytes: seal.volume_bytes,
            pending: Vec::new(),
            pending_bytes: 0,
            has_written: false,
        }
    }

    /// Adds the line of the event that `chains` was just extended with.
    pub fn push(&mut self, line: String) -> Result<(), LogError> {
        let position = self.chains.head.events;
        let has_room = self.volumes.newest.as_ref().is_some_and(|volume| {
            position - volume.dir.first < self.log.volume_events && self.volume_bytes < VOLUME_BYTES
        });
        if !has_room {
            self.begin_volume(position)?;
        } else if self.pending_bytes >= PENDING_BYTES && !self.began_newest() {
            self.stage()?;
        }
        self.volume_bytes += line.len() as u64;
        self.pending_bytes += line.len();
        self.pending.push((position, line));
        Ok(())
    }

    /// Gives up the store's origin, whether or not the append then commits.
    pub fn take_new_origin(&mut self) -> Result<(), LogError> {
        self.origin = Uuid::new_v4();
        origin::remove(&self.log.dir)
    }

    /// Makes the append durable: the log, then `HEAD`. `None` if nothing was pushed.
    pub fn commit(&mut self) -> Result<Option<Seal>, LogError> {
        let (Some(volume), false) = (&mut self.volumes.newest, self.pending.is_empty()) else {
            return Ok(None);
        };
        let is_partial = self.before.is_partial || self.chains.tips.len() > SEALED_TIPS_MAX;
        let last = self
            .pending
            .last()
            .and_then(|(_, line)| Some(Envelope::read(line).ok()?.fields.origin));
        let is_kept = |(origin, _): &(&Uuid, _)| {
            !is_partial || [Some(self.origin), last].contains(&Some(**origin))
        };
        let tips = self
            .chains
            .tips
            .iter()
            .filter(is_kept)
            .map(|(origin, tip)| (*origin, *tip))
            .collect();
        let seal = Seal {
            chains: Chains {
                tips,
                ..self.chains
            },
            volume_bytes: self.volume_bytes,
            is_partial,
        };
        if seal.format() > self.before.format() {
            // An older release must be turned away before it can take this seal for a whole one.
            head::write(&self.log.dir, self.before.chains.head, seal.format())?;
        }
        self.has_written = true;
        if self.pending_bytes >= PENDING_BYTES {
            volume.stage(mem::take(&mut self.pending))?;
        }
        volume.commit(mem::take(&mut self.pending), &seal)?;
        volume.sync()?;
        head::write(&self.log.dir, seal.chains.head, seal.format())?;
        Ok(Some(seal))
    }

    fn stage(&mut self) -> Result<(), LogError> {
        self.has_written = true;
        self.pending_bytes = 0;
        let lines = mem::take(&mut self.pending);
        self.volumes
            .newest
            .as_ref()
            .map_or(Ok(()), |volume| volume.stage(lines))
    }

    /// Whether the newest volume is this append's alone. Its lines then wait until it is full.
    fn began_newest(&self) -> bool {
        (self.volumes.newest.as_ref())
            .is_some_and(|it| it.dir.first > self.before.chains.head.events)
    }

    fn begin_volume(&mut self, first: u64) -> Result<(), LogError> {
        if self.began_newest()
            && let Some(&(position, _)) = self.pending.first()
        {
            let lines = Vec::from_iter(self.pending.drain(..).map(|(_, line)| line));
            self.pending.push((position, lines.join("\n")));
        }
        self.stage()?;
        if let Some(mut full) = self.volumes.newest.take() {
            full.sync()?;
        }
        let dir = VolumeDir::new(&self.log.dir, self.volumes.dirs.len() as u64 + 1, first);
        self.volumes.newest = Some(Volume::create(dir.clone())?);
        self.volumes.dirs.push(dir);
        self.volume_bytes = 0;
        Ok(())
    }
}
