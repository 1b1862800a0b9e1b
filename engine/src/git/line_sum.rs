//! A number for a change that survives rebasing, and adds up along a branch.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Sub};

use docket_events::{Change, Digest, Entry};

use super::content::Content;

/// The hashes of the added lines minus those of the removed, modulo 2^64.
///
/// It needs no diff: lines that stay cancel out. It finds candidates, and proves nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LineSum(pub u64);

impl LineSum {
    pub fn of(entry: &Entry, old: &Content, new: &Content) -> Self {
        // Anything that is not text counts as one line: its object id.
        let old = old.text().unwrap_or(entry.old_id.as_bytes());
        let new = new.text().unwrap_or(entry.new_id.as_bytes());
        let (start, end) = shared_ends(old, new);
        let sum =
            |text: &[u8]| Self::of_lines(text.get(start..text.len() - end).unwrap_or_default());
        sum(new) - sum(old)
    }

    fn of_lines(text: &[u8]) -> Self {
        let lines = text.split_inclusive(|byte| *byte == b'\n');
        lines.map(|line| Self(Digest::of(line).leading_u64())).sum()
    }

    /// The sum that a change records.
    pub fn recorded(change: &Change) -> Self {
        Self(u64::from_str_radix(&change.line_sum, 16).unwrap_or_default())
    }
}

/// The bytes of whole lines that two texts share at each end, or nearly all. They need not be
/// hashed to cancel.
fn shared_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    const STEP: usize = 32;
    let is_same = |(ours, theirs): &(&[u8], &[u8])| ours == theirs;
    let same = old
        .chunks(STEP)
        .zip(new.chunks(STEP))
        .take_while(is_same)
        .count()
        * STEP;
    let start = memchr::memrchr(b'\n', old.get(..same).unwrap_or(old)).map_or(0, |at| at + 1);
    let [old, new] = [old, new].map(|text| text.get(start..).unwrap_or_default());
    let same = old
        .rchunks(STEP)
        .zip(new.rchunks(STEP))
        .take_while(is_same)
        .count()
        * STEP;
    let tail = old
        .get(old.len().saturating_sub(same)..)
        .unwrap_or_default();
    (
        start,
        memchr::memchr(b'\n', tail).map_or(0, |at| tail.len() - at - 1),
    )
}

impl Add for LineSum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sum for LineSum {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::default(), Add::add)
    }
}

impl Sub for LineSum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl fmt::Display for LineSum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sum(old: &str, new: &str) -> LineSum {
        LineSum::of(&Entry::default(), &Content::of(old), &Content::of(new))
    }

    #[test]
    fn a_line_counts_as_the_first_eight_bytes_of_its_sha256() {
        assert_eq!(sum("x\n", "x\nhello\n").to_string(), "5891b5b522d5df08");
    }

    #[test]
    fn indentation_counts_and_context_does_not() {
        assert_ne!(sum("a\n", "a\n  b\n"), sum("a\n", "a\n    b\n"));
        assert_eq!(sum("a\n", "a\nb\n"), sum("c\nd\n", "c\nb\nd\n"));
    }

    proptest! {
        #[test]
        fn shared_ends_make_no_difference(ends in ["[a\n]{0,99}", "[a\n]{0,99}"], edit in ["[ab\n]{0,3}", "[ab\n]{0,3}"]) {
            let [old, new] = edit.map(|middle| ends.join(&middle));
            let whole = LineSum::of_lines(new.as_bytes()) - LineSum::of_lines(old.as_bytes());
            prop_assert_eq!(sum(&old, &new), whole);
        }

        #[test]
        fn sums_add_along_a_branch(a in "[ab\n]{0,12}", b in "[ab\n]{0,12}", c in "[ab\n]{0,12}") {
            prop_assert_eq!(sum(&a, &b) + sum(&b, &c), sum(&a, &c));
        }
    }
}
