//! The log under its lock.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::BufRead;
use std::{fs, mem};

use uuid::Uuid;

use super::append::Append;
use super::chains::Chains;
use super::error::At;
use super::lock::{self, Lock, OnWait};
use super::pack::{pack, repack};
use super::recover::{recover, set_aside_later_state};
use super::scan::{Volumes, WholeCheck};
use super::volume::Seal;
use super::{Draft, Fault, Head, Imported, Log, LogError, Redactions, Secrets, Tip};
use super::{disk, erase, head, import, origin, tips, written};
use crate::Actor;

/// The open log. Other writers wait until it is dropped, so never keep it while a reviewer runs.
pub struct Writer {
    log: Log,
    origin: Uuid,
    seal: Seal,
    /// Every tip as of a partial seal, once someone has asked.
    all: Option<Chains>,
    volumes: Volumes,
    /// A failed append has left something in sled that is not cleared away yet.
    needs_recovery: bool,
    /// Declared last, so that sled closes before the next writer is let in.
    _lock: Lock,
}

impl Writer {
    pub(super) fn open(log: Log, on_wait: OnWait) -> Result<Self, LogError> {
        let store = log.dir();
        fs::create_dir_all(store).at(store)?;
        let lock = Lock::take(store, lock::WAIT, on_wait)?;
        let found = head::read(store)?;
        let claim = origin::read(store)?;
        let own = claim.and_then(|claim| claim.origin_at(found?));
        let log_dir = store.join("log");
        fs::create_dir_all(&log_dir).at(&log_dir)?;
        if found.is_none() {
            // An emptied store must not start its old chain again.
            origin::remove(store)?;
            head::write(store, Head::default(), Seal::default().format())?;
            disk::sync(&store.join(".."))?;
        }
        let recorded = found.unwrap_or_default();
        if own.is_none() {
            set_aside_later_state(store, recorded)?;
        }
        let (volumes, seal) = recover(store, recorded)?;
        let origin = own.unwrap_or_else(Uuid::new_v4);
        let head = seal.chains.head;
        if claim.is_none_or(|claim| (claim.origin, claim.events) != (origin, head.events)) {
            origin::write(store, origin, head)?;
        }
        Ok(Self {
            log,
            origin,
            seal,
            all: None,
            volumes,
            needs_recovery: false,
            _lock: lock,
        })
    }

    /// How far the log reaches.
    pub fn head(&self) -> Head {
        self.seal.chains.head
    }

    /// The origin that appends are written as.
    pub fn origin(&self) -> Uuid {
        self.origin
    }

    /// Where each origin's chain ends.
    pub fn chains(&mut self) -> Result<&BTreeMap<Uuid, Tip>, LogError> {
        if self.seal.is_partial && self.all.is_none() {
            self.recover_if_needed()?;
            self.all = Some(tips::all(self.log.dir(), &self.volumes, &self.seal)?);
        }
        Ok(&self.all.as_ref().unwrap_or(&self.seal.chains).tips)
    }

    pub(super) fn seal(&self) -> &Seal {
        &self.seal
    }

    /// Records all of `drafts` or none, durably. `mask` is applied to every string in their text.
    pub fn append(
        &mut self,
        actor: &Actor,
        mask: fn(&str) -> Cow<'_, str>,
        drafts: impl IntoIterator<Item = Draft>,
    ) -> Result<(), LogError> {
        self.try_append(actor, mask, drafts.into_iter().map(Ok))
    }

    /// Like [`Writer::append`], for drafts that are still being made. Any error records none.
    pub fn try_append<E: From<LogError>>(
        &mut self,
        actor: &Actor,
        mask: fn(&str) -> Cow<'_, str>,
        drafts: impl IntoIterator<Item = Result<Draft, E>>,
    ) -> Result<(), E> {
        let secrets = self.applied_secrets()?;
        written::begin(self.log.dir(), self.origin)?;
        self.transact(|append| {
            drafts.into_iter().try_for_each(|draft| {
                let line =
                    draft?.encode_next(actor, mask, &secrets, append.origin, &mut append.chains)?;
                Ok(append.push(line)?)
            })
        })
    }

    /// Calls `each` with the position and line of every event after position `after`.
    ///
    /// No line is passed on that fails its own hashes. A scan from 0 also checks the chains as it
    /// goes and `HEAD` at the end, so what it passed on is sound only once it returns `Ok`.
    pub fn scan<E: From<LogError>>(
        &mut self,
        after: u64,
        mut each: impl FnMut(u64, String) -> Result<(), E>,
    ) -> Result<(), E> {
        self.recover_if_needed()?;
        let mut whole = (after == 0).then(WholeCheck::default);
        self.volumes.walk(after, self.head().events, |event| {
            whole
                .iter_mut()
                .try_for_each(|whole| whole.observe(&event))?;
            each(event.position, event.line)
        })?;
        Ok(whole.map_or(Ok(()), |it| {
            it.vouched().and_then(|()| it.ends_on(&self.seal))
        })?)
    }

    /// The last `seq` that this store wrote itself, in each chain that it has written to.
    pub fn own_seqs(&mut self) -> Result<BTreeMap<Uuid, u64>, LogError> {
        written::read(&self.log.dir.clone(), self.chains()?)
    }

    /// Adds all the new events of an export or none, durably. `progress` gets line numbers.
    ///
    /// Each chain in it may start anywhere up to just after the store's tip of that chain.
    /// Given redactions, only they can vouch for erased text, and their secrets are erased from
    /// each event before it is stored, with the actor vouching if need be.
    pub fn import(
        &mut self,
        redactions: Option<(&Redactions, &Actor)>,
        input: impl BufRead,
        progress: impl FnMut(u64),
    ) -> Result<Imported, LogError> {
        let store = self.log.dir().to_owned();
        self.chains()?;
        let imported = self.transact(|append| {
            let before = append.chains.tips.clone();
            let given = redactions.map(|(redactions, _)| redactions);
            let (imported, erased) = import::import(append, input, given, progress)?;
            // Our chain goes on elsewhere, perhaps further still: writing to it would fork it.
            if append.chains.tips.get(&append.origin) != before.get(&append.origin) {
                append.take_new_origin()?;
            }
            written::end(&store, &before, &append.chains.tips)?;
            if let Some((redactions, actor)) = redactions {
                for draft in redactions.follow_ups(erased) {
                    written::begin(&store, append.origin)?;
                    let (origin, chains) = (append.origin, &mut append.chains);
                    let secrets = &redactions.secrets;
                    let line = draft.encode_next(
                        actor,
                        |text| Cow::from(text),
                        secrets,
                        origin,
                        chains,
                    )?;
                    append.push(line)?;
                }
            }
            Ok(imported)
        })?;
        if let Some(all) = self.all.as_ref().filter(|_| imported.added > 0) {
            tips::write(&store, all);
        }
        Ok(imported)
    }

    /// The secrets that are gone from the whole store, and that appends erase from new events.
    pub fn applied_secrets(&self) -> Result<Secrets, LogError> {
        erase::applied(self.log.dir())
    }

    /// Records that these secrets are gone from the whole store.
    pub fn set_applied_secrets(&mut self, secrets: &Secrets) -> Result<(), LogError> {
        erase::set_applied(self.log.dir(), secrets)
    }

    /// Writes the volumes that hold `positions` afresh, without the secrets.
    ///
    /// The log must already hold the events that vouch for the new texts.
    pub fn erase(&mut self, secrets: &Secrets, positions: &[u64]) -> Result<(), LogError> {
        self.recover_if_needed()?;
        self.needs_recovery = true;
        self.volumes.newest = None;
        let last = self.head().events;
        for (dir, span) in self.volumes.spans(0, last) {
            let edit = |position, line: &str| match positions.binary_search(&position) {
                Ok(_) => (secrets.erase_line(line))
                    .map(|erased| erased.map(|(line, _)| line))
                    .map_err(|cause| LogError::DamagedEvent {
                        position,
                        fault: Fault::Malformed(cause),
                    }),
                Err(_) => Ok(None),
            };
            // The newest may hold a secret in the dead pages of an append that never finished.
            if span.contains(&last) || positions.iter().any(|position| span.contains(position)) {
                repack(dir, *span.end(), edit)?;
            }
        }
        self.recover_if_needed()?;
        erase::overwrite_secrets(&self.log.dir().join("set-aside"), secrets)
    }

    fn transact<T, E: From<LogError>>(
        &mut self,
        fill: impl FnOnce(&mut Append) -> Result<T, E>,
    ) -> Result<T, E> {
        self.recover_if_needed()?;
        self.needs_recovery = true;
        let (has_all, all) = (!self.seal.is_partial || self.all.is_some(), self.all.take());
        let mut append =
            Append::begin(&self.log, &mut self.volumes, (&self.seal, all), self.origin);
        let outcome = fill(&mut append).and_then(|value| Ok((value, append.commit()?)));
        self.origin = append.origin;
        self.needs_recovery = outcome.is_err() && append.has_written;
        let chains = append.chains;
        // Gives back the space at once. If this fails too, the next use tries again.
        let _ = self.recover_if_needed();
        let (value, seal) = outcome?;
        if let Some(seal) = seal {
            let before = mem::replace(&mut self.seal, seal).chains.head;
            // The append stands regardless, and the next writer renews a stale claim.
            if let Err(error) = origin::write(&self.log.dir, self.origin, self.head()) {
                tracing::debug!(%error, "the origin's claim was not renewed");
            }
            if let Err(error) = pack(&self.volumes, before.events) {
                tracing::debug!(%error, "a finished volume was not packed");
            }
        }
        self.all = (has_all && self.seal.is_partial).then_some(chains);
        Ok(value)
    }

    fn recover_if_needed(&mut self) -> Result<(), LogError> {
        if self.needs_recovery {
            (self.volumes.newest, self.all) = (None, None);
            (self.volumes, self.seal) = recover(&self.log.dir, self.head())?;
            self.needs_recovery = false;
        }
        Ok(())
    }
}
