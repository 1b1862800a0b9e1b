use std::fmt;
use std::path::Path;

use docket_events::log::LogError;
use docket_projections::ViewError;

/// The result of anything that Docket does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something was not done, and what to try.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    /// Whether rebuilding the views would cure it.
    pub(crate) is_view_corruption: bool,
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

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            hint: None,
            is_view_corruption: false,
        }
    }

    #[doc(hidden)]
    pub fn input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadInput, message)
    }

    #[doc(hidden)]
    pub fn refused(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// A file of the user's cannot be used.
    #[doc(hidden)]
    pub fn file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::input(format!("{}: {cause}", path.display()))
    }

    /// A file of Docket's own cannot be written.
    #[doc(hidden)]
    pub fn unwritable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Store,
            format!("cannot write {}: {cause}", path.display()),
        )
        .with_hint(ROOM_HINT)
    }

    #[doc(hidden)]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Says where in the input the error is.
    #[doc(hidden)]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

const ROOM_HINT: &str = "free some disk space or check the permissions, then try again";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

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
            ..Self::new(kind, error)
        }
    }
}

#[doc(hidden)]
impl From<ViewError> for Error {
    fn from(error: ViewError) -> Self {
        if let ViewError::Query(_) = error {
            return Self::input(error)
                .with_hint("`docket query --help` lists the views and their columns");
        }
        let is_view_corruption = error.is_corruption();
        let hint = if is_view_corruption {
            "run `docket rebuild`"
        } else {
            ROOM_HINT
        };
        Self {
            is_view_corruption,
            ..Self::new(ErrorKind::Store, error).with_hint(hint)
        }
    }
}
