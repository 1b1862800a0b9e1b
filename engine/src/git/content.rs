//! What one side of a changed path holds.

/// The largest file that is read as text. Line sums depend on it, so it is part of the format.
pub const FILE_BYTES_MAX: usize = 16 << 20;
/// Git's own test for a binary file looks this far for a NUL.
const PROBE_BYTES: usize = 8000;

/// Known by its bytes alone, so that no attribute can hide a text file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Absent,
    /// `start` is all of it, unless `size` is over [`FILE_BYTES_MAX`].
    Blob {
        start: Vec<u8>,
        size: u64,
    },
    Submodule,
}

impl Content {
    pub fn of(bytes: impl Into<Vec<u8>>) -> Self {
        let start = bytes.into();
        let size = start.len() as u64;
        Self::Blob { start, size }
    }

    /// Its bytes, if git would take it for text and it is not too large.
    pub fn text(&self) -> Option<&[u8]> {
        let bytes: &[u8] = match self {
            Self::Absent => &[],
            Self::Blob { start, size } if start.len() as u64 == *size => start,
            _ => return None,
        };
        (!probe(bytes).contains(&0)).then_some(bytes)
    }
}

/// The bytes by which git tells whether a file is text.
pub fn probe(bytes: &[u8]) -> &[u8] {
    bytes.get(..PROBE_BYTES).unwrap_or(bytes)
}
