//! One sled database under `log/`. No other module calls sled.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io, mem, thread};

use serde::{Deserialize, Serialize};
use sled::IVec;

use super::affinity::pinned_if_first;
use super::chains::Chains;
use super::error::{At, Cause};
use super::watchdog::{self, CallError};
use super::{LogError, disk};

/// Pages over a quarter of this become blob files, which each need a sync of their own.
const SEGMENT_BYTES: usize = 256 << 10;
const CACHE_BYTES: u64 = 4 << 20;
const CALL_LIMIT: Duration = Duration::from_secs(60);
const RELOCK_LIMIT: Duration = Duration::from_secs(10);
/// Sorts after every position, so it shares a page with the newest events.
const SEAL_KEY: &[u8] = b"seal";
/// How the name of each of sled's snapshots begins, and how that of a half-written one ends.
pub(super) const SNAPSHOT: &str = "snap.";
pub(super) const UNFINISHED: &str = ".generating";

/// Written with the last events of an append. Events beyond the last seal are no part of the log.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Seal {
    pub chains: Chains,
    /// The size of the lines in the seal's own volume.
    pub volume_bytes: u64,
    /// Whether `chains` has only some of the tips: the store's own, and the last event's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
}

impl Seal {
    /// The format that a release must know, to use a store that ends on this seal.
    pub fn format(&self) -> u64 {
        if self.is_partial { 2 } else { 1 }
    }

    /// Whether it is the seal of a log whose events make `all`.
    pub fn agrees_with(&self, all: &Chains) -> bool {
        let Chains { head, clock, tips } = &self.chains;
        (*head, *clock) == (all.head, all.clock)
            && (self.is_partial || tips.len() == all.tips.len())
            && tips
                .iter()
                .all(|(origin, tip)| all.tips.get(origin) == Some(tip))
    }
}

/// Where a volume is, and what its directory's name says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct VolumeDir {
    /// Counts from 1, so that a missing volume shows without opening any.
    pub number: u64,
    /// The position of its first event.
    pub first: u64,
    pub path: PathBuf,
}

/// The store's volumes, oldest first.
pub(super) fn list(store: &Path) -> Result<Vec<VolumeDir>, LogError> {
    let dir = |name: &String| {
        let (number, first) = name.split_once('-')?;
        let dir = VolumeDir::new(store, number.parse().ok()?, first.parse().ok()?);
        (dir.first > 0 && dir.path.ends_with(name)).then_some(dir)
    };
    let mut dirs: Vec<_> = disk::names(&store.join("log"))?
        .iter()
        .filter_map(dir)
        .collect();
    dirs.sort();
    Ok(dirs)
}

impl VolumeDir {
    pub fn new(store: &Path, number: u64, first: u64) -> Self {
        Self {
            number,
            first,
            path: store.join(format!("log/{number:06}-{first:012}")),
        }
    }

    pub fn has_data(&self) -> Result<bool, LogError> {
        self.path.join("db").try_exists().at(&self.path)
    }

    /// The data goes first, so that a crash leaves what looks like a volume never begun.
    pub fn remove(&self) -> Result<(), LogError> {
        disk::if_present(fs::remove_file(self.path.join("db"))).at(&self.path)?;
        fs::remove_dir_all(&self.path).at(&self.path)
    }

    /// Lends `work` an empty place for a copy. It has one name, so each use clears what a crash left.
    pub fn with_spare<T>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, LogError>,
    ) -> Result<T, LogError> {
        let spare = Self {
            path: self.path.with_file_name("packing"),
            ..self.clone()
        };
        let clear = || disk::if_present(fs::remove_dir_all(&spare.path)).at(&spare.path);
        clear()?;
        let done = work(&spare);
        clear()?;
        done
    }

    pub fn remove_snapshots(&self, should_remove: impl Fn(&str) -> bool) -> Result<(), LogError> {
        for name in disk::names(&self.path)? {
            if name.starts_with(SNAPSHOT) && should_remove(&name) {
                fs::remove_file(self.path.join(name)).at(&self.path)?;
            }
        }
        Ok(())
    }

    pub fn damaged(&self, detail: &str) -> LogError {
        self.damaged_by(detail, None)
    }

    pub fn damaged_by(&self, detail: impl ToString, source: Option<Cause>) -> LogError {
        LogError::DamagedVolume {
            path: self.path.clone(),
            first: self.first,
            detail: detail.to_string(),
            source,
        }
    }

    fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> sled::Result<T> + Send + 'static,
    ) -> Result<T, LogError> {
        use io::ErrorKind::{NotFound, UnexpectedEof};
        match watchdog::run(CALL_LIMIT, work) {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(sled::Error::Io(error))) => match error.kind() {
                NotFound | UnexpectedEof => {
                    Err(self.damaged_by("part of its data is gone", Some(error.into())))
                }
                _ => Err(error).at(&self.path),
            },
            Ok(Err(error)) => {
                tracing::debug!(%error, "sled refused a volume");
                Err(self.damaged_by("its data is corrupt", Some(error.into())))
            }
            Err(CallError::Panicked) => Err(self.damaged("its data is corrupt")),
            Err(CallError::NoThread(error)) => Err(error).at(&self.path),
            Err(CallError::Stalled) => Err(LogError::Stalled {
                path: self.path.clone(),
                waited_s: CALL_LIMIT.as_secs(),
            }),
        }
    }
}

/// An open volume. The caller holds the store's lock.
pub(super) struct Volume {
    pub dir: VolumeDir,
    /// `None` only while it is being dropped.
    db: Option<Arc<sled::Db>>,
    /// The blobs known to be durable; `None` if not even the directory is.
    synced_blobs: Option<BTreeSet<String>>,
}

impl Volume {
    pub fn create(dir: VolumeDir) -> Result<Self, LogError> {
        fs::create_dir(&dir.path).at(&dir.path)?;
        Self::start(dir, None)
    }

    pub fn open(dir: VolumeDir) -> Result<Self, LogError> {
        // Sled would make an empty database in its stead.
        if !dir.has_data()? {
            return Err(dir.damaged("its data is gone"));
        }
        // An open that was cut short leaves half a snapshot, which sled takes for corruption.
        dir.remove_snapshots(|name| name.ends_with(UNFINISHED))?;
        let blobs = disk::names(&dir.path.join("blobs"))?;
        Self::start(dir, Some(blobs.into_iter().collect()))
    }

    fn start(dir: VolumeDir, synced_blobs: Option<BTreeSet<String>>) -> Result<Self, LogError> {
        let config = sled::Config::new()
            .path(&dir.path)
            .segment_size(SEGMENT_BYTES)
            .cache_capacity(CACHE_BYTES)
            .flush_every_ms(None);
        let db = dir.call(move || pinned_if_first(|| open_when_free(&config)))?;
        Ok(Self {
            dir,
            db: Some(Arc::new(db)),
            synced_blobs,
        })
    }

    fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&sled::Db) -> sled::Result<T> + Send + 'static,
    ) -> Result<T, LogError> {
        let db = self
            .db
            .clone()
            .ok_or_else(|| self.dir.damaged("it is closed"))?;
        self.dir.call(move || work(&db))
    }

    /// The seal of the last append that ended in this volume.
    pub fn seal(&self) -> Result<Option<Seal>, LogError> {
        let bytes = self.call(|db| db.get(SEAL_KEY))?;
        let seal = bytes
            .map(|bytes| serde_json::from_slice(&bytes))
            .transpose();
        seal.map_err(|error| {
            self.dir
                .damaged_by("its seal is garbled", Some(error.into()))
        })
    }

    /// The lines at `positions`, as far as they run without a gap.
    pub fn read(&self, positions: RangeInclusive<u64>) -> Result<Vec<IVec>, LogError> {
        self.call(move |db| {
            let (first, last) = positions.into_inner();
            // In a packed volume, the value that holds `first` has an earlier key.
            let has_own_key = db.contains_key(first.to_be_bytes())?;
            let from = if has_own_key { first } else { 0 };
            let mut lines = Vec::new();
            for entry in db.range(from.to_be_bytes()..=last.to_be_bytes()) {
                let (key, value) = entry?;
                let Ok(key) = key.as_ref().try_into().map(u64::from_be_bytes) else {
                    break;
                };
                for (position, line) in (key..=last).zip(split_lines(&value)) {
                    if position.checked_sub(first) == Some(lines.len() as u64) {
                        lines.push(line);
                    }
                }
            }
            Ok(lines)
        })
    }

    /// Writes lines of an append that goes on. They count for nothing until a seal follows.
    pub fn stage(&self, lines: Vec<(u64, String)>) -> Result<(), LogError> {
        self.require_room(&lines)?;
        // Not a batch: sled applies one in random order, and reuses no space until it ends.
        self.call(|db| {
            lines.into_iter().try_for_each(|(position, line)| {
                db.insert(position.to_be_bytes(), line.as_bytes()).map(drop)
            })
        })
    }

    /// Writes an append's last lines and its seal, as one.
    pub fn commit(&self, lines: Vec<(u64, String)>, seal: &Seal) -> Result<(), LogError> {
        self.require_room(&lines)?;
        let mut batch = sled::Batch::default();
        for (position, line) in lines {
            batch.insert(&position.to_be_bytes(), line.as_bytes());
        }
        let seal = serde_json::to_vec(seal).map_err(io::Error::from);
        batch.insert(SEAL_KEY, seal.at(&self.dir.path)?);
        self.call(|db| db.apply_batch(batch))
    }

    /// Sled never closes once it has failed to write a blob, so it must not get to try. It may
    /// write the lines three times over, and a page of earlier ones with them.
    fn require_room(&self, lines: &[(u64, String)]) -> Result<(), LogError> {
        let bytes: u64 = lines.iter().map(|(_, line)| line.len() as u64).sum();
        disk::require_room(&self.dir.path, 3 * bytes + (1 << 20))
    }

    /// Removes what an unfinished append left after `position`, and says whether there was any.
    pub fn truncate(&self, position: u64) -> Result<bool, LogError> {
        self.call(move |db| {
            let from = position.saturating_add(1).to_be_bytes();
            let keys = db.range(from.as_slice()..SEAL_KEY).keys();
            let keys = keys.collect::<sled::Result<Vec<_>>>()?;
            for key in keys.iter().rev() {
                db.remove(key)?;
            }
            // A packed volume is last again only if the later ones were lost along with `HEAD`.
            if let Some((key, value)) = db.get_lt(from)?
                && let Ok(first) = key.as_ref().try_into().map(u64::from_be_bytes)
                && let Some((_, end)) = (first..)
                    .zip(memchr::memchr_iter(b'\n', &value))
                    .find(|(line, _)| *line == position)
            {
                db.insert(key, value.get(..end).unwrap_or_default())?;
                return Ok(true);
            }
            Ok(!keys.is_empty())
        })
    }

    /// Makes what was written durable. Sled's own flush does not, and never syncs blobs.
    pub fn sync(&mut self) -> Result<(), LogError> {
        self.call(|db| db.flush())?;
        let (path, blobs_dir) = (&self.dir.path, self.dir.path.join("blobs"));
        let blobs: BTreeSet<_> = disk::names(&blobs_dir)?.into_iter().collect();
        let none = BTreeSet::new();
        let synced = self.synced_blobs.as_ref().unwrap_or(&none);
        for name in blobs.difference(synced) {
            // Sled removes a blob once its page has been rewritten.
            let blob = blobs_dir.join(name);
            disk::if_present(fs::File::open(&blob).and_then(|file| file.sync_all())).at(&blob)?;
        }
        if !blobs.is_subset(synced) {
            disk::sync(&blobs_dir)?;
        }
        let db = path.join("db");
        fs::File::open(&db)
            .and_then(|file| file.sync_data())
            .at(&db)?;
        if self.synced_blobs.is_none() {
            disk::sync(&path.join("conf"))?;
            path.ancestors().take(2).try_for_each(disk::sync)?;
        }
        self.synced_blobs = Some(blobs);
        Ok(())
    }

    /// As [`Self::sync`], for what a process that crashed may have left unsynced.
    pub fn sync_everything(&mut self) -> Result<(), LogError> {
        self.synced_blobs = None;
        self.sync()
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        // Closing writes too, and panics if that fails. Nothing acknowledged depends on it.
        let db = self.db.take();
        let _ = watchdog::run(CALL_LIMIT, move || drop(db));
    }
}

/// The lines of a value, sharing its memory.
fn split_lines(value: &IVec) -> impl Iterator<Item = IVec> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', value).chain([value.len()]);
    ends.map(move |end| {
        let start = mem::replace(&mut start, end + 1);
        value.subslice(start, end - start)
    })
}

/// Sled's lock on `db` can outlive the last handle for a moment.
fn open_when_free(config: &sled::Config) -> sled::Result<sled::Db> {
    let deadline = Instant::now() + RELOCK_LIMIT;
    loop {
        match config.open() {
            Err(sled::Error::Io(error))
                if error.to_string().starts_with("could not acquire lock")
                    && Instant::now() < deadline =>
            {
                thread::sleep(Duration::from_millis(1));
            }
            opened => return opened,
        }
    }
}
