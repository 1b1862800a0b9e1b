//! Reads the log without keeping its lock, and without the right to write.

use sled::IVec;

use super::error::At;
use super::lock::{self, Lock, OnWait};
use super::recover::check_numbering;
use super::scan::{Span, Volumes, WholeCheck};
use super::volume::{self, Seal, Volume};
use super::{Head, Log, LogError, snapshots};

/// The log as far as it reached when this was opened. Appends go on meanwhile.
pub struct Reader<'a> {
    log: &'a Log,
    on_wait: OnWait<'a>,
    head: Head,
    /// None if the store cannot be written. Only `HEAD` then says where the log ends.
    seal: Option<Seal>,
    volumes: Volumes,
}

impl<'a> Reader<'a> {
    pub(super) fn open(log: &'a Log, on_wait: OnWait<'a>) -> Result<Self, LogError> {
        let (head, seal) = match log.lock_telling(on_wait) {
            Ok(writer) => (writer.head(), Some(writer.seal().clone())),
            Err(error) if error.is_unwritable() => (log.head()?, None),
            Err(error) => return Err(error),
        };
        let mut dirs = volume::list(log.dir())?;
        dirs.retain(|dir| dir.first <= head.events);
        check_numbering(log.dir(), &dirs)?;
        Ok(Self {
            log,
            on_wait,
            head,
            seal,
            volumes: Volumes { dirs, newest: None },
        })
    }

    /// How far it reaches.
    pub fn head(&self) -> Head {
        self.head
    }

    /// As [`super::Writer::scan`]. Returns where it ended, which a redaction may put past its head.
    pub fn scan<E: From<LogError>>(
        mut self,
        mut after: u64,
        mut each: impl FnMut(u64, String) -> Result<(), E>,
    ) -> Result<Head, E> {
        let mut whole = (after == 0).then(WholeCheck::default);
        loop {
            let (fetch, events) = (|span: &Span| self.lines(span), self.head.events);
            self.volumes.walk_by(&fetch, (after, events), |event| {
                whole
                    .iter_mut()
                    .try_for_each(|whole| whole.observe(&event))?;
                each(event.position, event.line)
            })?;
            let Some(whole) = &whole else {
                return Ok(self.head);
            };
            match &self.seal {
                Some(seal) => whole.ends_on(seal)?,
                None if whole.chains.head == self.head => {}
                None => return Err(LogError::Diverged { events }.into()),
            }
            // A redaction that ran meanwhile has vouched for its texts in later events.
            if whole.vouched().is_ok() || self.log.head()?.events <= events {
                return Ok(whole.vouched().map(|()| self.head)?);
            }
            (after, self) = (events, Self::open(self.log, self.on_wait)?);
        }
    }

    /// The lock is held for one volume, and not while its lines are checked or used.
    fn lines(&self, span @ (dir, positions): &Span) -> Result<Vec<IVec>, LogError> {
        let lock = Lock::take(self.log.dir(), lock::WAIT, self.on_wait);
        if self.seal.is_some() {
            return lock.and_then(|_held| self.volumes.lines(span));
        }
        let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
        let copy = snapshots::copy_with(dir, |_| true, &scratch.path().join("volume"))?;
        drop(lock);
        if self.volumes.dirs.last() == Some(dir) {
            snapshots::keep_fitting(&copy, self.head.events)?;
        }
        let lines = Volume::open(copy).and_then(|copy| copy.read(positions.clone()));
        lines.map_err(|error| match error {
            LogError::DamagedVolume { detail, source, .. } => dir.damaged_by(detail, source),
            other => other,
        })
    }
}
