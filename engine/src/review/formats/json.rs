//! The JSON that the formats share: lists with a limit, and values that tools write loosely.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{MAX_RESULTS, too_many};

/// Tools write the largest integer for "to the end of the file".
const MAX_LINE: f64 = 100_000_000.0;

/// Results that are still text, so that only one at a time needs memory for its parts.
#[derive(Default)]
pub struct Results<'a>(pub Vec<&'a RawValue>);

impl<'a> Results<'a> {
    /// The values of a text that has one after another, as JSON Lines does.
    pub fn in_sequence(text: &'a str) -> Result<Self, String> {
        let mut results = Self::default();
        for value in serde_json::Deserializer::from_str(text).into_iter() {
            results.push(value.map_err(cause)?)?;
        }
        Ok(results)
    }

    pub fn push(&mut self, result: &'a RawValue) -> Result<(), String> {
        self.0.push(result);
        match self.0.len() {
            ..=MAX_RESULTS => Ok(()),
            _ => Err(too_many()),
        }
    }

    /// Parses each in turn. `file` is the text that they are part of.
    pub fn parsed<T: Deserialize<'a>>(
        &self,
        file: &str,
    ) -> impl Iterator<Item = Result<T, String>> {
        self.0.iter().map(move |raw| object(raw.get(), file))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Results<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Results<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of results")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(result) = list.next_element()? {
            self.push(result).map_err(A::Error::custom)?;
        }
        Ok(self)
    }
}

/// Parses `part`, which is a slice of `file`. An error gives its line in the file.
pub fn object<'a, T: Deserialize<'a>>(part: &'a str, file: &str) -> Result<T, String> {
    let on_line = |cause: &str, line_in_part: usize| {
        let offset = part.as_ptr().addr().saturating_sub(file.as_ptr().addr());
        let above = file.get(..offset).unwrap_or_default().matches('\n').count();
        format!("{cause} at line {}", above + line_in_part)
    };
    // Serde would also fill a struct from a list.
    if !part.starts_with('{') {
        return Err(on_line("expected an object", 1));
    }
    serde_json::from_str(part).map_err(|error| on_line(&bare(&error), error.line()))
}

pub fn parse<'a, T: Deserialize<'a>>(file: &'a str) -> Result<T, String> {
    serde_json::from_str(file).map_err(cause)
}

fn cause(error: serde_json::Error) -> String {
    match bare(&error) {
        _ if error.is_eof() => format!("it is cut off at line {}", error.line()),
        cause if cause == too_many() => cause,
        _ => error.to_string(),
    }
}

/// The error without its position.
fn bare(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map(|(cause, _)| cause);
    cause.unwrap_or(&text).to_owned()
}

/// A number, perhaps in quotes. Null and an empty string count as none.
#[derive(Clone, Copy, Default)]
pub struct Number(pub Option<f64>);

impl Number {
    pub fn in_text(text: &str) -> Self {
        Self(text.trim().parse().ok())
    }

    pub fn index(self) -> Option<usize> {
        let whole = self.0.filter(|it| *it >= 0.0 && it.fract() == 0.0);
        whole.map(|it| it as usize)
    }

    pub fn line(self) -> Option<u32> {
        let line = Self(self.0.filter(|it| (1.0..MAX_LINE).contains(it)));
        line.index()?.try_into().ok()
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }
}

impl<'a> Deserialize<'a> for Number {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(from)?.get().trim_matches('"');
        match Self::in_text(text) {
            Self(None) if !["null", ""].contains(&text) => {
                Err(D::Error::custom("expected a number"))
            }
            number => Ok(number),
        }
    }
}

/// Any value as text, and null as none. Tools write numbers for rule ids, and cut messages in the
/// middle of a surrogate pair, and neither is a reason to refuse their findings.
#[derive(Default)]
pub struct Text(pub Option<String>);

impl Text {
    pub fn as_str(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }
}

impl<'a> Deserialize<'a> for Text {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        match <&RawValue>::deserialize(from)?.get() {
            "null" => Ok(Self(None)),
            raw if raw.starts_with('"') => serde_json::Deserializer::from_str(raw)
                .deserialize_bytes(Self(None))
                .map_err(D::Error::custom),
            raw => Ok(Self(Some(raw.to_owned()))),
        }
    }
}

impl Visitor<'_> for Text {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(Some(String::from_utf8_lossy(bytes).into_owned())))
    }
}

/// For `deserialize_with`: many serialisers write null for a part that they do not have.
pub fn nullable<'a, D: Deserializer<'a>, T: Deserialize<'a> + Default>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}
