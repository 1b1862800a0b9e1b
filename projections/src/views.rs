//! The SQLite file: opening it, and building a new one beside it.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use docket_events::log::Head;
use docket_events::{Body, Digest};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, Transaction, TransactionBehavior};

use crate::{Horizon, Result, Snapshot, Stored, ViewError, apply, snapshot};

const LIVE: &str = "views.sqlite";
const SCHEMA: &str = include_str!("schema.sql");
const INDEXES: &str = include_str!("indexes.sql");
/// Raise this when a fold changes while the schema and the event types do not.
const FOLD_VERSION: &str = "1";
const BUSY_WAIT: Duration = Duration::from_secs(60);
/// The write-ahead log outlives a process, which spares most commits four syncs. Whoever opens the
/// views must read all of it, so it is folded into them at this size.
const WAL_BYTES_MAX: u64 = 1 << 20;

/// A connection to the views. Whoever writes through it must hold the log's lock.
#[derive(Debug)]
pub struct Views {
    pub(crate) connection: Connection,
    /// Empty for spare views.
    path: PathBuf,
    inode: Option<u64>,
    /// Whether its file has to be cleared away if it is left unpublished.
    is_draft: bool,
}

/// Who builds new views, which decides the name of their file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builder {
    /// Whoever holds the log's lock.
    Writer,
    /// Whoever holds the lock on rebuilding, while appends go on.
    Rebuild,
}

impl Builder {
    fn draft(self, dir: &Path) -> PathBuf {
        dir.join(if self == Self::Writer {
            "views.draft"
        } else {
            "views.rebuild"
        })
    }
}

impl Views {
    /// Opens the views in a store. `None` if they are missing, corrupt, another release's, or not
    /// this user's to write.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        let views = match Self::open_as(dir, "") {
            Err(error) if error.is_denial() => None,
            opened => opened?,
        };
        Ok(views.filter(|it| it.connection.is_readonly(MAIN_DB) == Ok(false)))
    }

    /// The same, even if they cannot be written. `None` for any fault.
    pub fn open_to_read(dir: &Path) -> Option<Self> {
        // SQLite reads a database whose write-ahead log it can neither find nor make only as immutable.
        let opened = Self::open_as(dir, "").or_else(|_| Self::open_as(dir, "?immutable=1"));
        opened.ok().flatten()
    }

    fn open_as(dir: &Path, parameters: &str) -> Result<Option<Self>> {
        let path = std::path::absolute(dir)?.join(LIVE);
        if !path.try_exists()? {
            return Ok(None);
        }
        // SQLite finds its write-ahead log by name, so the file must not be swapped meanwhile.
        let swap_guard = File::open(dir)?;
        swap_guard.lock_shared()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
            | OpenFlags::SQLITE_OPEN_NO_MUTEX
            | OpenFlags::SQLITE_OPEN_URI;
        let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let opened = (|| {
            let connection =
                Connection::open_with_flags(format!("file:{name}{parameters}"), flags)?;
            connection.busy_timeout(BUSY_WAIT)?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            let held: i32 =
                connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
            connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8192")?;
            let is_whole = || {
                connection.query_row(
                    "SELECT checkpoint = number FROM head, checkpoint",
                    [],
                    |row| row.get(0),
                )
            };
            Ok::<_, ViewError>(
                (held == fingerprint() && is_whole()?)
                    .then(|| Self::new(connection, path.clone(), false)),
            )
        })();
        match opened {
            Err(error) if error.is_corruption() => Ok(None),
            opened => opened,
        }
    }

    /// Views of an empty log, apart from any store. What does not fit in memory goes to a temporary file.
    pub fn empty() -> Result<Self> {
        let views = Self::new(Connection::open("")?, PathBuf::new(), false);
        views.create_tables()?;
        views.connection.execute_batch(INDEXES)?;
        Ok(views)
    }

    /// Starts new views beside the live ones. They vanish unless they are published.
    pub fn draft(dir: &Path, builder: Builder) -> Result<Self> {
        let path = std::path::absolute(builder.draft(dir))?;
        remove(&path)?;
        // SQLite would make the file for its owner alone to write, whatever the umask.
        File::create_new(&path)?;
        let views = Self::new(Connection::open(&path)?, path, true);
        views.connection.execute_batch(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF",
        )?;
        views.create_tables()?;
        // A commit after each fold would write every page of the indexes again.
        views.share_transaction()?;
        Ok(views)
    }

    /// Does the slow part of publishing a draft, which takes no more events after this.
    pub fn finish(mut self) -> Result<Finished> {
        self.connection
            .execute_batch("COMMIT; PRAGMA cache_size = -32768")?;
        self.connection.execute_batch(INDEXES)?;
        self.connection.execute_batch("PRAGMA journal_mode = WAL")?;
        let finished = std::mem::replace(&mut self.connection, Connection::open_in_memory()?);
        finished.close().map_err(|(_, error)| error)?;
        File::open(&self.path)?.sync_all()?;
        Ok(Finished(self))
    }

    /// How much of the log these views hold.
    pub fn head(&self) -> Result<Head> {
        snapshot::head(&self.connection)
    }

    /// Whether its file is still the store's, which a rebuild replaces.
    pub fn is_live(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| Some(file.ino()) == self.inode)
    }

    /// Whether another program is writing to it, and goes on for this long.
    pub fn is_held_for(&self, wait: Duration) -> Result<bool> {
        self.connection.busy_timeout(wait)?;
        let began = self.connection.execute_batch("BEGIN IMMEDIATE; ROLLBACK");
        self.connection.busy_timeout(BUSY_WAIT)?;
        Ok(began.is_err_and(|it| it.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)))
    }

    /// Trades memory for speed, before many events are folded in.
    pub fn enlarge_cache(&self) -> Result<()> {
        Ok(self
            .connection
            .execute_batch("PRAGMA cache_size = -65536")?)
    }

    /// Has the folds up to the next [`Views::tidy`] or [`Views::finish`] share a transaction, so
    /// that each page is written once. If one of them fails, the views must be dropped.
    pub fn share_transaction(&self) -> Result<()> {
        Ok(self.connection.execute_batch("BEGIN IMMEDIATE")?)
    }

    /// Folds in the events that arrived next, in one transaction.
    pub fn apply(&self, arrivals: &[Stored]) -> Result<()> {
        let begin = || Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
        let own = self.connection.is_autocommit().then(begin).transpose()?;
        apply::apply(&self.connection, arrivals)?;
        Ok(own.map_or(Ok(()), Transaction::commit)?)
    }

    /// Commits a shared transaction. Then empties a long write-ahead log, unless someone is reading
    /// it. The next writer tries again.
    pub fn tidy(&self) -> Result<()> {
        if !self.connection.is_autocommit() {
            self.connection.execute_batch("COMMIT")?;
        }
        let wal = fs::metadata(self.path.with_file_name(format!("{LIVE}-wal")));
        if wal.is_ok_and(|wal| wal.len() > WAL_BYTES_MAX) {
            self.connection.execute_batch(
                "BEGIN; UPDATE checkpoint SET number = random();
                 UPDATE head SET checkpoint = (SELECT number FROM checkpoint); COMMIT",
            )?;
            self.connection.busy_timeout(Duration::ZERO)?;
            self.connection
                .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
            self.connection.busy_timeout(BUSY_WAIT)?;
        }
        Ok(())
    }

    /// One consistent reading of the record, as far as `horizon`.
    pub fn snapshot(&self, horizon: Horizon) -> Result<Snapshot<'_>> {
        Snapshot::begin(&self.connection, horizon)
    }

    fn new(connection: Connection, path: PathBuf, is_draft: bool) -> Self {
        connection.set_prepared_statement_cache_capacity(64);
        // Without this, SQLite compiles a statement again whenever a bound of its range changes.
        let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true);
        Self {
            connection,
            inode: fs::metadata(&path).ok().map(|file| file.ino()),
            path,
            is_draft,
        }
    }

    fn create_tables(&self) -> Result<()> {
        self.connection.execute_batch(SCHEMA)?;
        self.connection.execute(
            "INSERT INTO head VALUES (0, ?, 0)",
            [Head::default().hash.to_string()],
        )?;
        Ok(self
            .connection
            .pragma_update(None, "user_version", fingerprint())?)
    }
}

/// A draft that is ready to be the live views.
#[derive(Debug)]
pub struct Finished(Views);

impl Finished {
    /// Puts it in their place. The caller holds the log's lock.
    ///
    /// Freeing the old file takes a while, and happens only when what is returned is dropped.
    pub fn publish(self) -> Result<Option<File>> {
        let (draft, live) = (&self.0.path, self.0.path.with_file_name(LIVE));
        let swap_guard = File::open(live.with_file_name(""))?;
        swap_guard.lock()?;
        let old = File::open(&live).ok();
        // The old file goes first: without its write-ahead log it would be silently wrong.
        for suffix in ["", "-wal", "-shm"] {
            remove(&live.with_file_name(format!("{LIVE}{suffix}")))?;
        }
        fs::rename(draft, &live)?;
        // A killed writer's draft may hold a secret that has since been redacted.
        remove(&Builder::Writer.draft(&live.with_file_name("")))?;
        Ok(old)
    }
}

impl Drop for Views {
    fn drop(&mut self) {
        if self.is_draft {
            // On a full disk the draft must not keep the room; the next one retries a failure.
            let _ = remove(&self.path);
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
