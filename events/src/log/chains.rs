//! The rules of the hash chains, free of I/O.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::secrets::looks_erased;
use crate::envelope::Envelope;
use crate::{Digest, Malformed};

/// How far a log reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The number of events, which is also the last one's position.
    pub events: u64,
    /// The running hash over their hashes, in arrival order.
    pub hash: Digest,
}

impl Head {
    /// The head once one more event has arrived.
    #[must_use]
    pub fn after(self, event_hash: &Digest) -> Self {
        Self {
            events: self.events.saturating_add(1),
            hash: Digest::of_parts([self.hash.as_bytes(), event_hash.as_bytes()]),
        }
    }
}

/// The last event of one origin's chain. The default is a chain with none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tip {
    /// Its sequence number.
    pub seq: u64,
    /// Its hash.
    pub hash: Digest,
    /// Its clock.
    pub clock: u64,
}

/// What is wrong with an event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("it is missing")]
    Missing,
    #[error("it is not an event: {0}")]
    Malformed(#[from] Malformed),
    #[error("event {id} was changed: it does not match its hash")]
    Hash { id: Uuid },
    #[error("the text of event {id} was changed: it does not match its digest")]
    Text { id: Uuid },
    #[error("event {id} is seq {seq} of origin {origin}, but seq {expected} is missing before it")]
    Gap {
        id: Uuid,
        origin: Uuid,
        seq: u64,
        expected: u64,
    },
    #[error("event {id} repeats seq {seq} of origin {origin}")]
    Repeat { id: Uuid, origin: Uuid, seq: u64 },
    #[error("event {id}, seq {seq} of origin {origin}, follows a different event in its chain")]
    Prev { id: Uuid, origin: Uuid, seq: u64 },
    #[error("the clock of event {id} does not rise along its chain")]
    Clock { id: Uuid },
}

/// An event's place in its chain.
#[derive(Clone, Copy, Debug)]
pub(super) struct ChainLink {
    pub id: Uuid,
    pub origin: Uuid,
    pub seq: u64,
    pub clock: u64,
    pub prev: Digest,
    pub hash: Digest,
    /// The digest of its text, if a secret was erased from that. A redaction must vouch for it.
    pub erased: Option<Digest>,
    pub is_redaction: bool,
}

impl ChainLink {
    /// Checks all that a canonical line can show by itself.
    pub fn checked(line: &str) -> Result<Self, Fault> {
        let envelope = Envelope::read(line)?;
        let fields = &envelope.fields;
        let id = fields.id;
        if !envelope.hash_holds() {
            return Err(Fault::Hash { id });
        }
        let erased = match line.get(envelope.text_span()) {
            _ if envelope.text_digest_holds() => None,
            Some(text) if looks_erased(text) => Some(Digest::of(text)),
            _ => return Err(Fault::Text { id }),
        };
        if fields.seq == 0 {
            return Err(Malformed::new("`seq` counts from 1").into());
        }
        Ok(Self {
            id,
            origin: fields.origin,
            seq: fields.seq,
            clock: fields.clock,
            prev: fields.prev,
            hash: envelope.hash,
            erased,
            is_redaction: fields.kind == "text_redacted",
        })
    }
}

/// All that must be known of a run of events to check or write the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Chains {
    pub head: Head,
    /// The highest clock of any chain.
    pub clock: u64,
    pub tips: BTreeMap<Uuid, Tip>,
}

impl Chains {
    pub fn tip(&self, origin: Uuid) -> Tip {
        self.tips.get(&origin).copied().unwrap_or_default()
    }

    /// Takes in the next event to arrive, if it continues its chain.
    pub fn extend(&mut self, link: &ChainLink) -> Result<(), Fault> {
        let (id, origin, seq) = (link.id, link.origin, link.seq);
        let (clock, hash) = (link.clock, link.hash);
        let tip = self.tip(origin);
        let expected = tip.seq + 1;
        if seq < expected {
            return Err(Fault::Repeat { id, origin, seq });
        }
        if seq > expected {
            return Err(Fault::Gap {
                id,
                origin,
                seq,
                expected,
            });
        }
        if link.prev != tip.hash {
            return Err(Fault::Prev { id, origin, seq });
        }
        if clock <= tip.clock {
            return Err(Fault::Clock { id });
        }
        self.tips.insert(origin, Tip { seq, hash, clock });
        self.clock = self.clock.max(clock);
        self.head = self.head.after(&hash);
        Ok(())
    }
}
