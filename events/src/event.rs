use std::ops::Range;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Serialize, Serializer, ser};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::envelope::Envelope;
use crate::{Body, Digest, Malformed};

/// One recorded event. It serialises as its stored line, whatever is done to its fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// The store that wrote it.
    pub origin: Uuid,
    /// Its place in that origin's chain, from 1.
    pub seq: u64,
    /// One more than the highest clock that the writer had seen.
    pub clock: u64,
    /// What other events cite it by.
    pub id: Uuid,
    /// Wall time, which orders nothing.
    pub at: DateTime<Utc>,
    /// The email address of whoever acted.
    pub actor: String,
    /// The coding agent that acted for them.
    pub agent: Option<String>,
    /// The envelope's `type`.
    pub kind: String,
    /// The version of that type.
    pub version: u32,
    /// Whether an audit could be wrong for not understanding it.
    pub critical: bool,
    /// The hash of the event before it in its chain; zeros for the first.
    pub prev: Digest,
    /// SHA-256 of the event without `text` and `hash`.
    pub hash: Digest,
    /// SHA-256 of `text`.
    pub text_digest: Digest,
    line: String,
    data: Range<usize>,
    text: Range<usize>,
}

impl Event {
    /// Reads a stored line. It checks the form, not the hashes.
    pub fn parse(line: String) -> Result<Self, Malformed> {
        let envelope = Envelope::read(&line)?;
        let (data, text) = (envelope.data_span(), envelope.text_span());
        let fields = envelope.fields;
        Ok(Self {
            origin: fields.origin,
            seq: fields.seq,
            clock: fields.clock,
            id: fields.id,
            at: envelope.at,
            actor: fields.actor.into_owned(),
            agent: fields.agent,
            kind: fields.kind.into_owned(),
            version: fields.version,
            critical: fields.critical,
            prev: fields.prev,
            hash: envelope.hash,
            text_digest: fields.text_digest,
            line,
            data,
            text,
        })
    }

    /// The stored line, without a line ending.
    pub fn line(&self) -> &str {
        &self.line
    }

    /// What it says, or `None` if this release cannot read it.
    pub fn body(&self) -> Option<Body> {
        let data = self.line.get(self.data.clone())?;
        let text = self.line.get(self.text.clone())?;
        Body::decode(&self.kind, self.version, data, text)
    }

    /// Whether its text is no longer the one that it was written with.
    pub fn is_erased(&self) -> bool {
        self.line.get(self.text.clone()).map(Digest::of) != Some(self.text_digest)
    }

    /// Its place in the order that every store agrees on: clock, origin, seq.
    pub fn order(&self) -> (u64, Uuid, u64) {
        (self.clock, self.origin, self.seq)
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.line)
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}

/// Who an event is recorded for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Actor {
    /// Git's `user.email`.
    pub email: String,
    /// The coding agent that acts for them.
    pub agent: Option<String>,
}

impl Actor {
    /// A person acting without an agent.
    pub fn new(email: impl Into<String>) -> Self {
        Self {
            email: email.into(),
            agent: None,
        }
    }
}

/// A time as the envelope writes it: `2026-05-11T18:44:53.000000Z`.
pub fn timestamp(at: DateTime<Utc>) -> String {
    at.to_rfc3339_opts(SecondsFormat::Micros, true)
}
