//! Takes in events from elsewhere, erasing known secrets before anything is stored.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};

use docket_events::Event;
use docket_events::log::{Imported, LogError, Redactions, read_export};

use super::decide;
use super::redact::{ErasureLock, accepted};
use crate::{Docket, Error, Result};

/// Adds the new events of an export.
pub fn import(docket: &Docket, input: impl Read) -> Result<Imported> {
    let (mut spool, lines) = docket.store.spool(input)?;
    let redactions = redactions_with(docket, &mut spool)?;
    store(docket, spool, lines, redactions)
}

/// Like [`import`], but where the export and the store have forked a chain, the export's side is
/// recorded again as this store's own, under the same ids. Also returns how many events that was.
pub fn import_reissuing(docket: &Docket, input: impl Read) -> Result<(Imported, usize)> {
    let (mut spool, _) = docket.store.spool(input)?;
    docket_events::log::verify_export(&mut spool, |_| {})?;
    let tips = docket
        .store
        .with_writer(|writer| Ok(writer.chains()?.clone()))?;
    let mut sound = docket.store.scratch_file()?;
    let drafts = docket.read(|snapshot| {
        let (mut drafts, mut forked) = (Vec::new(), HashSet::new());
        rewind(docket, &mut spool)?;
        read_export(&mut spool, |line| {
            let event = parse(line)?;
            let is_within = tips
                .get(&event.origin)
                .is_some_and(|tip| event.seq <= tip.seq);
            if is_within && snapshot.event_with_hash(event.id, event.hash)?.is_none() {
                forked.insert(event.origin);
            }
            if !forked.contains(&event.origin) {
                writeln!(sound, "{}", event.line())
                    .map_err(|error| docket.store.unwritable(error))?;
            } else if snapshot.event(event.id)?.is_none() {
                drafts.push(decide::reissue(event)?);
            }
            Ok::<_, Error>(())
        })?;
        Ok(drafts)
    })?;
    rewind(docket, &mut sound)?;
    let (imported, reissued) = (import(docket, sound)?, drafts.len());
    docket.append(drafts)?;
    super::redact::apply_accepted(docket)?;
    Ok((imported, reissued))
}

/// The redactions that this store accepts, of those that it holds and those in `spool`.
pub(super) fn redactions_with(
    docket: &Docket,
    spool: &mut (impl BufRead + Seek),
) -> Result<Redactions> {
    let mut incoming = Vec::new();
    // Nearly every input has none, and is spared a second parsing.
    if mentions_redaction(spool).map_err(|error| docket.store.unwritable(error))? {
        each_event(docket, spool, &mut |event| {
            incoming.extend((event.kind == "text_redacted").then_some(event));
        })?;
    }
    accepted(docket, incoming, &mut |each| {
        each_event(docket, spool, each)
    })
}

/// Stores the events in `spool`, and applies any new redaction to those already there.
pub(super) fn store(
    docket: &Docket,
    mut spool: impl BufRead + Seek,
    lines: u64,
    mut redactions: Redactions,
) -> Result<Imported> {
    rewind(docket, &mut spool)?;
    let (erasure, actor) = (ErasureLock::lock(docket)?, docket.actor()?);
    let imported = docket.store.with_writer(|writer| {
        let applied = writer.applied_secrets()?;
        if !applied.includes(&redactions.secrets) {
            erasure.begin()?;
        }
        redactions.secrets.join(&applied);
        let task = docket.task("importing", Some(lines));
        Ok(writer.import(Some((&redactions, actor)), spool, |line| task.reach(line))?)
    });
    erasure.finish(docket).and(imported)
}

/// Passes on each event of an export, from its start.
pub fn each_event(
    docket: &Docket,
    export: &mut (impl BufRead + Seek),
    each: &mut dyn FnMut(Event),
) -> Result<()> {
    rewind(docket, export)?;
    read_export(export, |line| parse(line).map(&mut *each))
}

pub(super) fn reader(file: &File) -> BufReader<&File> {
    BufReader::with_capacity(256 << 10, file)
}

fn rewind(docket: &Docket, file: &mut impl Seek) -> Result<()> {
    (file.rewind()).map_err(|error| docket.store.unwritable(error))
}

fn parse(line: String) -> Result<Event> {
    Event::parse(line).map_err(|cause| LogError::NotAnExport { line: 0, cause }.into())
}

fn mentions_redaction(spool: &mut (impl BufRead + Seek)) -> std::io::Result<bool> {
    spool.rewind()?;
    let (finder, mut line) = (memchr::memmem::Finder::new("\"text_redacted\""), Vec::new());
    while spool.read_until(b'\n', &mut line)? > 0 {
        if finder.find(&line).is_some() {
            return Ok(true);
        }
        line.clear();
    }
    Ok(false)
}
