//! Feeds the log to the views.

use std::fs::File;
use std::sync::mpsc;
use std::time::Duration;

use docket_events::log::{Reader, Writer};
use docket_projections::{Builder, Difference, Horizon, Stored, Views};

use super::Store;
use crate::progress::Task;
use crate::threads::both;
use crate::{Error, Result};

const CHUNK_EVENTS_MAX: usize = 4096;
const CHUNK_BYTES_MAX: usize = 4 << 20;
/// Up to this many events, a second thread costs more than it saves.
const FEW_EVENTS: u64 = 256;

/// What to do with the views that are on disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExistingViews {
    Keep,
    /// Keep them, and leave a short fold uncommitted, since another is about to follow.
    KeepForMore,
    /// They have proved corrupt.
    Discard,
}

/// The log, under its lock or not.
pub(super) enum Source<'a> {
    Writer(&'a mut Writer),
    Reader(Box<Reader<'a>>),
}

impl Store {
    /// Views that hold exactly what the log holds. If the store's own cannot be brought there, these
    /// are made for the occasion, since the views must never cost an event.
    pub(super) fn current_views(
        &self,
        writer: &mut Writer,
        existing: ExistingViews,
    ) -> Result<Views> {
        match self.live_views(writer, existing) {
            Err(error) if error.is_view_failure() => {
                self.progress.warn(&format!(
                    "the views cannot be kept, so this reads the whole log: {error}"
                ));
                self.spare_views(Source::Writer(writer))
            }
            live => live,
        }
    }

    pub(super) fn spare_views(&self, source: Source) -> Result<Views> {
        let views = Views::empty()?;
        self.feed(source, &views)?;
        Ok(views)
    }

    pub(super) fn live_views(&self, writer: &mut Writer, existing: ExistingViews) -> Result<Views> {
        let views = self
            .take_views()
            .map_or_else(|| Views::open(self.dir()), |it| Ok(Some(it)))?;
        match views.filter(|_| existing != ExistingViews::Discard) {
            Some(views) => self.catch_up(writer, views, existing),
            None => self.replace_views(writer),
        }
    }

    pub(super) fn catch_up(
        &self,
        writer: &mut Writer,
        views: Views,
        existing: ExistingViews,
    ) -> Result<Views> {
        let (held, head) = (views.head()?, writer.head());
        if held.events > head.events {
            self.progress.warn(&format!(
                "the views held {} events but the log has {}; if the log was restored from an \
                 older copy, sync or import what it lacks",
                held.events, head.events
            ));
        }
        // Building anew is quicker than adding more than is already there.
        let behind = head.events.saturating_sub(held.events);
        if behind > 0 && behind <= held.events.max(CHUNK_EVENTS_MAX as u64) {
            if views.is_held_for(Duration::from_secs(1))? {
                let path = self.dir().join("views.sqlite");
                self.progress.warn(&format!(
                    "waiting for the views, since another program is writing to {}",
                    path.display()
                ));
            }
            if existing == ExistingViews::KeepForMore && behind <= FEW_EVENTS {
                views.share_transaction()?;
                self.feed(Source::Writer(writer), &views)?;
            } else {
                self.feed(Source::Writer(writer), &views)?;
                views.tidy()?;
            }
        }
        if views.head()? == head {
            return Ok(views);
        }
        drop(views);
        self.replace_views(writer)
    }

    /// Makes the views anew from the log, and returns how many events that took. Appends go on meanwhile.
    pub fn rebuild(&self) -> Result<u64> {
        let (_alone, draft) = self.fresh_draft()?;
        let (finished, mut writer) = (draft.finish()?, self.lock()?);
        let old = finished.publish()?;
        let events = self
            .live_views(&mut writer, ExistingViews::Keep)?
            .head()?
            .events;
        drop((writer, old));
        Ok(events)
    }

    /// Where the live views differ from a fresh fold of the log.
    pub fn check_views(&self) -> Result<(u64, Vec<Difference>)> {
        if self.writer().is_err_and(|it| it.is_unwritable()) {
            let rebuilt =
                self.with_reader(|reader| self.spare_views(Source::Reader(reader.into())))?;
            return Ok((rebuilt.head()?.events, self.views()?.differences(&rebuilt)?));
        }
        if Views::open(self.dir())?.is_none() {
            // Otherwise they would be built below, under the log's lock.
            self.rebuild()?;
        }
        let (_alone, rebuilt) = self.fresh_draft()?;
        let mut writer = self.lock()?;
        let live = self.live_views(&mut writer, ExistingViews::Keep)?;
        self.feed(Source::Writer(&mut writer), &rebuilt)?;
        let pinned = live.snapshot(Horizon::Now)?;
        let events = pinned.head()?.events;
        drop(writer);
        Ok((events, live.differences(&rebuilt)?))
    }

    /// A fold of nearly all of the log, and the lock that keeps others from its file.
    fn fresh_draft(&self) -> Result<(File, Views)> {
        let alone = self.wait_for("rebuild.lock", "another rebuild of the views")?;
        let draft = Views::draft(self.dir(), Builder::Rebuild)?;
        loop {
            self.with_reader(|reader| self.feed(Source::Reader(reader.into()), &draft))?;
            if self.log.head()?.events <= draft.head()?.events + FEW_EVENTS {
                return Ok((alone, draft));
            }
        }
    }

    fn replace_views(&self, writer: &mut Writer) -> Result<Views> {
        let draft = Views::draft(self.dir(), Builder::Writer)?;
        self.feed(Source::Writer(writer), &draft)?;
        draft.finish()?.publish()?;
        Views::open(self.dir())?
            .ok_or_else(|| Error::bug("the views that were just built do not open"))
    }

    fn feed(&self, source: Source, views: &Views) -> Result<()> {
        let (after, head) = match &source {
            Source::Writer(writer) => (views.head()?.events, writer.head()),
            Source::Reader(reader) => (views.head()?.events, reader.head()),
        };
        let behind = head.events.saturating_sub(after);
        if behind <= FEW_EVENTS {
            return read_chunks(source, after, |chunk| Ok(views.apply(&chunk)?));
        }
        let task = Task::begin(&*self.progress, "building the views", Some(behind));
        views.enlarge_cache()?;
        let (sender, chunks) = mpsc::sync_channel::<Vec<Stored>>(0);
        // The thread that read a chunk frees it too, since it has time to spare.
        let (give_back, applied) = mpsc::channel();
        let send = move |chunk| {
            // Sending fails only once `apply` has, whose error is the one that is returned.
            sender.send(chunk).map_err(Error::bug)?;
            applied.try_iter().for_each(drop);
            Ok(())
        };
        let apply = || {
            chunks.into_iter().try_for_each(|chunk| {
                task.reach(chunk.first().map_or(0, |first| first.position - after));
                views.apply(&chunk).map(|()| drop(give_back.send(chunk)))
            })
        };
        let (read, applied) = both(|| read_chunks(source, after, send), apply);
        applied?;
        read
    }
}

fn read_chunks(
    source: Source,
    after: u64,
    mut take: impl FnMut(Vec<Stored>) -> Result<()>,
) -> Result<()> {
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    let each = |position, line: String| {
        bytes += line.len();
        chunk.push(Stored::parse(position, line)?);
        if chunk.len() == CHUNK_EVENTS_MAX || bytes >= CHUNK_BYTES_MAX {
            bytes = 0;
            take(std::mem::take(&mut chunk))?;
        }
        Ok::<_, Error>(())
    };
    match source {
        Source::Writer(writer) => writer.scan(after, each)?,
        Source::Reader(reader) => drop(reader.scan(after, each)?),
    }
    if chunk.is_empty() {
        Ok(())
    } else {
        take(chunk)
    }
}
