//! The store's log: hash-chained events in a row of small sled databases.
//!
//! Internal to Docket's crates. `docs/format.md` describes the files and their recovery.

mod affinity;
mod append;
mod chains;
mod disk;
mod draft;
mod erase;
mod error;
mod export;
mod follow;
mod head;
mod import;
mod lock;
mod origin;
mod pack;
mod reader;
mod recover;
mod redactions;
mod scan;
mod secrets;
mod snapshots;
#[cfg(test)]
mod tests;
mod tips;
mod volume;
mod watchdog;
mod writer;
mod written;

use std::path::{Path, PathBuf};

use uuid::Uuid;

pub use affinity::{give_way_to_sled, pace_sled};
pub use chains::{Fault, Head, Tip};
pub use draft::Draft;
pub use error::LogError;
pub use export::verify_export;
pub use follow::{Follower, VerifiedEvent, read_export};
pub use import::Imported;
pub use lock::{OnWait, open_to_lock};
pub use reader::Reader;
pub use redactions::Redactions;
pub use secrets::{SECRET_BYTES_MIN, Secrets};
pub use writer::Writer;

/// The longest line that one event may be: room for a commit of well over 100,000 paths.
pub const EVENT_BYTES_MAX: usize = 64 << 20;

/// Opening a sled database costs more the more it holds, so a volume ends at either size.
const VOLUME_EVENTS: u64 = 5_000;
const VOLUME_BYTES: u64 = 16 << 20;

/// A store's log, not yet opened.
#[derive(Clone, Debug)]
pub struct Log {
    dir: PathBuf,
    volume_events: u64,
}

impl Log {
    /// Names the store in `dir`, touching nothing.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            volume_events: VOLUME_EVENTS,
        }
    }

    /// The store's directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// How far the log reaches, without the lock or sled. A store not yet made is empty.
    pub fn head(&self) -> Result<Head, LogError> {
        Ok(head::read(&self.dir)?.unwrap_or_default())
    }

    /// The origin that this store writes as, without the lock or sled.
    ///
    /// `None` if it has none yet, or will take a new one since it was copied, moved or restored.
    pub fn own_origin(&self) -> Result<Option<Uuid>, LogError> {
        // In this order, a concurrent append can only move `HEAD` further ahead of the claim.
        let claim = origin::read(&self.dir)?;
        let head = head::read(&self.dir)?;
        Ok(claim.and_then(|claim| claim.origin_at(head?)))
    }

    /// Waits for the store's lock, makes the store if need be, and recovers from any crash.
    pub fn lock(&self) -> Result<Writer, LogError> {
        self.lock_telling(&|_| {})
    }

    /// The same, for a caller who would hear of a long wait.
    pub fn lock_telling(&self, on_wait: OnWait) -> Result<Writer, LogError> {
        Writer::open(self.clone(), on_wait)
    }

    /// Opens the log for a long read, which holds nobody up and needs no right to write.
    pub fn reader<'a>(&'a self, on_wait: OnWait<'a>) -> Result<Reader<'a>, LogError> {
        Reader::open(self, on_wait)
    }
}
