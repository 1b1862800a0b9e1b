//! Exchanges chains with a remote. The log is never locked while the network is in use.

mod compare;
mod pull;
mod remote_state;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use docket_events::log::Tip;
use serde::Serialize;
use uuid::Uuid;

use super::remote::{self, Mirrored, Remote, Remotes, Unsent};
use super::{redact, signatures};
use crate::{Docket, Error, ErrorKind, Result};
use remote_state::RemoteState;

/// How to sync. The default is what `docket sync` does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SyncOptions {
    /// A git remote or URL, or a `postgres://` URL. By default `docket.remote`, or else `origin`.
    pub remote: Option<String>,
    /// Which chains to send.
    pub push: Push,
    /// Packs a git remote's chains that have had no event for this long, unless it only fetches.
    pub pack: Option<Duration>,
}

/// Which chains a sync sends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Push {
    /// None: it only fetches.
    Nothing,
    /// Those that this store wrote.
    #[default]
    Own,
    /// All that it holds, to restore a remote or to start one.
    All,
}

/// What a sync did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    /// Whether no chain was refused or rolled back.
    pub ok: bool,
    /// The remote's name, without any password.
    pub remote: String,
    /// How many events it took in.
    pub fetched: u64,
    /// How many events it sent.
    pub pushed: u64,
    /// How many signatures it added.
    pub signed: usize,
    /// How many chains it packed.
    pub packed: usize,
    /// The remote's chains that were not taken.
    pub refused: Vec<ChainProblem>,
    /// The chains that were shorter there than they once had been.
    pub rolled_back: Vec<ChainProblem>,
}

/// What is wrong with a remote's copy of one chain.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ChainProblem {
    /// The store that wrote the chain.
    pub origin: Uuid,
    /// The problem in a sentence.
    pub detail: String,
    /// What to do about it.
    pub resolve: String,
}

impl ChainProblem {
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

impl Docket {
    /// Fetches and checks the other clones' chains, then signs and pushes this one's.
    ///
    /// A bad chain on the remote is not an error: look at [`Synced::ok`].
    pub fn sync(&self, options: &SyncOptions) -> Result<Synced> {
        redact::resume(self);
        let pack_before = options.pack.map(time_ago);
        let remotes = remote::open(self, options.remote.as_deref(), pack_before)?;
        let _lock = lock_for_sync(self)?;
        let mut synced = sync_all(self, remotes, options)?;
        synced.ok = synced.refused.is_empty() && synced.rolled_back.is_empty();
        Ok(synced)
    }
}

fn time_ago(span: Duration) -> DateTime<Utc> {
    let span = TimeDelta::from_std(span).ok();
    (span.and_then(|span| Utc::now().checked_sub_signed(span))).unwrap_or(DateTime::<Utc>::MIN_UTC)
}

/// Each place that is pushed to has chains of its own, so it is a whole remote in its own right.
fn sync_all(docket: &Docket, mut remotes: Remotes, options: &SyncOptions) -> Result<Synced> {
    let (source, push) = (&mut *remotes.fetched_from, options.push);
    let is_one_place = remotes.pushed_to.is_empty();
    let mut synced = sync_one(
        docket,
        source,
        if is_one_place { push } else { Push::Nothing },
    )?;
    synced.remote = remotes.name;
    if is_one_place || push == Push::Nothing {
        return Ok(synced);
    }
    let held = signed_holdings(docket, holdings(docket)?, &mut synced)?;
    let lacking =
        |remote: &dyn Remote| unsent_chains(&held, push, &RemoteState::load(docket, remote), &[]);
    let (source_lacks, mut failure) = (!lacking(source).is_empty(), None);
    for target in &mut remotes.pushed_to {
        let unsent = lacking(&**target);
        // A clone with nothing to push may well have no way to push.
        if unsent.is_empty() && !source_lacks && options.pack.is_none() {
            continue;
        }
        match sync_one(docket, &mut **target, push) {
            Ok(there) => synced.add(there),
            Err(error) if options.pack.is_none() && is_only_follow_ups(docket, &unsent)? => {
                docket.warn(&format!("nothing was pushed: {error}"));
            }
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.map_or(Ok(synced), Err)
}

impl Synced {
    /// Two URLs may lead to one repository, and the same events go to each.
    fn add(&mut self, other: Self) {
        self.fetched += other.fetched;
        self.signed += other.signed;
        self.pushed = self.pushed.max(other.pushed);
        self.packed = self.packed.max(other.packed);
        for (all, new) in [
            (&mut self.refused, other.refused),
            (&mut self.rolled_back, other.rolled_back),
        ] {
            let known = origins(all);
            all.extend(new.into_iter().filter(|it| !known.contains(&it.origin)));
        }
    }
}

fn origins(problems: &[ChainProblem]) -> HashSet<Uuid> {
    problems.iter().map(|problem| problem.origin).collect()
}

fn sync_one(docket: &Docket, remote: &mut dyn Remote, push: Push) -> Result<Synced> {
    let mut synced = Synced::default();
    while let Err(error) = exchange(docket, remote, push, &mut synced) {
        if !remote.may_retry() {
            return Err(error);
        }
        tracing::debug!(%error, "syncing again");
    }
    Ok(synced)
}

fn exchange(
    docket: &Docket,
    remote: &mut dyn Remote,
    push: Push,
    synced: &mut Synced,
) -> Result<()> {
    synced.refused.clear();
    let mut state = RemoteState::load(docket, remote);
    let mut held = holdings(docket)?;
    let (was_empty, head) = (held.0.is_empty(), docket.store.log.head()?);
    pull::pull(docket, remote, &held.0, &mut state, synced)?;
    if was_empty {
        // Whoever sent the events has uploaded their reviews.
        state.mirrored.position = synced.fetched;
    }
    note_rollbacks(&mut state, synced);
    state.save(docket, remote)?;
    let redactions = redact::apply_accepted(docket)?;
    if push == Push::Nothing {
        return Ok(());
    }
    if docket.store.log.head()? != head {
        held = holdings(docket)?;
    }
    let held = signed_holdings(docket, held, synced)?;
    let unsent = unsent_chains(&held, push, &state, &synced.refused);
    if !unsent.is_empty() {
        let _task = docket.task("pushing", None);
        match docket.read(|snapshot| remote.send(snapshot, &unsent)) {
            Ok(sent) => {
                synced.pushed += unsent
                    .iter()
                    .map(|it| it.seqs().count() as u64)
                    .sum::<u64>();
                sent.into_iter()
                    .for_each(|(origin, seen)| state.note(origin, seen));
                state.save(docket, remote)?;
            }
            // A read-only clone, as in CI, writes such events without being asked to.
            Err(error) if is_only_follow_ups(docket, &unsent)? => {
                docket.warn(&format!("nothing was pushed: {error}"));
            }
            Err(error) => return Err(error),
        }
    }
    synced.packed = remote.pack(&state.chains)?;
    let mirrored = docket.read(|snapshot| remote.mirror(snapshot, &redactions, state.mirrored))?;
    if mirrored != state.mirrored {
        state.mirrored = mirrored;
        state.save(docket, remote)?;
    }
    Ok(())
}

/// Signs what the store wrote, and returns what it then holds.
fn signed_holdings(docket: &Docket, held: Holdings, synced: &mut Synced) -> Result<Holdings> {
    let signed = signatures::sign(docket, &held.1)?;
    synced.signed += signed;
    if signed > 0 {
        holdings(docket)
    } else {
        Ok(held)
    }
}

fn holdings(docket: &Docket) -> Result<Holdings> {
    docket
        .store
        .with_writer(|writer| Ok((writer.chains()?.clone(), writer.own_seqs()?)))
}

fn note_rollbacks(state: &mut RemoteState, synced: &mut Synced) {
    let reported = &origins(&synced.refused) | &origins(&synced.rolled_back);
    for (&origin, &longest) in &state.longest {
        let length = state.length(origin);
        if length < longest && !reported.contains(&origin) {
            state.mirrored = Mirrored::default();
            synced.rolled_back.push(ChainProblem {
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

fn unsent_chains(
    (tips, written): &Holdings,
    push: Push,
    state: &RemoteState,
    refused: &[ChainProblem],
) -> Vec<Unsent> {
    let lengths = match push {
        Push::All => tips
            .iter()
            .map(|(origin, tip)| (*origin, tip.seq))
            .collect(),
        _ => written.clone(),
    };
    let refused = origins(refused);
    (lengths.into_iter())
        .filter(|(origin, last)| *last > state.length(*origin) && !refused.contains(origin))
        .map(|(origin, last)| Unsent {
            origin,
            after: state.chains.get(&origin).cloned(),
            last,
        })
        .collect()
}

/// Whether the events only vouch for erasures under others' redactions.
fn is_only_follow_ups(docket: &Docket, unsent: &[Unsent]) -> Result<bool> {
    docket.read(|snapshot| {
        let mut is_so = true;
        for chain in unsent {
            snapshot.chain(chain.origin, chain.seqs(), |event| {
                is_so = is_so
                    && matches!(event.body(), Some(docket_events::Body::TextRedacted(it)) if it.secrets.is_empty());
                Ok::<_, Error>(())
            })?;
            if !is_so {
                break;
            }
        }
        Ok(is_so)
    })
}

/// The system frees this lock when its holder dies.
fn lock_for_sync(docket: &Docket) -> Result<File> {
    (docket.store).wait_for("sync.lock", "another sync of this store to finish")
}

/// Reads every chain of a remote whole, and reports where the log differs or falls short.
pub fn differences(docket: &Docket, typed: &str) -> Result<Vec<ChainProblem>> {
    let mut remote = remote::open(docket, Some(typed), None)?.fetched_from;
    let _lock = lock_for_sync(docket)?;
    let ((tips, _), mut found) = (holdings(docket)?, Vec::new());
    let tips = compare::Tips::new(&tips);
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
            Ok(_) => found.push(ChainProblem {
                origin,
                detail: format!("the log lacks the last {lacking} of its events: it was cut short, or is not synced"),
                resolve: "`docket sync` fetches them.".to_owned(),
            }),
            Err(why) if why.kind() == ErrorKind::Refused => {
                found.push(ChainProblem::refused(&*remote, origin, &mark, &why));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}
