//! The log and its views, kept in step.

mod catch_up;
mod exchange;
mod key_lock;
mod stream;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use docket_events::Actor;
use docket_events::log::{Draft, Log, Writer};
use docket_projections::{Difference, Horizon, Snapshot, Views};
use uuid::Uuid;

pub use key_lock::KeyLock;
pub use stream::Sink;

use crate::progress::{Progress, Silent};
use crate::text::mask::mask;
use crate::{Error, Result};

/// One store directory. It holds nothing open between calls.
#[derive(Clone)]
pub struct Store {
    pub log: Arc<Log>,
    pub progress: Arc<dyn Progress>,
}

/// When the views take in an append.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    Now,
    /// On their next use. This saves a round of syncs when another append is about to come.
    Later,
}

impl Store {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            log: Arc::new(Log::at(dir)),
            progress: Arc::new(Silent),
        }
    }

    pub fn dir(&self) -> &Path {
        self.log.dir()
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
        let mut attempt = |is_corrupt: bool| {
            let head = self.log.head()?;
            if !is_corrupt && let Some(views) = self.open_or_empty(head.events)? {
                let snapshot = views.snapshot(horizon)?;
                if snapshot.head()? == head {
                    return query(&snapshot);
                }
            }
            let mut writer = self.log.lock()?;
            let views = self.current_views(&mut writer, is_corrupt)?;
            let snapshot = views.snapshot(horizon)?;
            // The first read pins the snapshot, so it cannot hold half of a later batch.
            snapshot.head()?;
            drop(writer);
            query(&snapshot)
        };
        once_more_if_corrupt(&mut attempt)
    }

    /// Views that are up to date, for a caller that needs the connection itself.
    pub fn views(&self) -> Result<Views> {
        self.read(Horizon::Now, |_| Ok(()))?;
        Views::open(self.dir())?.map_or_else(|| Ok(Views::empty()?), Ok)
    }

    /// Decides on the current record and appends the result, with no other writer in between.
    pub fn write<T, Drafts: IntoIterator<Item = Draft>>(
        &self,
        actor: &Actor,
        decide: impl FnMut(&Snapshot) -> Result<(Drafts, T)>,
    ) -> Result<T> {
        self.write_and(Follow::Now, actor, decide)
    }

    /// Like [`Store::write`], with a choice of when the views take in what was appended.
    pub fn write_and<T, Drafts: IntoIterator<Item = Draft>>(
        &self,
        follow: Follow,
        actor: &Actor,
        decide: impl FnMut(&Snapshot) -> Result<(Drafts, T)>,
    ) -> Result<T> {
        self.write_through(self.log.lock()?, follow, actor, decide)
    }

    /// Opens the log while `gather` runs, which must be brief and must leave the store alone.
    pub fn lock_beside<T>(&self, gather: impl FnOnce() -> Result<T>) -> Result<(Writer, T)> {
        std::thread::scope(|scope| {
            let opening = scope.spawn(|| self.log.lock());
            let gathered = gather();
            let writer = opening
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((writer?, gathered?))
        })
    }

    /// Like [`Store::write_and`], with the log open already.
    pub fn write_through<T, Drafts: IntoIterator<Item = Draft>>(
        &self,
        mut writer: Writer,
        follow: Follow,
        actor: &Actor,
        mut decide: impl FnMut(&Snapshot) -> Result<(Drafts, T)>,
    ) -> Result<T> {
        let (views, (drafts, decided)) = once_more_if_corrupt(&mut |is_corrupt| {
            let views = self.current_views(&mut writer, is_corrupt)?;
            let decision = decide(&views.snapshot(Horizon::Now)?)?;
            Ok((views, decision))
        })?;
        let mut drafts = drafts.into_iter().peekable();
        if drafts.peek().is_some() {
            writer.append(actor, mask, drafts)?;
            if follow == Follow::Now {
                self.follow(&mut writer, Some(views));
            }
        }
        Ok(decided)
    }

    /// Appends events that depend on nothing in the record.
    pub fn append(&self, actor: &Actor, drafts: impl IntoIterator<Item = Draft>) -> Result<()> {
        self.with_writer(|writer| Ok(writer.append(actor, mask, drafts)?))
    }

    /// Works on the log itself, then brings the views up to date with whatever that added.
    pub fn with_writer<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let mut writer = self.log.lock()?;
        let before = writer.head();
        let done = work(&mut writer)?;
        if writer.head() != before {
            self.follow(&mut writer, None);
        }
        Ok(done)
    }

    /// Makes the views anew from the log, and returns how many events that took.
    pub fn rebuild(&self) -> Result<u64> {
        let mut writer = self.log.lock()?;
        self.draft_views(&mut writer)?.publish()?;
        Ok(writer.head().events)
    }

    /// Where the live views differ from a fresh fold of the log.
    pub fn check_views(&self) -> Result<(u64, Vec<Difference>)> {
        let mut writer = self.log.lock()?;
        let live = self.current_views(&mut writer, false)?;
        let rebuilt = self.draft_views(&mut writer)?;
        Ok((writer.head().events, live.differences(&rebuilt)?))
    }

    fn open_or_empty(&self, events: u64) -> Result<Option<Views>> {
        match Views::open(self.dir())? {
            None if events == 0 => Ok(Some(Views::empty()?)),
            opened => Ok(opened),
        }
    }

    /// The append stands even if the views cannot follow it; they catch up on their next use.
    fn follow(&self, writer: &mut Writer, open: Option<Views>) {
        let followed = match open {
            Some(views) => self.catch_up(writer, views).map(drop),
            None => once_more_if_corrupt(&mut |is_corrupt| self.current_views(writer, is_corrupt))
                .map(drop),
        };
        if let Err(error) = followed {
            self.progress.warn(&format!(
                "recorded, but the views are behind the log: {error}"
            ));
        }
    }
}

fn once_more_if_corrupt<T>(attempt: &mut impl FnMut(bool) -> Result<T>) -> Result<T> {
    match attempt(false) {
        Err(Error {
            is_view_corruption: true,
            ..
        }) => attempt(true),
        done => done,
    }
}
