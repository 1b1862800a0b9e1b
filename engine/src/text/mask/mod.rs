//! Masks credentials in text that is about to be stored.
//!
//! This runs on every stored string in every hook process, so it scans by hand: compiling a
//! regular expression would cost more than all the rest.

pub(crate) mod named;
pub(crate) mod shapes;

use std::borrow::Cow;
use std::ops::Range;

/// What stands where a credential was.
pub const MASK: &str = "[masked]";

/// `text` with each credential replaced by [`MASK`]. Masking twice changes nothing more.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    // Taking one secret out can join the two halves of another.
    while let Some(next) = masked_once(&masked) {
        masked = next.into();
    }
    masked
}

/// Where the credentials are. They are in no order, and may overlap.
pub(super) fn credentials(text: &str) -> Vec<Range<usize>> {
    let shaped = shapes::find(text).into_iter().map(|found| found.range);
    let named = named::find(text).into_iter().map(|found| found.range);
    shaped.chain(named).collect()
}

fn masked_once(text: &str) -> Option<String> {
    let mut ranges = credentials(text);
    if ranges.is_empty() {
        return None;
    }
    ranges.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        if range.start >= done {
            masked.extend([text.get(done..range.start).unwrap_or_default(), MASK]);
        }
        done = done.max(range.end);
    }
    masked.push_str(text.get(done..).unwrap_or_default());
    (masked != text).then_some(masked)
}

/// The start of `text` that `belongs` accepts.
fn run(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    text.split(|c| !belongs(c)).next().unwrap_or_default()
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// Each run of letters, digits, `_` and `-`, with its offset and the text from there on.
fn words(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        // Every part of a word is ASCII, so no character need be decoded.
        let is_part = |byte: &u8| is_word_part(char::from(*byte));
        let start = at + text.as_bytes().get(at..)?.iter().position(is_part)?;
        let rest = text.get(start..)?;
        let word = rest.get(..rest.bytes().take_while(is_part).count())?;
        at = start + word.len();
        Some((start, word, rest))
    })
}

#[cfg(test)]
pub(crate) mod tests;
