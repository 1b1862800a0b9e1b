use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::Path;

use docket_events::log::LogError;
use docket_projections::ViewError;

/// The result of anything that Docket does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why something was not done, and what to try.
///
/// Its message is complete by itself. Where another error caused it, that one is its `source`.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    /// A boxed error is not `UnwindSafe`, and programs may rely on this type being so.
    source: Option<AssertUnwindSafe<Cause>>,
}

/// The sort of an [`Error`]. The command line gives each its own exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A rule said no, or a check failed.
    Refused,
    /// The request, a file or the repository is not as it must be.
    BadInput,
    /// The store is damaged or cannot be written.
    Store,
}

impl Error {
    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What to try next, if Docket knows.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

#[doc(hidden)]
impl Error {
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            hint: None,
            source: None,
        }
    }

    pub fn input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadInput, message)
    }

    pub fn refused(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// A fault in Docket itself, which no rebuilding of the views would cure.
    pub fn bug(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Store, message).with_hint(BUG_HINT)
    }

    /// Bad input, in the words of the error that found it.
    pub fn caused_by(cause: impl Into<Cause>) -> Self {
        Self::wrapping(ErrorKind::BadInput, cause.into())
    }

    /// A file of the user's cannot be used.
    pub fn file(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::caused_by(cause).at(path.display())
    }

    /// A file of Docket's own cannot be written.
    pub fn unwritable(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::wrapping(ErrorKind::Store, cause.into())
            .at(format_args!("cannot write {}", path.display()))
            .with_hint(ROOM_HINT)
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Says where in the input, or in what work, the error is.
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// Whether rebuilding the views would cure it.
    pub(crate) fn is_view_corruption(&self) -> bool {
        let cause = self.source.as_ref().and_then(|cause| cause.downcast_ref());
        cause.is_some_and(ViewError::is_corruption)
    }

    /// Whether the views' file cannot be used, though the log may be sound.
    pub(crate) fn is_view_failure(&self) -> bool {
        let cause = self.source.as_ref().and_then(|cause| cause.downcast_ref());
        cause.is_some_and(|it: &ViewError| {
            matches!(it, ViewError::Sqlite(_) | ViewError::Io(_)) && !it.is_corruption()
        })
    }

    fn wrapping(kind: ErrorKind, cause: Cause) -> Self {
        let mut error = Self::new(kind, &cause);
        error.source = Some(AssertUnwindSafe(cause));
        error
    }
}

const BUG_HINT: &str = "this is a fault in Docket itself; please report it";
const QUERY_HINT: &str = "`docket query --help` lists the views and their columns";
const ROOM_HINT: &str = "free some disk space or check the permissions, then try again";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&***self.source.as_ref()?)
    }
}

#[doc(hidden)]
impl From<LogError> for Error {
    fn from(error: LogError) -> Self {
        let kind = if error.is_bad_input() {
            ErrorKind::BadInput
        } else {
            ErrorKind::Store
        };
        Self {
            hint: error.hint(),
            ..Self::wrapping(kind, error.into())
        }
    }
}

#[doc(hidden)]
impl From<ViewError> for Error {
    fn from(error: ViewError) -> Self {
        let (kind, hint) = match error {
            ViewError::Query(_) => (ErrorKind::BadInput, QUERY_HINT),
            ViewError::Internal(_) => (ErrorKind::Store, BUG_HINT),
            _ if error.is_corruption() => (ErrorKind::Store, "run `docket rebuild`"),
            _ => (ErrorKind::Store, ROOM_HINT),
        };
        Self::wrapping(kind, error.into()).with_hint(hint)
    }
}
