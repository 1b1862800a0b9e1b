//! What one side of a changed path holds.

/// The largest file that is read as text. Line sums depend on it, so it is part of the format.
pub const FILE_BYTES_MAX: usize = 16 << 20;
/// Diffing takes memory by the line, so short lines need a limit of their own.
pub const FILE_LINES_MAX: usize = 2_000_000;
/// Git's own test for a binary file looks this far for a NUL.
const BINARY_PROBE_BYTES: usize = 8000;

/// Decided from the bytes alone, so that no attribute can hide a text file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Absent,
    Text(Vec<u8>),
    Binary { bytes: u64 },
    TooLarge,
    Submodule,
}

impl Content {
    /// `start` is the blob, cut to [`FILE_BYTES_MAX`].
    pub fn of_blob(start: Vec<u8>, size: u64) -> Self {
        if start.iter().take(BINARY_PROBE_BYTES).any(|byte| *byte == 0) {
            Self::Binary { bytes: size }
        } else if size > FILE_BYTES_MAX as u64 {
            Self::TooLarge
        } else {
            Self::Text(start)
        }
    }

    /// The same, or `TooLarge` if it has more lines than can be diffed.
    pub fn for_diffing(self) -> Self {
        let is_long = memchr::memchr_iter(b'\n', self.text()).count() > FILE_LINES_MAX;
        if is_long { Self::TooLarge } else { self }
    }

    /// Its text; empty for anything else.
    pub fn text(&self) -> &[u8] {
        match self {
            Self::Text(bytes) => bytes,
            _ => &[],
        }
    }
}
