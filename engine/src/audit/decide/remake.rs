//! Guesses the bytes of a blob that a pruned branch took along. Its id checks any guess.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::git::BlobId;

/// How many differences between two texts are tried, alone and in pairs.
const HUNKS_MAX: usize = 24;
/// Each try hashes the whole text.
const TRIED_BYTES_MAX: usize = 1 << 20;

/// The three-way merge of these versions, if it is the blob `wanted`.
pub fn remake(wanted: &BlobId, base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let is_wanted = |bytes: &Vec<u8>| wanted.is_of(bytes);
    let merged = diffy::merge_bytes(base, ours, theirs).ok();
    // The hash checks any guess, and read from the end, like lines are aligned the other way.
    merged.filter(is_wanted).or_else(|| {
        let [base, ours, theirs] = [base, ours, theirs].map(upside_down);
        let merged = diffy::merge_bytes(&base, &ours, &theirs).ok()?;
        Some(upside_down(&merged)).filter(is_wanted)
    })
}

fn upside_down(text: &[u8]) -> Vec<u8> {
    let lines: Vec<_> = text.rsplit(|byte| *byte == b'\n').collect();
    lines.join(&b'\n')
}

/// The blob `wanted`, if it is `from` with one or two of the changes that lead to `to`.
///
/// Merging a landed change back gives too little when the main branch had some of it already.
pub fn remake_between(wanted: &BlobId, from: &[u8], to: &[u8]) -> Option<Vec<u8>> {
    let hunks = Diff::compute(Algorithm::Histogram, &InternedInput::new(from, to));
    let hunks = Vec::from_iter(
        hunks
            .hunks()
            .take(HUNKS_MAX)
            .filter(|_| to.len() <= TRIED_BYTES_MAX),
    );
    let [from, to] = [from, to].map(|it| Vec::from_iter(it.split_inclusive(|byte| *byte == b'\n')));
    let widen = |lines: &Range<u32>| lines.start as usize..lines.end as usize;
    let mut pairs = (0..hunks.len()).flat_map(|last| (0..=last).map(move |first| (first, last)));
    pairs.find_map(|(first, last)| {
        let mut lines = from.clone();
        // The later one first, so that the other's place still holds.
        for at in [last].into_iter().chain((first != last).then_some(first)) {
            let hunk = hunks.get(at)?;
            lines.splice(
                widen(&hunk.before),
                to.get(widen(&hunk.after))?.iter().copied(),
            );
        }
        Some(lines.concat()).filter(|bytes| wanted.is_of(bytes))
    })
}
