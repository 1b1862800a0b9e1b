use rusqlite::ErrorCode;

pub type Result<T, E = ViewError> = std::result::Result<T, E>;

/// Why the views could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ViewError {
    #[error("views.sqlite: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("views.sqlite: {0}")]
    Io(#[from] std::io::Error),
    #[error("views.sqlite holds a row that cannot be read")]
    Garbled,
    /// The user's own SQL was refused, or failed.
    #[error("{0}")]
    Query(String),
}

impl ViewError {
    /// Whether rebuilding the views from the log would cure this.
    pub fn is_corruption(&self) -> bool {
        match self {
            Self::Sqlite(error) => !matches!(
                error.sqlite_error_code(),
                Some(
                    ErrorCode::DiskFull
                        | ErrorCode::DatabaseBusy
                        | ErrorCode::OutOfMemory
                        | ErrorCode::ReadOnly
                        | ErrorCode::PermissionDenied
                        | ErrorCode::CannotOpen
                        | ErrorCode::SystemIoFailure
                )
            ),
            Self::Garbled => true,
            Self::Io(_) | Self::Query(_) => false,
        }
    }
}
