//! One file's change as lines, computed from its two blobs.
//!
//! Git's own patch text obeys attributes and settings that can hide content from a reviewer.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// A text file before and after a change.
#[derive(Debug)]
pub struct TextPatch<'a> {
    pub path: &'a str,
    /// Every line before the change, with its line ending.
    pub old: Vec<&'a str>,
    /// Every line after the change, with its line ending.
    pub new: Vec<&'a str>,
    pub edits: Vec<Edit>,
}

/// A run of old lines replaced by a run of new ones, as indexes from 0.
#[derive(Clone, Debug)]
pub struct Edit {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

impl<'a> TextPatch<'a> {
    pub fn between(path: &'a str, old: &'a str, new: &'a str) -> Self {
        let input = InternedInput::new(old, new);
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_lines(&input);
        let widen = |lines: Range<u32>| lines.start as usize..lines.end as usize;
        Self {
            path,
            old: old.split_inclusive('\n').collect(),
            new: new.split_inclusive('\n').collect(),
            edits: diff
                .hunks()
                .map(|hunk| Edit {
                    removed: widen(hunk.before),
                    added: widen(hunk.after),
                })
                .collect(),
        }
    }

    /// The indexes into `new` of the added lines.
    pub fn added(&self) -> impl Iterator<Item = usize> {
        self.edits.iter().flat_map(|edit| edit.added.clone())
    }

    /// Lines added plus lines removed.
    pub fn lines_changed(&self) -> u64 {
        let sizes = self.edits.iter();
        sizes
            .map(|edit| (edit.added.len() + edit.removed.len()) as u64)
            .sum()
    }
}
