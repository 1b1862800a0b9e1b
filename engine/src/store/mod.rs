//! The log and its views, kept in step.

mod catch_up;
mod exchange;
mod key_lock;
mod owners;
mod stream;
mod waiting;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use docket_events::Actor;
use docket_events::log::{Draft, Head, Log, Writer, open_to_lock};
use docket_projections::{Horizon, Snapshot, Views};
use uuid::Uuid;

pub use key_lock::KeyLock;
pub use stream::Sink;

use crate::progress::{Progress, Silent, Task};
use crate::text::mask;
use crate::{Error, Result};
use catch_up::{ExistingViews, Source};

/// One store directory. It holds nothing open between calls, unless it is told to open ahead.
#[derive(Clone)]
pub struct Store {
    pub log: Arc<Log>,
    pub progress: Arc<dyn Progress>,
    ahead: Arc<Mutex<Option<waiting::Ahead>>>,
    /// Views that were opened ahead. They serve each read until a write takes them.
    views_ahead: Arc<Mutex<Option<Views>>>,
}

/// When the views take in an append.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CatchUp {
    Now,
    /// On their next use. This saves a round of syncs when another append is about to come.
    Later,
}

impl Store {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            log: Arc::new(Log::at(dir)),
            progress: Arc::new(Silent),
            ahead: Arc::default(),
            views_ahead: Arc::default(),
        }
    }

    pub fn dir(&self) -> &Path {
        self.log.dir()
    }

    /// The error for a file in the store that cannot be written.
    pub fn unwritable(&self, cause: io::Error) -> Error {
        Error::unwritable(self.dir(), cause)
    }

    /// A file in the store, made along with the store's folder, to take a lock on.
    pub fn lock_file(&self, name: &str) -> io::Result<File> {
        fs::create_dir_all(self.dir())?;
        open_to_lock(&self.dir().join(name))
    }

    /// A file without a name, so that a killed process leaves nothing behind.
    pub fn scratch_file(&self) -> Result<File> {
        fs::create_dir_all(self.dir())
            .and_then(|()| tempfile::tempfile_in(self.dir()))
            .map_err(|error| self.unwritable(error))
    }

    /// This store's own origin, if it has written anything where it now is.
    pub fn origin(&self) -> Result<Option<Uuid>> {
        Ok(self.log.own_origin()?)
    }

    /// Answers from the views. If they prove corrupt, they are rebuilt and `query` runs again.
    pub fn read<T>(
        &self,
        horizon: Horizon,
        mut query: impl FnMut(&Snapshot) -> Result<T>,
    ) -> Result<T> {
        once_more_if_corrupt(&mut |existing| {
            let head = self.log.head()?;
            let ahead = self
                .take_views()
                .filter(|_| existing == ExistingViews::Keep);
            let is_ahead = ahead.is_some();
            if let Some(views) =
                ahead.map_or_else(|| self.views_if_any(existing, head), |it| Ok(Some(it)))?
            {
                let snapshot = views.snapshot(horizon)?;
                if snapshot.head()? == head {
                    let answer = query(&snapshot)?;
                    drop(snapshot);
                    self.keep_views(is_ahead.then_some(views));
                    return Ok(answer);
                }
            }
            let (views, writer) = self.caught_up_views(existing)?;
            let snapshot = views.snapshot(horizon)?;
            // The first read pins the snapshot, so it cannot hold half of a later batch.
            snapshot.head()?;
            drop(writer);
            query(&snapshot)
        })
    }

    /// Queries the store in `dir` from any thread, without waiting for the log.
    ///
    /// `None` if the views are behind or anything goes wrong, which [`Self::read`] then deals with.
    pub(crate) fn peek<T>(dir: &Path, query: impl FnOnce(&Snapshot) -> Result<T>) -> Option<T> {
        let views = Views::open_to_read(dir)?;
        let snapshot = views.snapshot(Horizon::Now).ok()?;
        let is_current = snapshot.head().ok()? == Self::at(dir).log.head().ok()?;
        is_current.then(|| query(&snapshot).ok())?
    }

    /// Views that are up to date, for a caller that needs the connection itself.
    pub fn views(&self) -> Result<Views> {
        once_more_if_corrupt(&mut |existing| {
            let head = self.log.head()?;
            match self.views_if_any(existing, head)? {
                Some(views) if views.head()? == head => Ok(views),
                _ => Ok(self.caught_up_views(existing)?.0),
            }
        })
    }

    /// Checks every event, every chain and `HEAD`, while appends go on.
    pub fn verify(&self) -> Result<Head> {
        self.with_reader(|reader| {
            let task = Task::begin(
                &*self.progress,
                "verifying the log",
                Some(reader.head().events),
            );
            reader.scan(0, |position, _| {
                task.reach(position);
                Ok(())
            })
        })
    }

    /// Decides on the current record and appends the result. `catch_up` is asked about that result.
    pub fn write<T, Drafts: IntoIterator<Item = Draft>>(
        &self,
        mut writer: Writer,
        actor: &Actor,
        mut decide: impl FnMut(&Snapshot) -> Result<(Drafts, T)>,
        catch_up: fn(&T) -> CatchUp,
    ) -> Result<T> {
        // Any other caller's `decide` may read through a second connection, which needs them committed.
        let is_hook = self.views_ahead.lock().is_ok_and(|it| it.is_some());
        let (views, (drafts, decided)) = once_more_if_corrupt(&mut |existing| {
            let existing = match existing {
                ExistingViews::Keep if is_hook => ExistingViews::KeepForMore,
                other => other,
            };
            let views = self.current_views(&mut writer, existing)?;
            let decision = decide(&views.snapshot(Horizon::Now)?)?;
            Ok((views, decision))
        })?;
        let mut drafts = drafts.into_iter().peekable();
        if drafts.peek().is_some() {
            writer.append(actor, mask, drafts)?;
            if catch_up(&decided) == CatchUp::Now {
                self.follow(&mut writer, Some(views));
                return Ok(decided);
            }
        }
        // What is not committed here is folded again on their next use.
        let _ = views.tidy();
        Ok(decided)
    }

    /// Appends events that depend on nothing in the record.
    pub fn append(&self, actor: &Actor, drafts: impl IntoIterator<Item = Draft>) -> Result<()> {
        self.with_writer(|writer| Ok(writer.append(actor, mask, drafts)?))
    }

    /// Works on the log itself, then brings the views up to date with whatever that added.
    pub fn with_writer<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let mut writer = self.lock()?;
        let before = writer.head();
        let done = work(&mut writer)?;
        if writer.head() != before {
            self.follow(&mut writer, None);
        }
        Ok(done)
    }

    fn views_if_any(&self, existing: ExistingViews, head: Head) -> Result<Option<Views>> {
        Ok(match (existing, head.events) {
            (ExistingViews::Discard, _) => None,
            (_, 0) if !self.dir().join("views.sqlite").exists() => Some(Views::empty()?),
            _ => Views::open_to_read(self.dir()),
        })
    }

    /// Views that are up to date, and the lock that keeps them so if the store can be written.
    fn caught_up_views(&self, existing: ExistingViews) -> Result<(Views, Option<Writer>)> {
        match self.writer() {
            Ok(mut writer) => Ok((self.current_views(&mut writer, existing)?, Some(writer))),
            Err(error) if error.is_unwritable() => Ok((
                self.with_reader(|reader| self.spare_views(Source::Reader(reader.into())))?,
                None,
            )),
            Err(error) => Err(error.into()),
        }
    }

    /// The append stands even if the views cannot follow it; they catch up on their next use.
    fn follow(&self, writer: &mut Writer, open: Option<Views>) {
        let followed = match open {
            Some(views) => self.catch_up(writer, views, ExistingViews::Keep).map(drop),
            None => {
                once_more_if_corrupt(&mut |existing| self.live_views(writer, existing)).map(drop)
            }
        };
        if let Err(error) = followed {
            self.progress.warn(&format!(
                "recorded, but the views are behind the log: {error}"
            ));
        }
    }
}

fn once_more_if_corrupt<T>(attempt: &mut impl FnMut(ExistingViews) -> Result<T>) -> Result<T> {
    match attempt(ExistingViews::Keep) {
        Err(error) if error.is_view_corruption() => attempt(ExistingViews::Discard),
        done => done,
    }
}
