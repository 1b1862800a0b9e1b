//! Finds secrets by their fingerprints, and erases them from text.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::envelope::Envelope;
use crate::{Digest, Fingerprint, Malformed, REDACTED, Replacement, canonical};

/// Anything shorter would erase ordinary words, so its fingerprint is ignored.
pub const SECRET_BYTES_MIN: usize = 8;
const MULTIPLIER: u32 = 0x0100_0193;

/// The secrets that a store erases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Secrets(pub Vec<Fingerprint>);

impl Secrets {
    /// Fingerprints each of these strings.
    pub fn of(secrets: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let fingerprint = |secret: &[u8]| {
            let salt = Uuid::new_v4();
            Fingerprint {
                bytes: u32::try_from(secret.len()).unwrap_or(u32::MAX),
                sieve: sieve(secret.iter().fold(0, roll)),
                salt,
                digest: Digest::of_parts([salt.as_bytes(), secret]),
            }
        };
        let secrets = secrets.into_iter();
        Self(secrets.map(|text| fingerprint(text.as_ref())).collect())
    }

    /// Whether each of `others` is among these.
    pub fn includes(&self, others: &Self) -> bool {
        others.0.iter().all(|secret| self.0.contains(secret))
    }

    /// Adds those of `others` that are not among these.
    pub fn join(&mut self, others: &Self) {
        for secret in &others.0 {
            if !self.0.contains(secret) {
                self.0.push(secret.clone());
            }
        }
    }

    /// Where the secrets are, in order. Those that overlap are joined.
    pub fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut found: Vec<_> = (self.0.iter())
            .flat_map(|secret| occurrences(secret, bytes))
            .collect();
        found.sort_by_key(|span| span.start);
        found.dedup_by(|next, joined| {
            let overlaps = next.start < joined.end;
            if overlaps {
                joined.end = joined.end.max(next.end);
            }
            overlaps
        });
        found
    }

    /// The text without the secrets, if it has any. Erasing again changes nothing.
    pub fn erase(&self, text: &str) -> Option<String> {
        let erase_piece = |piece: &str| {
            let (mut kept, mut from) = (Vec::new(), 0);
            for span in self.find(piece.as_bytes()) {
                // A fingerprint of part of a character is of no secret.
                if piece.get(span.clone()).is_some() {
                    kept.extend(piece.get(from..span.start));
                    from = span.end;
                }
            }
            kept.extend(piece.get(from..));
            kept.join(REDACTED)
        };
        if self.find(text.as_bytes()).is_empty() {
            return None;
        }
        let pieces: Vec<_> = text.split(REDACTED).map(erase_piece).collect();
        Some(pieces.join(REDACTED)).filter(|erased| erased != text)
    }

    /// Erases from every string in a value, and says whether any changed.
    pub(super) fn erase_within(&self, value: &mut Value) -> bool {
        let within = |changed, item| self.erase_within(item) || changed;
        match value {
            Value::String(text) => self.erase(text).map(|erased| *text = erased).is_some(),
            Value::Array(items) => items.iter_mut().fold(false, within),
            Value::Object(members) => members.values_mut().fold(false, within),
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }

    /// An event's line without the secrets or its salt, if its text has any.
    pub fn erase_line(&self, line: &str) -> Result<Option<(String, Replacement)>, Malformed> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let envelope = Envelope::read(line)?;
        let span = envelope.text_span();
        let mut text: Value = serde_json::from_str(line.get(span.clone()).unwrap_or_default())?;
        text.as_object_mut().and_then(|text| text.remove("salt"));
        if !self.erase_within(&mut text) {
            return Ok(None);
        }
        let text = canonical::from_value(&text)?;
        let mut line = line.to_owned();
        line.replace_range(span, &text);
        let replacement = Replacement {
            event: envelope.fields.id,
            hash: envelope.hash,
            text_digest: Digest::of(text),
        };
        Ok(Some((line, replacement)))
    }
}

/// Whether a text has the form that erasing leaves: a mark, and no salt.
pub(super) fn looks_erased(text: &str) -> bool {
    text.contains(REDACTED)
        && serde_json::from_str::<Map<String, Value>>(text)
            .is_ok_and(|text| !text.contains_key("salt"))
}

fn roll(sum: u32, byte: &u8) -> u32 {
    sum.wrapping_add(u32::from(*byte)).wrapping_mul(MULTIPLIER)
}

fn sieve(sum: u32) -> u16 {
    (sum >> 16) as u16
}

fn occurrences(secret: &Fingerprint, bytes: &[u8]) -> Vec<Range<usize>> {
    let length = secret.bytes as usize;
    let Some(first) = bytes.get(..length).filter(|_| length >= SECRET_BYTES_MIN) else {
        return Vec::new();
    };
    let weight_of_first = MULTIPLIER.wrapping_pow(secret.bytes);
    let (mut sum, mut found) = (first.iter().fold(0, roll), Vec::new());
    for (start, window) in bytes.windows(length).enumerate() {
        if sieve(sum) == secret.sieve
            && Digest::of_parts([secret.salt.as_bytes(), window]) == secret.digest
        {
            found.push(start..start + length);
        }
        if let (Some(leaving), Some(entering)) = (window.first(), bytes.get(start + length)) {
            let leaving = u32::from(*leaving).wrapping_mul(weight_of_first);
            sum = roll(sum.wrapping_sub(leaving), entering);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn no_occurrence_survives_and_erasing_twice_changes_nothing(
            secret in "[abé]{8,10}",
            around in proptest::collection::vec("[abé ]{0,12}", 2..5),
        ) {
            let secrets = Secrets::of([&secret]);
            let erased = secrets.erase(&around.join(&secret)).unwrap();
            assert!(!erased.contains(&secret));
            assert_eq!(secrets.erase(&erased), None);
        }
    }

    #[test]
    fn short_fingerprints_and_the_mark_itself_are_left_alone() {
        assert_eq!(Secrets::of(["the"]).erase("the end"), None);
        assert_eq!(Secrets::of(["redacted"]).erase("a [redacted] b"), None);
        let both = Secrets::of(["12345678", "56789abc"]);
        assert_eq!(both.erase("<123456789abc>").unwrap(), "<[redacted]>");
    }
}
