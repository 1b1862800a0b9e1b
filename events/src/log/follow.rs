//! Checks events from elsewhere, without a store.

use std::io::BufRead;

use uuid::Uuid;

use super::chains::Chains;
use super::export::Export;
use super::import::clock_limit;
use super::{Fault, LogError, Tip};
use crate::{Digest, Malformed};

/// An event that matches its hash.
#[derive(Clone, Debug)]
pub struct VerifiedEvent {
    /// Its canonical line.
    pub line: String,
    /// Its id.
    pub id: Uuid,
    /// The end of its chain, were it the last.
    pub tip: Tip,
    /// The digest of its text, if that was erased. Whether anything vouches for it is unchecked.
    pub erased: Option<Digest>,
}

/// Follows one origin's chain from a known point.
pub struct Follower {
    origin: Uuid,
    chains: Chains,
    clock_max: u64,
}

impl Follower {
    /// `clock` is the highest of the store that the events are meant for.
    pub fn new(origin: Uuid, from: Tip, clock: u64) -> Self {
        let mut chains = Chains::default();
        chains.tips.insert(origin, from);
        Self {
            origin,
            chains,
            clock_max: clock_limit(clock),
        }
    }

    /// How far the chain has been followed.
    pub fn tip(&self) -> Tip {
        self.chains.tip(self.origin)
    }

    /// The next events of the chain, from JSON Lines.
    pub fn follow(&mut self, lines: impl BufRead) -> Result<Vec<VerifiedEvent>, Fault> {
        let (mut export, mut events) = (Export::new(lines), Vec::new());
        let fault = |error| match error {
            LogError::DamagedExport { fault, .. } => fault,
            LogError::NotAnExport { cause, .. } => cause.into(),
            other => Malformed::new(&other.to_string()).into(),
        };
        while let Some(event) = export.next_event().map_err(fault)? {
            if event.link.origin != self.origin {
                return Err(Malformed::new("it belongs to another origin").into());
            }
            if event.link.clock > self.clock_max {
                return Err(Malformed::new("its clock leaves no room for later events").into());
            }
            self.chains.extend(&event.link)?;
            events.push(VerifiedEvent {
                line: event.line,
                id: event.link.id,
                tip: self.tip(),
                erased: event.link.erased,
            });
        }
        Ok(events)
    }
}

/// Passes on the canonical line of each event of an export. Chains are not checked.
pub fn read_export<E: From<LogError>>(
    input: impl BufRead,
    mut each: impl FnMut(String) -> Result<(), E>,
) -> Result<(), E> {
    let mut export = Export::new(input);
    while let Some(event) = export.next_event()? {
        each(event.line)?;
    }
    Ok(())
}
