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
        let (mut old, mut new) = (lines(old, &entry.old_id), lines(new, &entry.new_id));
        // Most of a file is the same at both ends, and need not be hashed to cancel.
        while let (Some(ours), Some(theirs)) = (old.clone().next(), new.clone().next())
            && ours == theirs
        {
            old.next();
            new.next();
        }
        while let (Some(ours), Some(theirs)) = (old.clone().next_back(), new.clone().next_back())
            && ours == theirs
        {
            old.next_back();
            new.next_back();
        }
        let hash = |line: &[u8]| Self(Digest::of(line).leading_u64());
        new.map(hash).sum::<Self>() - old.map(hash).sum()
    }

    /// The sum that a change records.
    pub fn recorded(change: &Change) -> Self {
        Self(u64::from_str_radix(&change.line_sum, 16).unwrap_or_default())
    }
}

/// Anything that is not text counts as one line: its object id.
fn lines<'a>(
    content: &'a Content,
    id: &'a str,
) -> impl DoubleEndedIterator<Item = &'a [u8]> + Clone {
    let lines = content.lines();
    let stand_in = lines.is_none().then_some(id.as_bytes());
    lines.into_iter().flatten().chain(stand_in)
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
        fn sums_add_along_a_branch(a in "[ab\n]{0,12}", b in "[ab\n]{0,12}", c in "[ab\n]{0,12}") {
            prop_assert_eq!(sum(&a, &b) + sum(&b, &c), sum(&a, &c));
        }
    }
}
