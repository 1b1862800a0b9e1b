//! Adds the events of an export that the store does not hold yet.

use std::collections::{HashMap, VecDeque};
use std::io::BufRead;

use uuid::Uuid;

use super::append::Append;
use super::chains::ChainLink;
use super::export::{Export, ExportedEvent};
use super::redactions::ErasureCheck;
use super::scan::Volumes;
use super::{Fault, LogError, Redactions};
use crate::{Digest, Replacement};

/// No real clock comes near this. Past it an import may only creep, so that one event with an
/// absurd clock cannot use up the numbers and stop the store for good.
const CLOCK_FREE_MAX: u64 = 1 << 52;
const CLOCK_STEP_MAX: u64 = 1 << 20;

/// The highest clock that may be imported into a store whose highest is `clock`.
pub(super) fn clock_limit(clock: u64) -> u64 {
    clock.max(CLOCK_FREE_MAX) + CLOCK_STEP_MAX
}

/// What an import did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Imported {
    /// Events that are new to the store.
    pub added: u64,
    /// Events that it held already.
    pub known: u64,
}

/// Also returns the texts that it erased secrets from.
pub(super) fn import(
    append: &mut Append,
    input: impl BufRead,
    redactions: Option<&Redactions>,
    mut progress: impl FnMut(u64),
) -> Result<(Imported, Vec<Replacement>), LogError> {
    let (mut erasures, mut erased) = (ErasureCheck::default(), Vec::new());
    let mut export = Export::new(input);
    let mut known = KnownHashes {
        chains: HashMap::new(),
        unread: append.chains.head.events,
    };
    let tips_before = append.chains.tips.clone();
    let mut imported = Imported::default();
    while let Some(ExportedEvent {
        number,
        mut line,
        link,
    }) = export.next_event()?
    {
        erasures.observe(number, &link, &line);
        let ChainLink { origin, seq, .. } = link;
        let fork = |seq| LogError::Fork {
            line: number,
            origin,
            seq,
        };
        let tip = append.chains.tip(origin);
        if seq <= tip.seq {
            let is_same = match tip.seq - seq {
                0 => link.hash == tip.hash,
                depth => {
                    known.at_depth(append.volumes, origin, depth)? == Some(hash_prefix(&link.hash))
                }
            };
            if !is_same {
                return Err(fork(seq));
            }
            imported.known += 1;
        } else {
            if link.clock > clock_limit(append.chains.clock) {
                return Err(LogError::ClockTooHigh {
                    line: number,
                    clock: link.clock,
                });
            }
            append.chains.extend(&link).map_err(|fault| match fault {
                // It follows some other event than the one that the store ends this chain with.
                Fault::Prev { .. } if tips_before.get(&origin) == Some(&tip) => fork(tip.seq),
                fault => LogError::DamagedExport {
                    line: number,
                    fault,
                },
            })?;
            let chain = known.chains.entry(origin).or_default();
            chain.push_front(hash_prefix(&link.hash));
            let not_an_event = |cause| LogError::NotAnExport {
                line: number,
                cause,
            };
            if let Some(Redactions { secrets, .. }) = redactions
                && let Some((clean, replacement)) =
                    secrets.erase_line(&line).map_err(not_an_event)?
            {
                line = clean;
                erased.push(replacement);
            }
            append.push(line)?;
            imported.added += 1;
        }
        progress(number);
    }
    match redactions.map_or_else(
        || erasures.first_unauthorized(),
        |given| erasures.first_unauthorized_by(given),
    ) {
        Some((line, fault)) => Err(LogError::DamagedExport { line, fault }),
        None => Ok((imported, erased)),
    }
}

/// Half of a hash: enough to tell two events apart, at 16 MB for a million.
type HashPrefix = [u8; 16];

fn hash_prefix(hash: &Digest) -> HashPrefix {
    hash.as_bytes().first_chunk().copied().unwrap_or_default()
}

/// The ends of the store's chains, read backwards only as far as the import reaches.
struct KnownHashes {
    /// Newest first.
    chains: HashMap<Uuid, VecDeque<HashPrefix>>,
    /// The last position not yet read.
    unread: u64,
}

impl KnownHashes {
    /// The hash prefix of the event `depth` places before the tip of its chain.
    fn at_depth(
        &mut self,
        volumes: &Volumes,
        origin: Uuid,
        depth: u64,
    ) -> Result<Option<HashPrefix>, LogError> {
        let depth = usize::try_from(depth).unwrap_or(usize::MAX);
        loop {
            if let Some(prefix) = self.chains.get(&origin).and_then(|chain| chain.get(depth)) {
                return Ok(Some(*prefix));
            }
            let Some(span) = volumes.spans(0, self.unread).pop() else {
                return Ok(None);
            };
            for event in volumes.read(&span)?.iter().rev() {
                let chain = self.chains.entry(event.link.origin).or_default();
                chain.push_back(hash_prefix(&event.link.hash));
                self.unread = event.position - 1;
            }
        }
    }
}
