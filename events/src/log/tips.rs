//! `tips`: where every chain ended at some point, for a log whose seals are partial.
//!
//! It only spares reading the log from its start, so it is not synced, and may be lost or stale.

use std::fs;
use std::path::Path;

use super::LogError;
use super::chains::Chains;
use super::scan::Volumes;
use super::volume::Seal;
use crate::Digest;

/// The file is written anew once this many events have been read to bring it up to date.
const STALE_EVENTS_MAX: u64 = 500;

/// Every chain's tip, as of `seal`.
pub(super) fn all(store: &Path, volumes: &Volumes, seal: &Seal) -> Result<Chains, LogError> {
    let events = seal.chains.head.events;
    let follow = |mut chains: Chains| {
        let from = chains.head.events;
        volumes.walk(from, events, |event| {
            let position = event.position;
            chains
                .extend(&event.link)
                .map_err(|fault| LogError::DamagedEvent { position, fault })
        })?;
        if !seal.agrees_with(&chains) {
            return Err(LogError::Diverged { events });
        } else if from == 0 || events - from >= STALE_EVENTS_MAX {
            write(store, &chains);
        }
        Ok(chains)
    };
    let saved = read(store).and_then(|saved| follow(saved).ok());
    saved.map_or_else(|| follow(Chains::default()), Ok)
}

pub(super) fn write(store: &Path, chains: &Chains) {
    if let Ok(json) = serde_json::to_string(chains) {
        let (fresh, text) = (
            store.join("tips.new"),
            format!("{}\n{json}", Digest::of(&json)),
        );
        let _ = fs::write(&fresh, text).and_then(|()| fs::rename(&fresh, store.join("tips")));
    }
}

fn read(store: &Path) -> Option<Chains> {
    let text = fs::read_to_string(store.join("tips")).ok()?;
    let (digest, json) = text.split_once('\n')?;
    (Digest::of(json).to_string() == digest).then(|| serde_json::from_str(json).ok())?
}
