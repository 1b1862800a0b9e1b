//! What sync and redaction need of the open log.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::BufRead;

use uuid::Uuid;

use super::pack::repack;
use super::volume::Volume;
use super::{Fault, Imported, LogError, Redactions, Secrets, Writer, erase, import, written};
use crate::Actor;

impl Writer {
    /// The last `seq` that this store wrote itself, in each chain that it has written to.
    pub fn written(&self) -> Result<BTreeMap<Uuid, u64>, LogError> {
        written::read(self.log.dir(), self.chains())
    }

    /// Like [`Writer::import`]. Given redactions, only they can vouch for erased text, and their
    /// secrets are erased from each event before it is stored, with the actor vouching if need be.
    pub fn import_under(
        &mut self,
        redactions: Option<(&Redactions, &Actor)>,
        input: impl BufRead,
        progress: impl FnMut(u64),
    ) -> Result<Imported, LogError> {
        let store = self.log.dir().to_owned();
        self.transact(|append| {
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
                    let line =
                        draft.seal(actor, |text| Cow::from(text), secrets, origin, chains)?;
                    append.push(line)?;
                }
            }
            Ok(imported)
        })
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
        self.shelf.open = None;
        let last = self.head().events;
        for (place, span) in self.shelf.spans(0, last) {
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
                repack(place, *span.end(), edit)?;
            }
        }
        let newest = self.shelf.places.last().cloned();
        self.shelf.open = newest.map(Volume::open).transpose()?;
        self.needs_recovery = false;
        erase::blot_out(&self.log.dir().join("set-aside"), secrets)
    }
}
