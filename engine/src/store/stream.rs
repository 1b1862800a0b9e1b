//! One all-or-nothing append of more events than fit in memory.

use std::sync::mpsc::{self, SyncSender};

use docket_events::Actor;
use docket_events::log::{Draft, Writer};
use docket_projections::{Horizon, Snapshot};

use super::{Store, once_more_if_corrupt};
use crate::text::mask;
use crate::threads::both;
use crate::{Error, ErrorKind, Result};

const CHUNK_DRAFTS: usize = 256;
/// Enough for the producer to go on while a full volume is synced.
const CHUNKS_WAITING: usize = 8;

/// Takes drafts to the thread that hashes and writes them.
pub struct Sink {
    /// `None` marks the end. Without it, the append is abandoned.
    sender: SyncSender<Option<Vec<Draft>>>,
    chunk: Vec<Draft>,
    /// How many drafts it has taken.
    pub events: u64,
}

impl Sink {
    pub fn push(&mut self, drafts: impl IntoIterator<Item = Draft>) -> Result<()> {
        for draft in drafts {
            self.events += 1;
            self.chunk.push(draft);
        }
        if self.chunk.len() >= CHUNK_DRAFTS {
            self.send()
        } else {
            Ok(())
        }
    }

    fn send(&mut self) -> Result<()> {
        let chunk = self.chunk.drain(..).collect();
        self.sender.send(Some(chunk)).map_err(|_| abandoned())
    }
}

impl Store {
    /// Like [`Store::write`], but `produce` hands over its drafts as it goes. It may run twice.
    pub fn write_stream<T>(
        &self,
        actor: &Actor,
        mut produce: impl FnMut(&Snapshot, &mut Sink) -> Result<T>,
    ) -> Result<T> {
        self.with_writer(|writer| {
            once_more_if_corrupt(&mut |existing| {
                let views = self.current_views(writer, existing)?;
                let snapshot = views.snapshot(Horizon::Now)?;
                stream(writer, actor, |sink| produce(&snapshot, sink))
            })
        })
    }
}

fn stream<T>(
    writer: &mut Writer,
    actor: &Actor,
    produce: impl FnOnce(&mut Sink) -> Result<T>,
) -> Result<T> {
    let (sender, chunks) = mpsc::sync_channel(CHUNKS_WAITING);
    let append = move || {
        let mut is_abandoned = false;
        let chunks = std::iter::from_fn(|| {
            chunks
                .recv()
                .inspect_err(|_| is_abandoned = true)
                .map_err(|_| abandoned())
                .transpose()
        });
        let drafts = chunks.flat_map(|chunk: Result<Vec<Draft>>| match chunk {
            Ok(drafts) => drafts.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        let appended = writer.try_append(actor, mask, drafts);
        if is_abandoned { Ok(()) } else { appended }
    };
    let produce = || {
        let mut sink = Sink {
            sender,
            chunk: Vec::new(),
            events: 0,
        };
        let value = produce(&mut sink)?;
        sink.send()?;
        sink.sender.send(None).map_err(|_| abandoned())?;
        Ok(value)
    };
    let (appended, produced) = both(append, produce);
    // If the log failed, that is the cause of whatever the producer then met.
    appended.and(produced)
}

fn abandoned() -> Error {
    Error::new(
        ErrorKind::Store,
        "the append was abandoned, and nothing was recorded",
    )
}
