//! Reads one of a remote's chains, checking it against itself and against the store's copy.

use std::collections::BTreeMap;

use docket_events::Digest;
use docket_events::log::{Fault, Follower, Tip, VerifiedEvent};
use uuid::Uuid;

use crate::sharing::remote::{CheckedChain, Remote};
use crate::{Docket, Error, Result};

/// A remote chain that agrees with the store's, as far as both go.
pub struct Compared {
    pub seen: CheckedChain,
    /// The id, hash and text digest of each event whose text was erased.
    pub erased: Vec<(Uuid, Digest, Digest)>,
}

/// Where the store's chains end.
pub struct Tips<'a> {
    of: &'a BTreeMap<Uuid, Tip>,
    /// The highest of any.
    clock: u64,
}

impl<'a> Tips<'a> {
    pub fn new(of: &'a BTreeMap<Uuid, Tip>) -> Self {
        let clock = of.values().map(|tip| tip.clock).max().unwrap_or(0);
        Self { of, clock }
    }
}

/// Passes on the events that the store lacks. A refusal says why the chain cannot be taken.
pub fn compare(
    docket: &Docket,
    remote: &mut dyn Remote,
    tips: &Tips,
    (origin, mark): (Uuid, &str),
    after: Option<&CheckedChain>,
    each_new: &mut dyn FnMut(&VerifiedEvent) -> Result<()>,
) -> Result<Compared> {
    let ours = tips.of.get(&origin).copied().unwrap_or_default();
    let start = after.map(|seen| seen.tip).unwrap_or_default();
    let mut follower = Follower::new(origin, start, tips.clock);
    let (mut erased, mut last) = (Vec::new(), None);
    let forked = |seq| {
        Error::refused(format!(
            "it was rewritten or forked: its seq {seq} is not the one in this store"
        ))
    };
    remote.read(origin, mark, after, &mut |piece| {
        for event in follower.follow(piece).map_err(altered)? {
            erased.extend(event.erased.map(|text| (event.id, event.tip.hash, text)));
            last = Some(event.id);
            if event.tip.seq > ours.seq {
                each_new(&event)?;
            } else if event.tip.seq == ours.seq && event.tip != ours {
                return Err(forked(ours.seq));
            }
        }
        Ok(())
    })?;
    let tip = follower.tip();
    // A hash covers all that came before it, so one comparison settles the whole chain.
    if let Some(id) = last.filter(|_| tip.seq < ours.seq)
        && docket.read(|snapshot| Ok(snapshot.event_with_hash(id, tip.hash)?.is_none()))?
    {
        return Err(forked(tip.seq));
    }
    let mark = mark.to_owned();
    Ok(Compared {
        seen: CheckedChain { mark, tip },
        erased,
    })
}

pub fn altered(fault: Fault) -> Error {
    Error::refused(format!("it was altered or forked: {fault}"))
}
