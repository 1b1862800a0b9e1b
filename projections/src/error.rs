use rusqlite::ErrorCode;

pub type Result<T, E = ViewError> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

const GARBLED: &str = "views.sqlite holds a row that cannot be read";

/// Why the views could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ViewError {
    #[error("views.sqlite: {0}")]
    Sqlite(#[source] rusqlite::Error),
    #[error("views.sqlite: {0}")]
    Io(#[from] std::io::Error),
    /// A row that must be there is not.
    #[error("{GARBLED}")]
    Garbled,
    /// A row holds something other than what was written to it.
    #[error("{GARBLED}")]
    Undecodable(#[source] Cause),
    /// A mistake in Docket's own code, which a rebuild would only repeat.
    #[error("a fault in Docket: {0}")]
    Internal(#[source] Cause),
    /// The user's own SQL was refused, or failed.
    #[error("{0}")]
    Query(String),
}

impl From<rusqlite::Error> for ViewError {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::*;
        // Only what no contents of the file could cause: even "no such column" may be damage.
        match error {
            InvalidParameterCount(..)
            | InvalidParameterName(_)
            | InvalidColumnIndex(_)
            | ToSqlConversionFailure(_)
            | ExecuteReturnedResults
            | MultipleStatement => Self::internal(error),
            _ => Self::Sqlite(error),
        }
    }
}

impl ViewError {
    pub(crate) fn undecodable(cause: impl Into<Cause>) -> Self {
        Self::Undecodable(cause.into())
    }

    pub(crate) fn internal(cause: impl Into<Cause>) -> Self {
        Self::Internal(cause.into())
    }

    /// Whether this user may not use the file.
    pub(crate) fn is_denial(&self) -> bool {
        use ErrorCode::{CannotOpen, PermissionDenied, ReadOnly};
        matches!(self, Self::Sqlite(it) if matches!(it.sqlite_error_code(), Some(CannotOpen | PermissionDenied | ReadOnly)))
    }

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
            Self::Garbled | Self::Undecodable(_) => true,
            Self::Io(_) | Self::Internal(_) | Self::Query(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error;

    use docket_events::log::{Draft, Log};
    use docket_events::{Actor, TextRedacted};

    use super::*;
    use crate::{Stored, Views};

    #[test]
    fn damage_calls_for_a_rebuild_and_keeps_its_cause() {
        let views = Views::empty().unwrap();
        let after = |sql| {
            views.connection.execute_batch(sql).unwrap();
            views.head().unwrap_err()
        };
        let error = after("UPDATE head SET hash = 'not hex'");
        assert!(error.is_corruption());
        assert_eq!(error.to_string(), ViewError::Garbled.to_string());
        assert!(error.source().unwrap().is::<docket_events::Invalid>());
        for sql in [
            "UPDATE head SET events = 'many'",
            "DELETE FROM head",
            "ALTER TABLE head DROP COLUMN hash",
            "DROP TABLE head",
        ] {
            assert!(after(sql).is_corruption(), "{sql}");
        }
    }

    #[test]
    fn a_misuse_of_sqlite_is_no_corruption() {
        let views = Views::empty().unwrap();
        let unbound = views.connection.execute("UPDATE head SET events = ?", []);
        let error = ViewError::from(unbound.unwrap_err());
        assert!(!error.is_corruption());
        assert!(error.source().unwrap().is::<rusqlite::Error>());
    }

    #[test]
    fn an_event_applied_out_of_turn_is_no_corruption() {
        let store = tempfile::tempdir().unwrap();
        let mut writer = Log::at(store.path()).lock().unwrap();
        let draft = Draft::new(TextRedacted::default());
        writer
            .append(&Actor::new("a@example.com"), |text| text.into(), [draft])
            .unwrap();
        let views = Views::empty().unwrap();
        let apply = |_, line| Ok::<_, Cause>(views.apply(&[Stored::parse(2, line)?])?);
        let error = writer.scan(0, apply).unwrap_err();
        assert!(matches!(error.downcast_ref(), Some(ViewError::Internal(_))));
    }
}
