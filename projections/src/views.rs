//! The SQLite file: opening it, and building a new one beside it.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use docket_events::log::Head;
use docket_events::{Body, Digest};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use crate::{Horizon, Result, Snapshot, Stored, ViewError, apply, snapshot};

const LIVE: &str = "views.sqlite";
const DRAFT: &str = "views.draft";
const SCHEMA: &str = include_str!("schema.sql");
const INDEXES: &str = include_str!("indexes.sql");
/// Raise this when a fold changes while the schema and the event types do not.
const FOLD_VERSION: &str = "1";
const BUSY_WAIT: Duration = Duration::from_secs(60);

/// A connection to the views. Whoever writes through it must hold the log's lock.
#[derive(Debug)]
pub struct Views {
    pub(crate) connection: Connection,
    dir: PathBuf,
    kind: Kind,
}

#[derive(Debug, PartialEq)]
enum Kind {
    Live,
    /// Its file has to be cleared away if it is left unfinished.
    Draft,
}

impl Views {
    /// Opens the views in a store. `None` if they are missing, corrupt or another release's.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        if !dir.join(LIVE).try_exists()? {
            return Ok(None);
        }
        // SQLite finds its write-ahead log by name, so the file must not be swapped meanwhile.
        let swap_guard = File::open(dir)?;
        swap_guard.lock_shared()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let opened = (|| {
            let connection = Connection::open_with_flags(dir.join(LIVE), flags)?;
            connection.busy_timeout(BUSY_WAIT)?;
            let held: i32 =
                connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
            connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8192")?;
            Ok::<_, ViewError>(
                (held == fingerprint()).then(|| Self::new(connection, dir, Kind::Live)),
            )
        })();
        match opened {
            Err(error) if error.is_corruption() => Ok(None),
            opened => opened,
        }
    }

    /// Views of an empty log, held in memory.
    pub fn empty() -> Result<Self> {
        let views = Self::new(Connection::open_in_memory()?, Path::new(""), Kind::Live);
        views.create_tables()?;
        views.connection.execute_batch(INDEXES)?;
        Ok(views)
    }

    /// Starts new views beside the live ones. They vanish unless they are published.
    pub fn draft(dir: &Path) -> Result<Self> {
        remove(&dir.join(DRAFT))?;
        let views = Self::new(Connection::open(dir.join(DRAFT))?, dir, Kind::Draft);
        views.connection.execute_batch(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF",
        )?;
        views.create_tables()?;
        Ok(views)
    }

    /// Puts a finished draft in the place of the live views.
    pub fn publish(mut self) -> Result<()> {
        self.connection
            .execute_batch("PRAGMA cache_size = -32768")?;
        self.connection.execute_batch(INDEXES)?;
        self.connection.execute_batch("PRAGMA journal_mode = WAL")?;
        let finished = std::mem::replace(&mut self.connection, Connection::open_in_memory()?);
        finished.close().map_err(|(_, error)| error)?;
        File::open(self.dir.join(DRAFT))?.sync_all()?;

        let swap_guard = File::open(&self.dir)?;
        swap_guard.lock()?;
        // The old file goes first: without its write-ahead log it would be silently wrong.
        for suffix in ["", "-wal", "-shm"] {
            remove(&self.dir.join(format!("{LIVE}{suffix}")))?;
        }
        Ok(fs::rename(self.dir.join(DRAFT), self.dir.join(LIVE))?)
    }

    /// How much of the log these views hold.
    pub fn head(&self) -> Result<Head> {
        snapshot::head(&self.connection)
    }

    /// Trades memory for speed, before many events are folded in.
    pub fn enlarge_cache(&self) -> Result<()> {
        Ok(self
            .connection
            .execute_batch("PRAGMA cache_size = -65536")?)
    }

    /// Folds in the events that arrived next, in one transaction.
    pub fn apply(&self, arrivals: &[Stored]) -> Result<()> {
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        apply::apply(&transaction, arrivals)?;
        Ok(transaction.commit()?)
    }

    /// One consistent reading of the record, as far as `horizon`.
    pub fn snapshot(&self, horizon: Horizon) -> Result<Snapshot<'_>> {
        Snapshot::begin(&self.connection, horizon)
    }

    fn new(connection: Connection, dir: &Path, kind: Kind) -> Self {
        connection.set_prepared_statement_cache_capacity(64);
        // Without this, SQLite compiles a statement again whenever a bound of its range changes.
        let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true);
        Self {
            connection,
            dir: dir.to_owned(),
            kind,
        }
    }

    fn create_tables(&self) -> Result<()> {
        self.connection.execute_batch(SCHEMA)?;
        self.connection.execute(
            "INSERT INTO head VALUES (0, ?)",
            [Head::default().hash.to_string()],
        )?;
        Ok(self
            .connection
            .pragma_update(None, "user_version", fingerprint())?)
    }
}

impl Drop for Views {
    fn drop(&mut self) {
        if self.kind == Kind::Draft {
            // On a full disk the draft must not keep the room; the next one retries a failure.
            let _ = remove(&self.dir.join(DRAFT));
        }
    }
}

/// Differs between any two releases whose views could differ.
fn fingerprint() -> i32 {
    let parts = [FOLD_VERSION, SCHEMA, INDEXES];
    let digest = Digest::of_parts(parts.iter().chain(Body::KINDS));
    (digest.leading_u64() >> 33) as i32
}

fn remove(path: &Path) -> std::io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
