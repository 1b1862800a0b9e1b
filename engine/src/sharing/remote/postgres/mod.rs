//! A PostgreSQL database as the hub of many repositories.

mod connect;
mod failure;
mod fetch;
mod mirror;
mod push;
pub(crate) mod rows;
mod schema;
mod session;
pub(crate) mod settings;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use docket_events::log::Redactions;
use docket_projections::Snapshot;
use uuid::Uuid;

use super::{CheckedChain, Mirrored, Remote, Unsent};
use crate::git::Config;
use crate::text::mask::MASK;
use crate::{Docket, Error, Result};
use failure::{HubError, HubResult};
use fetch::Reader;
use session::Session;
use settings::Settings;

/// How long a server may be away, as for a restart.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Hub<'a> {
    docket: &'a Docket,
    settings: Settings,
    /// How many seconds the server may be silent.
    silence_max: u64,
    project: String,
    address: String,
    session: Option<Session>,
    reader: Reader,
    is_failure_transient: bool,
    failing_since: Option<Instant>,
}

impl<'a> Hub<'a> {
    pub fn new(docket: &'a Docket, url: &str, config: &Config) -> Result<Self> {
        let settings = Settings::gather(url, &|warning| docket.warn(warning))?;
        let project = config
            .get("docket.project")
            .map(str::trim)
            .filter(|name| !name.is_empty());
        let project = project.ok_or_else(|| {
            Error::input("the hub must know which repository this is")
                .with_hint("git config docket.project NAME, with the same name in every clone")
        })?;
        Ok(Self {
            docket,
            address: format!("{} {project}", settings.name),
            settings,
            silence_max: super::patience(config)?.as_secs(),
            project: project.to_owned(),
            session: None,
            reader: Reader::default(),
            is_failure_transient: false,
            failing_since: None,
        })
    }

    fn with<T>(&mut self, work: impl FnOnce(&Session, &str) -> HubResult<T>) -> Result<T> {
        let attempt = || {
            let session = match &mut self.session {
                Some(session) => session,
                none => {
                    let warn = |warning: &str| self.docket.warn(warning);
                    let session = connect::connect(&self.settings, self.silence_max, &warn)?;
                    schema::migrate(&session)?;
                    none.insert(session)
                }
            };
            work(session, &self.project)
        };
        let outcome = attempt();
        self.is_failure_transient = outcome.as_ref().is_err_and(HubError::is_transient);
        outcome.map_err(|failure| {
            // That also ends any transaction that was under way.
            self.session = None;
            match failure {
                HubError::Other(error) => error,
                HubError::Overtaken => Error::refused(failure),
                _ => Error::input(self.told(&failure)).with_hint(
                    "check the URL, the server and the role's rights; nothing is lost by syncing again",
                ),
            }
        })
    }

    /// Names the hub, and leaves out any password that the server repeated.
    fn told(&self, words: &dyn std::fmt::Display) -> String {
        let servers = self.settings.servers.iter();
        let passwords = servers.filter_map(|server| server.password.as_deref());
        passwords.fold(format!("{}: {words}", self.settings.name), |text, it| {
            text.replace(&*String::from_utf8_lossy(it), MASK)
        })
    }
}

impl Remote for Hub<'_> {
    fn name(&self) -> &str {
        &self.settings.name
    }

    fn address(&self) -> &str {
        &self.address
    }

    fn chains(&mut self) -> Result<BTreeMap<Uuid, String>> {
        let marks = self.with(|session, project| {
            // One snapshot, so that no erased text is read without the event that vouches for it.
            session.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
            fetch::list(session, project)
        })?;
        self.reader = Reader::of(&marks);
        Ok(marks)
    }

    fn continues(&mut self, mark: &str, seen: &CheckedChain) -> Result<bool> {
        Ok(fetch::length(mark) > seen.tip.seq)
    }

    fn read(
        &mut self,
        origin: Uuid,
        mark: &str,
        after: Option<&CheckedChain>,
        each: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let seqs = (after.map_or(0, |seen| seen.tip.seq), fetch::length(mark));
        let mut reader = std::mem::take(&mut self.reader);
        // A chain that is refused leaves the snapshot open for the others.
        let read = self.with(
            |session, _| match reader.read(session, origin, seqs, each) {
                Err(HubError::Other(error)) => Ok(Err(error)),
                read => read.map(Ok),
            },
        );
        self.reader = reader;
        read?
    }

    fn end_reading(&mut self) -> Result<()> {
        self.reader = Reader::default();
        self.with(|session, _| session.run("COMMIT"))
    }

    fn send(
        &mut self,
        snapshot: &Snapshot,
        unsent: &[Unsent],
    ) -> Result<Vec<(Uuid, CheckedChain)>> {
        self.with(|session, project| {
            session.transaction(|| push::extend(session, project, snapshot, unsent))
        })
    }

    fn mirror(
        &mut self,
        snapshot: &Snapshot,
        accepted: &Redactions,
        from: Mirrored,
    ) -> Result<Mirrored> {
        let (now, left_out) = self
            .with(|session, project| mirror::mirror(session, project, snapshot, accepted, from))?;
        if let [(review, why), others @ ..] = &left_out[..] {
            let others = match others.len() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            let words =
                format!("the dashboards' tables did not take review {review}{others}: {why}");
            self.docket.warn(&self.told(&words));
        }
        Ok(now)
    }

    fn may_retry(&mut self) -> bool {
        let since = *self.failing_since.get_or_insert_with(Instant::now);
        let may = std::mem::take(&mut self.is_failure_transient) && since.elapsed() < PATIENCE;
        if may {
            self.session = None;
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
