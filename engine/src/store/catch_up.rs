//! Feeds the log to the views.

use std::sync::mpsc;

use docket_events::log::Writer;
use docket_projections::{Stored, Views};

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
    /// They have proved corrupt.
    Discard,
}

impl Store {
    /// The live views, holding exactly what the log holds.
    pub(super) fn current_views(
        &self,
        writer: &mut Writer,
        existing: ExistingViews,
    ) -> Result<Views> {
        match Views::open(self.dir())?.filter(|_| existing == ExistingViews::Keep) {
            Some(views) => self.catch_up(writer, views),
            None => self.replace_views(writer),
        }
    }

    pub(super) fn catch_up(&self, writer: &mut Writer, views: Views) -> Result<Views> {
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
            self.feed(writer, &views)?;
        }
        if views.head()? == head {
            return Ok(views);
        }
        drop(views);
        self.replace_views(writer)
    }

    /// A fresh fold of the whole log, beside the live views.
    pub(super) fn draft_views(&self, writer: &mut Writer) -> Result<Views> {
        let draft = Views::draft(self.dir())?;
        self.feed(writer, &draft)?;
        Ok(draft)
    }

    fn replace_views(&self, writer: &mut Writer) -> Result<Views> {
        self.draft_views(writer)?.publish()?;
        Views::open(self.dir())?
            .ok_or_else(|| Error::bug("the views that were just built do not open"))
    }

    fn feed(&self, writer: &mut Writer, views: &Views) -> Result<()> {
        let after = views.head()?.events;
        let behind = writer.head().events.saturating_sub(after);
        if behind <= FEW_EVENTS {
            return read_chunks(writer, after, |chunk| Ok(views.apply(&chunk)?));
        }
        let task = Task::begin(&*self.progress, "building the views", Some(behind));
        views.enlarge_cache()?;
        let (sender, chunks) = mpsc::sync_channel::<Vec<Stored>>(1);
        // Sending fails only once `apply` has, whose error is the one that is returned.
        let send = move |chunk| sender.send(chunk).map_err(Error::bug);
        let apply = || {
            chunks.into_iter().try_for_each(|chunk| {
                task.reach(chunk.first().map_or(0, |first| first.position - after));
                views.apply(&chunk)
            })
        };
        let (read, applied) = both(|| read_chunks(writer, after, send), apply);
        applied?;
        read
    }
}

fn read_chunks(
    writer: &mut Writer,
    after: u64,
    mut take: impl FnMut(Vec<Stored>) -> Result<()>,
) -> Result<()> {
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    writer.scan(after, |position, line| {
        bytes += line.len();
        chunk.push(Stored::parse(position, line)?);
        if chunk.len() == CHUNK_EVENTS_MAX || bytes >= CHUNK_BYTES_MAX {
            bytes = 0;
            take(std::mem::take(&mut chunk))?;
        }
        Ok::<_, Error>(())
    })?;
    if chunk.is_empty() {
        Ok(())
    } else {
        take(chunk)
    }
}
