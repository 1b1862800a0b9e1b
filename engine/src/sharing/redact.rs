//! Erases a secret from the text of every event, here and, through sync, in every clone.

use std::fs::{self, File};
use std::path::PathBuf;

use docket_events::log::{LogError, Redactions, Secrets, Writer};
use docket_events::{Body, Event, REDACTED, Replacement};
use serde::Serialize;
use uuid::Uuid;

use super::decide;
use super::signatures::{Events, Signers};
use crate::person::Person;
use crate::text::{checked_reason, mask};
use crate::{Docket, Error, Result};

pub const SECRET_BYTES_MAX: usize = 1 << 20;
/// While this file is in the store, a redaction may be only partly applied.
const UNFINISHED: &str = "erasing";

/// What a redaction did, or would do.
#[derive(Debug, Default, Serialize)]
pub struct Redacted {
    /// The event that records it; none for a dry run, or if the secret was erased before.
    pub id: Option<Uuid>,
    /// The events whose text holds the secret.
    pub events: Vec<Uuid>,
    /// The events that hold it in a fact, such as a path, which their hash covers.
    pub unerasable: Vec<Uuid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redacting {
    /// Only find the events.
    DryRun,
    ForGood,
}

pub fn redact(docket: &Docket, secret: &str, reason: &str, how: Redacting) -> Result<Redacted> {
    let (new, reason) = (decide::fingerprints(secret)?, checked_reason(reason)?);
    let actor = docket.actor()?;
    let eraser = (how == Redacting::ForGood).then(|| Person::of(actor, "redact"));
    let eraser = eraser.transpose()?;
    let erasure = ErasureLock::lock(docket)?;
    let mut secrets = accepted_here(docket)?.secrets;
    let redacted = docket.store.with_writer(|writer| {
        secrets.join(&writer.applied_secrets()?);
        let is_known = secrets.erase(secret).as_deref() == Some(REDACTED);
        secrets.join(&new);
        let found = search(docket, writer, &secrets, &new)?;
        let mut redacted = Redacted {
            id: None,
            events: found.replacements.iter().map(|new| new.event).collect(),
            unerasable: found.unerasable,
        };
        let has_work = !is_known || !redacted.events.is_empty();
        let Some(eraser) = eraser.as_ref().filter(|_| has_work) else {
            return Ok(redacted);
        };
        let reason = secrets.erase(&reason).unwrap_or(reason);
        let drafts = decide::redaction(eraser, new, reason, &found.replacements);
        redacted.id = drafts.first().map(|draft| draft.id);
        erasure.begin()?;
        writer.append(actor, mask, drafts)?;
        Ok(redacted)
    })?;
    if how == Redacting::ForGood {
        erasure.finish(docket)?;
    }
    Ok(redacted)
}

#[derive(Default)]
struct Occurrences {
    positions: Vec<u64>,
    replacements: Vec<Replacement>,
    unerasable: Vec<Uuid>,
}

/// Finds `secrets` in the events' text, and `in_facts` in the rest of them.
fn search(
    docket: &Docket,
    writer: &mut Writer,
    secrets: &Secrets,
    in_facts: &Secrets,
) -> Result<Occurrences> {
    let task = docket.task("searching", Some(writer.head().events));
    let mut found = Occurrences::default();
    writer.scan(0, |position, mut line| {
        task.reach(position);
        let damaged = |cause| LogError::DamagedEvent {
            position,
            fault: docket_events::log::Fault::Malformed(cause),
        };
        if let Some((erased, replacement)) = secrets.erase_line(&line).map_err(damaged)? {
            found.positions.push(position);
            found.replacements.push(replacement);
            line = erased;
        }
        if !in_facts.find(line.as_bytes()).is_empty() {
            found
                .unerasable
                .push(Event::parse(line).map_err(damaged)?.id);
        }
        Ok::<_, LogError>(())
    })?;
    Ok(found)
}

/// The store's redactions and the `incoming` ones, which are among `outside`.
///
/// Where allowed signers are set, only those count that are signed or were written here.
pub(super) fn accepted(
    docket: &Docket,
    mut incoming: Vec<Event>,
    outside: Events,
) -> Result<Redactions> {
    let held = docket.read(|snapshot| Ok(snapshot.redactions()?))?;
    incoming.extend(held.into_iter().map(|stored| stored.event));
    let mut all = incoming;
    if !all.is_empty()
        && let Some(mut signers) = Signers::configured(docket)?
    {
        signers.include(outside)?;
        let written = docket.store.with_writer(|writer| Ok(writer.own_seqs()?))?;
        all = docket.read(|snapshot| {
            let mut signed = Vec::new();
            for event in &all {
                if written
                    .get(&event.origin)
                    .is_some_and(|last| event.seq <= *last)
                    || event.seq
                        <= signers.last_signed(Some(snapshot), event.origin, &event.actor)?
                {
                    signed.push(event.clone());
                }
            }
            Ok(signed)
        })?;
    }
    let mut redactions = Redactions::default();
    for body in all.iter().filter_map(Event::body) {
        if let Body::TextRedacted(redaction) = body {
            redactions.add(&redaction);
        }
    }
    Ok(redactions)
}

pub(super) fn accepted_here(docket: &Docket) -> Result<Redactions> {
    // After a crash a redaction may be sealed beyond `HEAD`, where only a writer finds it.
    docket.store.with_writer(|_| Ok(()))?;
    accepted(docket, Vec::new(), &mut |_| Ok(()))
}

/// Applies any redaction that the store accepts and has not applied, and returns them all.
pub(super) fn apply_accepted(docket: &Docket) -> Result<Redactions> {
    let redactions = accepted_here(docket)?;
    for stored in docket.read(|snapshot| Ok(snapshot.redactions()?))? {
        if let Some(Body::TextRedacted(it)) = &stored.body
            && it
                .secrets
                .first()
                .is_some_and(|secret| !redactions.secrets.0.contains(secret))
        {
            let Event { id, actor, .. } = stored.event;
            docket.warn(&format!(
                "redaction {id} is not applied, since {actor} has not signed it"
            ));
        }
    }
    if redactions.secrets.0.is_empty() {
        return Ok(redactions);
    }
    let erasure = ErasureLock::lock(docket)?;
    let applied = docket
        .store
        .with_writer(|writer| Ok(writer.applied_secrets()?))?;
    if applied.includes(&redactions.secrets) {
        return Ok(redactions);
    }
    erasure.begin()?;
    erasure.finish(docket)?;
    accepted_here(docket)
}

/// Finishes a redaction that a crash cut short. It costs one `stat` when there is none.
pub fn resume(docket: &Docket) {
    let finish = |erasure: ErasureLock| match erasure.lock.try_lock() {
        Ok(()) => erasure.finish(docket),
        // Its owner is still at work.
        Err(_) => Ok(()),
    };
    if docket.store.dir().join(UNFINISHED).exists()
        && let Err(error) = ErasureLock::open(docket).and_then(finish)
    {
        docket.warn(&format!("a redaction is not finished: {error}"));
    }
}

/// The right to erase. It is taken before the log's lock.
pub(super) struct ErasureLock {
    lock: File,
    dir: PathBuf,
}

impl ErasureLock {
    pub fn lock(docket: &Docket) -> Result<Self> {
        let lock = docket
            .store
            .wait_for("erasing.lock", "a redaction that is under way")?;
        Ok(Self {
            lock,
            dir: docket.store.dir().to_owned(),
        })
    }

    fn open(docket: &Docket) -> Result<Self> {
        let dir = docket.store.dir().to_owned();
        let lock = docket.store.lock_file("erasing.lock");
        let lock = lock.map_err(|error| docket.store.unwritable(error))?;
        Ok(Self { lock, dir })
    }

    /// Promises, durably, that [`ErasureLock::finish`] will run.
    pub fn begin(&self) -> Result<()> {
        fs::write(self.dir.join(UNFINISHED), "")
            .and_then(|()| File::open(&self.dir)?.sync_all())
            .map_err(|error| Error::unwritable(&self.dir, error))
    }

    /// If erasing was begun, erases every accepted secret from the volumes and the views.
    pub fn finish(self, docket: &Docket) -> Result<()> {
        let marker = self.dir.join(UNFINISHED);
        if !marker.exists() {
            return Ok(());
        }
        let mut redactions = accepted_here(docket)?;
        docket.store.with_writer(|writer| {
            redactions.secrets.join(&writer.applied_secrets()?);
            let found = search(docket, writer, &redactions.secrets, &Secrets::default())?;
            writer.set_applied_secrets(&redactions.secrets)?;
            writer.append(
                docket.actor()?,
                mask,
                redactions.follow_ups(found.replacements),
            )?;
            Ok(writer.erase(&redactions.secrets, &found.positions)?)
        })?;
        // New views have no old bytes in free pages, the write-ahead log or the text index.
        docket.store.rebuild()?;
        File::open(&self.dir)
            .and_then(|dir| dir.sync_all())
            .and_then(|()| fs::remove_file(marker))
            .map_err(|error| docket.store.unwritable(error))
    }
}
