use std::io;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::{EVENT_BYTES_MAX, Fault};
use crate::Malformed;

pub(super) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why the log could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The system refused to read or write a file of the store.
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    /// Another process kept the lock.
    #[error("another process has held {} for {waited_s} seconds", path.display())]
    Busy { path: PathBuf, waited_s: u64 },
    /// Sled did not return.
    #[error("{} gave no answer in {waited_s} seconds", path.display())]
    Stalled { path: PathBuf, waited_s: u64 },
    /// A later release wrote the store.
    #[error("the store has format {found}, and this release reads none above format {known}")]
    NewerFormat { found: u64, known: u64 },
    /// `HEAD` cannot say how long the log is.
    #[error("{} is missing or garbled, so the log cannot be checked", path.display())]
    BadHead { path: PathBuf },
    /// Acknowledged events are gone from the log's end.
    #[error("the log ends at event {found}, but {recorded} were recorded")]
    Behind { found: u64, recorded: u64 },
    /// The log holds other events than those recorded.
    #[error("the log's first {events} events are not the ones that were recorded")]
    Diverged { events: u64 },
    /// A volume is gone, and later ones remain.
    #[error("volume {number} of the log is missing from {}", path.display())]
    MissingVolume { path: PathBuf, number: u64 },
    /// Sled cannot read a volume.
    #[error("the log is damaged at or after event {first}, in {}: {detail}", path.display())]
    DamagedVolume {
        path: PathBuf,
        first: u64,
        detail: String,
        source: Option<Cause>,
    },
    /// A stored event is absent, altered or out of place.
    #[error("the log is damaged at event {position}: {fault}")]
    DamagedEvent {
        position: u64,
        #[source]
        fault: Fault,
    },
    /// A line of an export is altered or out of place.
    #[error("line {line}: {fault}")]
    DamagedExport {
        line: u64,
        #[source]
        fault: Fault,
    },
    /// An imported event contradicts one that the store holds.
    #[error("line {line}: origin {origin} has forked: the store holds a different seq {seq}")]
    Fork { line: u64, origin: Uuid, seq: u64 },
    /// The input is not JSON Lines of events.
    #[error("line {line} is not an event: {cause}")]
    NotAnExport {
        line: u64,
        #[source]
        cause: Malformed,
    },
    /// The input could not be read.
    #[error("cannot read line {line}: {source}")]
    Unreadable { line: u64, source: io::Error },
    /// A line of the input is longer than any event.
    #[error("line {line} is longer than the {} MiB that an event may be", EVENT_BYTES_MAX >> 20)]
    LineTooLong { line: u64 },
    /// An imported clock would leave no room for later events.
    #[error("line {line}: clock {clock} is too far ahead to leave room for later events")]
    ClockTooHigh { line: u64, clock: u64 },
    /// A new event is over the size limit.
    #[error("a {kind} event of {bytes} bytes is over the limit of {} MiB", EVENT_BYTES_MAX >> 20)]
    EventTooLarge { kind: &'static str, bytes: usize },
    /// A new event holds a value that the format cannot.
    #[error("a {kind} event cannot be recorded: {source}")]
    Unrecordable { kind: &'static str, source: Cause },
}

impl LogError {
    /// Whether the input is no export or breaks a limit, as opposed to damage or a failed write.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::NotAnExport { .. }
                | Self::Unreadable { .. }
                | Self::LineTooLong { .. }
                | Self::ClockTooHigh { .. }
                | Self::EventTooLarge { .. }
                | Self::Unrecordable { .. }
        )
    }

    /// Whether the store cannot be written, for lack of the right or of room.
    pub fn is_unwritable(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let kinds = [
            PermissionDenied,
            ReadOnlyFilesystem,
            StorageFull,
            QuotaExceeded,
        ];
        matches!(self, Self::Io { source, .. } if kinds.contains(&source.kind()))
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<String> {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let hint = match self {
            Self::Io { source, .. } => match source.kind() {
                StorageFull | QuotaExceeded | FileTooLarge => {
                    "free some disk space and try again; what was recorded is safe"
                }
                _ => "the store must be a directory that you can read and write",
            },
            Self::Busy { .. } => "let the other docket process finish, or stop it, and try again",
            Self::Stalled { .. } => {
                "if the disk was only busy, try again; otherwise restore the store from a backup"
            }
            Self::NewerFormat { .. } => "upgrade docket; the store is not damaged",
            Self::BadHead { .. } => {
                "restore the store from a backup, or write a new HEAD as docs/format.md shows"
            }
            Self::Behind { .. }
            | Self::Diverged { .. }
            | Self::MissingVolume { .. }
            | Self::DamagedVolume { .. }
            | Self::DamagedEvent { .. } => {
                "move the store aside, then restore a backup or run `docket import events` on an export"
            }
            Self::DamagedExport { .. } => "export it again from the store that it came from",
            Self::Fork { .. } => {
                "nothing was imported; to compare the two, import the file under another DOCKET_DIR"
            }
            Self::NotAnExport { .. } | Self::LineTooLong { .. } => {
                "give a file written by `docket export`: UTF-8, one event a line"
            }
            Self::EventTooLarge { .. } => "split the change into smaller ones",
            Self::Unreadable { .. } | Self::ClockTooHigh { .. } | Self::Unrecordable { .. } => {
                return None;
            }
        };
        Some(hint.to_owned())
    }
}

/// Names the file that an I/O error is about.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T, LogError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, LogError> {
        self.map_err(|source| LogError::Io {
            path: path.to_owned(),
            source,
        })
    }
}
