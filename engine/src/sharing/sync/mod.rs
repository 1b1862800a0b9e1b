//! Exchanges chains with a remote. The log is never locked while the network is in use.

mod compare;
mod memory;
mod pull;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File};

use docket_events::log::Tip;
use serde::Serialize;
use uuid::Uuid;

use super::import::unwritable;
use super::remote::{self, Mirrored, Remote, Stretch};
use super::{redact, signatures};
use crate::progress::Task;
use crate::{Docket, Error, ErrorKind, Result};
use memory::Memory;

/// Which chains a sync sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Push {
    Nothing,
    /// Those that this store wrote.
    Own,
    /// All that it holds, to restore a remote or to start one.
    All,
}

/// What a sync did.
#[derive(Debug, Default, Serialize)]
pub struct Synced {
    pub ok: bool,
    pub remote: String,
    pub fetched: u64,
    pub pushed: u64,
    /// How many signatures it added.
    pub signed: usize,
    /// The remote's chains that were not taken.
    pub refused: Vec<Trouble>,
    /// The chains that were shorter there than they once had been.
    pub rolled_back: Vec<Trouble>,
}

/// What is wrong with one chain, and what to do.
#[derive(Debug, Serialize)]
pub struct Trouble {
    pub origin: Uuid,
    pub detail: String,
    pub resolve: String,
}

impl Trouble {
    fn refused(remote: &dyn Remote, origin: Uuid, mark: &str, why: &dyn Display) -> Self {
        let resolve = format!(
            "If the remote's copy is the wrong one, set it aside, and run `docket sync --all` in a \
             clone that has the right one:\n  {}\n\
             If both are genuine, keep both: `docket export > ours.jsonl`, move the store aside, \
             run `docket sync`, then `docket import events --reissue ours.jsonl`.",
            remote.how_to_set_aside(origin, mark)
        );
        Self {
            origin,
            detail: why.to_string(),
            resolve,
        }
    }
}

/// Where each chain ends, and how much of each the store wrote itself.
type Holdings = (BTreeMap<Uuid, Tip>, BTreeMap<Uuid, u64>);

pub fn sync(docket: &Docket, typed: Option<&str>, push: Push) -> Result<Synced> {
    let mut remote = remote::open(docket, typed)?;
    let _turn = wait_for_turn(docket)?;
    let mut synced = Synced {
        remote: remote.name().to_owned(),
        ..Synced::default()
    };
    while let Err(error) = exchange(docket, &mut *remote, push, &mut synced) {
        if !remote.may_retry() {
            return Err(error);
        }
        tracing::debug!(%error, "syncing again");
    }
    synced.ok = synced.refused.is_empty() && synced.rolled_back.is_empty();
    Ok(synced)
}

fn exchange(
    docket: &Docket,
    remote: &mut dyn Remote,
    push: Push,
    synced: &mut Synced,
) -> Result<()> {
    synced.refused.clear();
    let mut memory = Memory::load(docket, remote);
    let mut held = holdings(docket)?;
    let (was_empty, head) = (held.0.is_empty(), docket.store.log.head()?);
    pull::pull(docket, remote, &held.0, &mut memory, synced)?;
    if was_empty {
        // Whoever sent the events has uploaded their reviews.
        memory.mirrored.position = synced.fetched;
    }
    note_rollbacks(&mut memory, synced);
    memory.save(docket, remote)?;
    let redactions = redact::apply_accepted(docket)?;
    if push == Push::Nothing {
        return Ok(());
    }
    if docket.store.log.head()? != head {
        held = holdings(docket)?;
    }
    let signed = signatures::sign(docket, &held.1)?;
    if signed > 0 {
        synced.signed += signed;
        held = holdings(docket)?;
    }
    let stretches = unsent(held, push, &memory, synced);
    if !stretches.is_empty() {
        let _task = Task::begin(&*docket.store.progress, "pushing", None);
        match docket.read(|snapshot| remote.send(snapshot, &stretches)) {
            Ok(sent) => {
                synced.pushed += stretches
                    .iter()
                    .map(|it| it.seqs().count() as u64)
                    .sum::<u64>();
                sent.into_iter()
                    .for_each(|(origin, seen)| memory.note(origin, seen));
                memory.save(docket, remote)?;
            }
            // A read-only clone, as in CI, writes such events without being asked to.
            Err(error) if is_housekeeping(docket, &stretches)? => {
                docket
                    .store
                    .progress
                    .warn(&format!("nothing was pushed: {error}"));
            }
            Err(error) => return Err(error),
        }
    }
    memory.mirrored =
        docket.read(|snapshot| remote.mirror(snapshot, &redactions, memory.mirrored))?;
    memory.save(docket, remote)
}

fn holdings(docket: &Docket) -> Result<Holdings> {
    docket
        .store
        .with_writer(|writer| Ok((writer.chains().clone(), writer.written()?)))
}

fn note_rollbacks(memory: &mut Memory, synced: &mut Synced) {
    for (&origin, &longest) in &memory.longest {
        let length = memory.length(origin);
        let mut reported = synced.refused.iter().chain(&synced.rolled_back);
        if length < longest && !reported.any(|trouble| trouble.origin == origin) {
            memory.mirrored = Mirrored::default();
            synced.rolled_back.push(Trouble {
                origin,
                detail: format!(
                    "it was rolled back: it had {longest} events there, and now has {length}"
                ),
                resolve: "Its writer's sync restores it, as does `docket sync --all` here. \
                          Find out who removed them."
                    .to_owned(),
            });
        }
    }
}

fn unsent((tips, written): Holdings, push: Push, memory: &Memory, synced: &Synced) -> Vec<Stretch> {
    let lengths = match push {
        Push::All => tips
            .into_iter()
            .map(|(origin, tip)| (origin, tip.seq))
            .collect(),
        _ => written,
    };
    let is_refused = |origin| {
        synced
            .refused
            .iter()
            .any(|trouble| trouble.origin == origin)
    };
    (lengths.into_iter())
        .filter(|(origin, last)| *last > memory.length(*origin) && !is_refused(*origin))
        .map(|(origin, last)| Stretch {
            origin,
            after: memory.chains.get(&origin).cloned(),
            last,
        })
        .collect()
}

/// Whether the events only vouch for erasures under others' redactions.
fn is_housekeeping(docket: &Docket, stretches: &[Stretch]) -> Result<bool> {
    docket.read(|snapshot| {
        let mut is_so = true;
        for stretch in stretches {
            snapshot.chain(stretch.origin, stretch.seqs(), |event| {
                is_so = is_so
                    && matches!(event.body(), Some(docket_events::Body::TextRedacted(it)) if it.secrets.is_empty());
                Ok::<_, Error>(())
            })?;
        }
        Ok(is_so)
    })
}

/// The system frees this lock when its holder dies.
fn wait_for_turn(docket: &Docket) -> Result<File> {
    let dir = docket.store.dir();
    let take = || {
        fs::create_dir_all(dir)?;
        let file = File::create(dir.join("sync.lock"))?;
        file.lock().map(|()| file)
    };
    take().map_err(|error| unwritable(docket, error))
}

/// Reads every chain of a remote whole, and reports where the log differs or falls short.
pub fn differences(docket: &Docket, typed: &str) -> Result<Vec<Trouble>> {
    let mut remote = remote::open(docket, Some(typed))?;
    let _turn = wait_for_turn(docket)?;
    let ((tips, _), mut found) = (holdings(docket)?, Vec::new());
    for (origin, mark) in remote.chains()? {
        let mut lacking = 0u64;
        let compared = compare::compare(
            docket,
            &mut *remote,
            &tips,
            (origin, &mark),
            None,
            &mut |_| {
                lacking += 1;
                Ok(())
            },
        );
        match compared {
            Ok(_) if lacking == 0 => {}
            Ok(_) => found.push(Trouble {
                origin,
                detail: format!("the log lacks the last {lacking} of its events: it was cut short, or is not synced"),
                resolve: "`docket sync` fetches them.".to_owned(),
            }),
            Err(why) if why.kind() == ErrorKind::Refused => {
                found.push(Trouble::refused(&*remote, origin, &mark, &why));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}
