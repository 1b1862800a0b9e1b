//! Reads a canonical line in place, and checks its hashes against its own bytes.

use std::borrow::Cow;
use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::Digest;

/// Why a line is not an event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

impl Malformed {
    pub(crate) fn new(cause: &str) -> Self {
        Self(cause.chars().take(200).collect())
    }
}

impl From<serde_json::Error> for Malformed {
    fn from(error: serde_json::Error) -> Self {
        // The parser sees one line at a time, so its own line number would mislead.
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ");
        Self::new(cause.map_or(&message, |(cause, _)| cause))
    }
}

/// The envelope's keys. Others are allowed, and are hashed with the rest.
#[derive(Deserialize)]
pub(crate) struct Fields<'a> {
    #[serde(borrow)]
    pub actor: Cow<'a, str>,
    pub agent: Option<String>,
    at: &'a str,
    pub clock: u64,
    pub critical: bool,
    data: &'a RawValue,
    hash: &'a str,
    pub id: Uuid,
    pub origin: Uuid,
    pub prev: Digest,
    pub seq: u64,
    text: &'a RawValue,
    pub text_digest: Digest,
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    pub version: u32,
}

/// A line that has the form of an event.
pub(crate) struct Envelope<'a> {
    line: &'a str,
    pub fields: Fields<'a>,
    pub at: DateTime<Utc>,
    pub hash: Digest,
}

impl<'a> Envelope<'a> {
    pub fn read(line: &'a str) -> Result<Self, Malformed> {
        if !line.starts_with('{') {
            return Err(Malformed::new("it is not a JSON object"));
        }
        let fields: Fields = serde_json::from_str(line)?;
        if !(fields.data.get().starts_with('{') && fields.text.get().starts_with('{')) {
            return Err(Malformed::new("`data` and `text` must be objects"));
        }
        let at = DateTime::parse_from_rfc3339(fields.at)
            .map_err(|_| Malformed::new("`at` is not an RFC 3339 time"))?
            .to_utc();
        // No hash covers these digits, so they get one spelling only.
        let is_lower_case = !fields.hash.bytes().any(|digit| digit.is_ascii_uppercase());
        let hash = (fields.hash.parse().ok().filter(|_| is_lower_case))
            .ok_or_else(|| Malformed::new("`hash` is not 64 lower-case hex digits"))?;
        Ok(Self {
            line,
            fields,
            at,
            hash,
        })
    }

    pub fn data_span(&self) -> Range<usize> {
        self.span(self.fields.data.get())
    }

    pub fn text_span(&self) -> Range<usize> {
        self.span(self.fields.text.get())
    }

    /// Where in the line a slice borrowed from it lies.
    fn span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.line.as_ptr().addr();
        start..start + part.len()
    }

    pub fn hash_holds(&self) -> bool {
        self.hashed_parts().map(Digest::of_parts) == Some(self.hash)
    }

    pub fn text_digest_holds(&self) -> bool {
        Digest::of(self.fields.text.get()) == self.fields.text_digest
    }

    /// The line without its `hash` and `text` members. In sorted order neither is first or last.
    fn hashed_parts(&self) -> Option<[&'a str; 3]> {
        let (hash, text) = (self.span(self.fields.hash), self.text_span());
        let before = self.line.get(..hash.start)?.strip_suffix(r#","hash":""#)?;
        let between = self.line.get(hash.end + 1..text.start)?;
        let after = self.line.get(text.end..)?;
        Some([before, between.strip_suffix(r#","text":"#)?, after])
    }
}
