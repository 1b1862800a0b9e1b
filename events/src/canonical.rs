//! The one encoding of a JSON value that is stored and hashed: compact, with sorted keys.
//!
//! Keys are sorted here, since any crate in the build can make serde_json keep their order.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The largest integer that every JSON reader holds exactly.
pub(crate) const INTEGER_MAX: u64 = (1 << 53) - 1;

/// Rewrites JSON text in canonical form.
pub(crate) fn from_text(json: &[u8]) -> serde_json::Result<String> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    let canonical = encode(&mut reader, json.len())?;
    reader.end()?;
    Ok(canonical)
}

/// Writes a value in canonical form.
pub(crate) fn from_value(value: &Value) -> serde_json::Result<String> {
    encode(value, 2048)
}

fn encode<'de, D: Deserializer<'de>>(source: D, expected_bytes: usize) -> Result<String, D::Error> {
    let mut out = Vec::with_capacity(expected_bytes);
    Encoder(&mut out).deserialize(source)?;
    String::from_utf8(out).map_err(de::Error::custom)
}

/// Writes values as they are read, so that memory follows the size of the text.
struct Encoder<'a>(&'a mut Vec<u8>);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl Encoder<'_> {
    fn scalar<E: de::Error>(&mut self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(&mut *self.0, &value).map_err(E::custom)
    }

    fn integer<E: de::Error>(mut self, value: impl Serialize, size: u64) -> Result<(), E> {
        if size > INTEGER_MAX {
            return Err(bad_number());
        }
        self.scalar(value)
    }

    /// Ends an array or object, whose every member is followed by a comma.
    fn close(self, bracket: u8) {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
    }
}

fn bad_number<E: de::Error>() -> E {
    E::custom("a number is not an integer below 2^53")
}

impl<'de> DeserializeSeed<'de> for Encoder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Encoder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(mut self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_bool<E: de::Error>(mut self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.integer(value, value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.integer(value, value.unsigned_abs())
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<(), E> {
        Err(bad_number())
    }

    fn visit_str<E: de::Error>(mut self, value: &str) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.push(b'[');
        while items.next_element_seed(Encoder(self.0))?.is_some() {
            self.0.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<(), A::Error> {
        self.0.push(b'{');
        let start = self.0.len();
        let mut members: Vec<(Cow<str>, Range<usize>)> = Vec::with_capacity(24);
        while let Some(Key(key)) = object.next_key()? {
            if !key.is_ascii() {
                return Err(de::Error::custom("a key is not ASCII"));
            }
            let from = self.0.len() - start;
            self.scalar(&key)?;
            self.0.push(b':');
            object.next_value_seed(Encoder(self.0))?;
            self.0.push(b',');
            members.push((key, from..self.0.len() - start));
        }
        if !members.is_sorted_by(|a, b| a.0 < b.0) {
            members.sort_by(|a, b| a.0.cmp(&b.0));
            // Readers disagree on which of two values counts, so a hash could vouch for neither.
            if !members.is_sorted_by(|a, b| a.0 < b.0) {
                return Err(de::Error::custom("an object has the same key twice"));
            }
            let unsorted = self.0.split_off(start);
            for (_, span) in members {
                self.0.extend(unsorted.get(span).unwrap_or_default());
            }
        }
        self.close(b'}');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_bytes() {
        let loose = r#" { "b" : [ 1, -2, { "z":null, "\u0061":true }, [], {} ],
            "a!": "\u00e9\/\u001F\n\ud83d\ude00,", "a": 9007199254740991 } "#;
        let canonical =
            r#"{"a":9007199254740991,"a!":"é/\u001f\n😀,","b":[1,-2,{"a":true,"z":null},[],{}]}"#;
        assert_eq!(from_text(loose.as_bytes()).unwrap(), canonical);
        assert_eq!(from_text(canonical.as_bytes()).unwrap(), canonical);
        let value = serde_json::from_str(loose).unwrap();
        assert_eq!(from_value(&value).unwrap(), canonical);
    }

    #[test]
    fn what_readers_could_take_differently_is_refused() {
        for (json, cause) in [
            ("[9007199254740992]", "integer below 2^53"),
            ("[-9007199254740992]", "integer below 2^53"),
            ("[1.5]", "integer below 2^53"),
            (r#"{"é":1}"#, "not ASCII"),
            (r#"{"a":1,"b":2,"a":1}"#, "same key twice"),
            ("{} {}", "trailing"),
            (&"[".repeat(100_000), "recursion limit"),
        ] {
            let error = from_text(json.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
