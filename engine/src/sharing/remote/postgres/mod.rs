//! A PostgreSQL database as the hub of many repositories.

mod address;
mod chains;
mod mirror;
mod tls;

use std::collections::BTreeMap;
use std::error::Error as _;
use std::io;
use std::time::{Duration, Instant};

use docket_events::log::Redactions;
use docket_projections::{Snapshot, ViewError};
use postgres::Client;
use uuid::Uuid;

use super::{CheckedChain, Mirrored, Remote, Unsent};
use crate::git::Config;
use crate::{Error, Result};
use address::Address;

/// How long a server may be away, as for a restart.
const PATIENCE: Duration = Duration::from_secs(15);

enum HubError {
    Database(postgres::Error),
    /// A copy of this store extended the same chain first.
    Overtaken,
    Other(Error),
}

type HubResult<T> = std::result::Result<T, HubError>;

impl From<postgres::Error> for HubError {
    fn from(error: postgres::Error) -> Self {
        Self::Database(error)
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

pub struct Hub {
    server: Address,
    project: String,
    address: String,
    client: Option<Client>,
    is_failure_transient: bool,
    failing_since: Option<Instant>,
}

impl Hub {
    pub fn new(url: &str, config: &Config) -> Result<Self> {
        let server = Address::parse(url)?;
        let project = config
            .get("docket.project")
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let project = project.ok_or_else(|| {
            Error::input("the hub must know which repository this is")
                .with_hint("git config docket.project NAME, with the same name in every clone")
        })?;
        Ok(Self {
            address: format!("{} {project}", server.name),
            server,
            project: project.to_owned(),
            client: None,
            is_failure_transient: false,
            failing_since: None,
        })
    }

    fn with<T>(&mut self, work: impl FnOnce(&mut Client, &str) -> HubResult<T>) -> Result<T> {
        let attempt = || {
            let client = match &mut self.client {
                Some(client) => client,
                none => {
                    let mut client = self.server.config.connect(self.server.tls.clone())?;
                    chains::migrate(&mut client)?;
                    none.insert(client)
                }
            };
            work(client, &self.project)
        };
        let outcome = attempt();
        self.is_failure_transient = match &outcome {
            Err(HubError::Database(error)) => is_transient(error),
            outcome => matches!(outcome, Err(HubError::Overtaken)),
        };
        outcome.map_err(|failure| match failure {
            HubError::Other(error) => error,
            HubError::Overtaken => Error::refused("another clone keeps extending the same chain"),
            HubError::Database(error) => self.explain(&error),
        })
    }

    fn explain(&self, error: &postgres::Error) -> Error {
        // The server's details can quote a row, and so a secret.
        let mut cause = match (error.as_db_error(), error.source()) {
            (Some(error), _) => error.message().to_owned(),
            (None, Some(source)) => format!("{error}: {source}"),
            (None, None) => error.to_string(),
        };
        cause.insert_str(0, &format!("{}: ", self.server.name));
        let password = self
            .server
            .config
            .get_password()
            .map(String::from_utf8_lossy);
        if let Some(password) = password.filter(|password| !password.is_empty()) {
            cause = cause.replace(&*password, crate::text::mask::MASK);
        }
        Error::input(cause).with_hint(
            "check the URL, the server and the role's rights; nothing is lost by syncing again",
        )
    }
}

/// Whether the connection was lost or refused, the server is restarting or full, or a race was lost.
fn is_transient(error: &postgres::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, UnexpectedEof};
    let io_kind = error
        .source()
        .and_then(|source| source.downcast_ref().map(io::Error::kind));
    let code = error.code().map_or("", |state| state.code());
    error.is_closed()
        || matches!(
            io_kind,
            Some(BrokenPipe | ConnectionRefused | ConnectionReset | UnexpectedEof)
        )
        || ["57P", "40", "53300"]
            .iter()
            .any(|class| code.starts_with(class))
}

impl Remote for Hub {
    fn name(&self) -> &str {
        &self.server.name
    }

    fn address(&self) -> &str {
        &self.address
    }

    fn chains(&mut self) -> Result<BTreeMap<Uuid, String>> {
        self.with(|client, project| {
            // One snapshot, so that no erased text is read without the event that vouches for it.
            client.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
            chains::list(client, project)
        })
    }

    fn continues(&mut self, mark: &str, seen: &CheckedChain) -> Result<bool> {
        Ok(chains::length(mark) > seen.tip.seq)
    }

    fn read(
        &mut self,
        origin: Uuid,
        mark: &str,
        after: Option<&CheckedChain>,
        each: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let seqs = (after.map_or(0, |seen| seen.tip.seq), chains::length(mark));
        self.with(|client, _| chains::read(client, origin, seqs, each))
    }

    fn end_reading(&mut self) -> Result<()> {
        self.with(|client, _| Ok(client.batch_execute("COMMIT")?))
    }

    fn send(
        &mut self,
        snapshot: &Snapshot,
        unsent: &[Unsent],
    ) -> Result<Vec<(Uuid, CheckedChain)>> {
        self.with(|client, project| {
            let (mut transaction, mut sent) = (client.transaction()?, Vec::new());
            for chain in unsent {
                sent.push((
                    chain.origin,
                    chains::extend(&mut transaction, project, snapshot, chain)?,
                ));
            }
            transaction.commit()?;
            Ok(sent)
        })
    }

    fn mirror(
        &mut self,
        snapshot: &Snapshot,
        accepted: &Redactions,
        from: Mirrored,
    ) -> Result<Mirrored> {
        self.with(|client, project| mirror::mirror(client, project, snapshot, accepted, from))
    }

    fn may_retry(&mut self) -> bool {
        let since = *self.failing_since.get_or_insert_with(Instant::now);
        let may = std::mem::take(&mut self.is_failure_transient) && since.elapsed() < PATIENCE;
        if may {
            self.client = None;
            std::thread::sleep(Duration::from_millis(fastrand::u64(100..500)));
        }
        may
    }

    fn how_to_set_aside(&self, origin: Uuid, _: &str) -> String {
        format!(
            "WITH moved AS (DELETE FROM docket.events WHERE origin = '{origin}' RETURNING *) \
             SELECT * INTO docket.set_aside_{} FROM moved;",
            origin.simple()
        )
    }
}
