//! What can go wrong with a hub, and whether another try may mend it.

use std::error::Error as _;
use std::{fmt, io};

use docket_projections::ViewError;

use crate::Error;

pub enum HubError {
    Database(tokio_postgres::Error),
    Network(io::Error),
    /// No server gave a session. Each try has its server's name.
    Unreached(Vec<(String, HubError)>),
    /// A copy of this store extended the same chain first.
    Overtaken,
    Other(Error),
}

pub type HubResult<T> = Result<T, HubError>;

impl HubError {
    /// The SQLSTATE, if the server gave one.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Database(error) => error.code().map(|state| state.code()),
            _ => None,
        }
    }

    pub fn is_of(&self, classes: &[&str]) -> bool {
        (self.code()).is_some_and(|code| classes.iter().any(|class| code.starts_with(class)))
    }

    pub fn io(&self) -> Option<&io::Error> {
        match self {
            Self::Database(error) => error.source()?.downcast_ref(),
            Self::Network(error) => Some(error),
            _ => None,
        }
    }

    /// Whether the connection was lost or refused, the server is restarting or full, or a race was lost.
    pub fn is_transient(&self) -> bool {
        use io::ErrorKind::{
            BrokenPipe, ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof,
        };
        match self {
            Self::Overtaken => true,
            Self::Database(error) if error.is_closed() => true,
            // PgBouncer gives a wrong password the code that it gives a lost server.
            Self::Unreached(tries) => {
                (tries.last()).is_some_and(|(_, it)| !it.is_of(&["08", "28"]))
                    && tries.iter().any(|(_, it)| it.is_transient())
            }
            _ => {
                self.is_of(&["08", "40", "53300", "57P"])
                    || matches!(
                        self.io().map(io::Error::kind),
                        Some(
                            BrokenPipe
                                | ConnectionRefused
                                | ConnectionReset
                                | NotFound
                                | UnexpectedEof
                        )
                    )
            }
        }
    }
}

impl fmt::Display for HubError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            // The server's details can quote a row, and so a secret.
            Self::Database(error) => match (error.as_db_error(), error.source()) {
                (Some(error), _) => f.write_str(error.message()),
                (None, Some(source)) => write!(f, "{error}: {source}"),
                (None, None) => error.fmt(f),
            },
            Self::Network(error) => error.fmt(f),
            Self::Unreached(tries) => {
                let is_one = tries
                    .windows(2)
                    .all(|pair| matches!(pair, [a, b] if a.0 == b.0));
                let tell = |(server, why): &(String, Self)| match is_one {
                    true => why.to_string(),
                    false => format!("{server}: {why}"),
                };
                let mut told: Vec<_> = tries.iter().map(tell).collect();
                told.dedup();
                f.write_str(&told.join("; "))
            }
            Self::Overtaken => f.write_str("another clone keeps extending the same chain"),
            Self::Other(error) => error.fmt(f),
        }
    }
}

impl From<tokio_postgres::Error> for HubError {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Database(error)
    }
}

impl From<io::Error> for HubError {
    fn from(error: io::Error) -> Self {
        Self::Network(error)
    }
}

impl From<Error> for HubError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<ViewError> for HubError {
    fn from(error: ViewError) -> Self {
        Self::Other(error.into())
    }
}
