//! Reads aelfrice's SQLite store.
//!
//! Even a read-only connection to a database in WAL mode makes and changes files beside it, and an
//! immutable one misses what is still in the write-ahead log. So only a private copy is opened.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use docket_events::{BeliefImported, Digest, Edge};
use rusqlite::types::FromSql;
use rusqlite::{Connection, Row};

use super::decide::statement::{self, ImportedGraph};
use crate::error::Cause;
use crate::{Error, Result};

const HEADER: &[u8] = b"SQLite format 3\0";
const SUFFIXES: [&str; 3] = ["", "-wal", "-journal"];
const COPY_ATTEMPTS: u32 = 20;

pub(super) fn read(file: &Path) -> Result<ImportedGraph> {
    let unusable = |cause: io::Error| Error::file(file, cause);
    // SQLite keeps its logs beside the file that a link points to.
    let real = file.canonicalize().map_err(unusable)?;
    let mut header = Vec::new();
    if real.is_file() {
        File::open(&real)
            .and_then(|file| file.take(HEADER.len() as u64).read_to_end(&mut header))
            .map_err(unusable)?;
    }
    if header != HEADER {
        return Err(not_a_store("it is not an SQLite database").at(file.display()));
    }
    let scratch =
        tempfile::tempdir().map_err(|cause| Error::unwritable(&std::env::temp_dir(), cause))?;
    let copy = scratch.path().join("memory.db");
    copy_at_rest(&real, &copy).map_err(unusable)?;
    let store = Digest::of(real.as_os_str().as_encoded_bytes());
    select(&copy, store).map_err(|error| error.at(file.display()))
}

fn not_a_store(cause: impl Into<Cause>) -> Error {
    Error::caused_by(cause)
        .at("not an aelfrice store")
        .with_hint("aelfrice keeps its store in .git/aelfrice/memory.db or ~/.aelfrice/memory.db")
}

fn beside(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Copies a database and its logs, again if a writer changed any of them meanwhile.
fn copy_at_rest(from: &Path, to: &Path) -> io::Result<()> {
    let stamps = || {
        SUFFIXES.map(|suffix| -> Option<(u64, SystemTime)> {
            let found = fs::metadata(beside(from, suffix)).ok()?;
            Some((found.len(), found.modified().ok()?))
        })
    };
    for _ in 0..COPY_ATTEMPTS {
        let before = stamps();
        for suffix in SUFFIXES {
            // Made anew, so that it does not inherit a read-only mode. SQLite ignores an empty log.
            let mut copy = File::create(beside(to, suffix))?;
            match File::open(beside(from, suffix)) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                original => drop(io::copy(&mut original?, &mut copy)?),
            }
        }
        if stamps() == before {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Err(io::Error::other(
        "it keeps changing; try again when aelfrice is idle",
    ))
}

fn select(copy: &Path, store: Digest) -> Result<ImportedGraph> {
    let connection = Connection::open(copy).map_err(not_a_store)?;
    let mut beliefs = rows(
        &connection,
        "beliefs",
        &["id", "content", "alpha", "beta"],
        belief,
    )?;
    beliefs
        .iter_mut()
        .for_each(|belief| belief.store = Some(store));
    let edges = rows(
        &connection,
        "edges",
        &["src", "dst", "type", "weight"],
        edge,
    )?;
    ImportedGraph {
        beliefs,
        edges,
        store: Some(store),
    }
    .without_repeats()
}

fn rows<T>(
    connection: &Connection,
    table: &str,
    required: &[&str],
    read: fn(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    // A view of that name could run for ever.
    let sql = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?";
    if !connection
        .prepare(sql)
        .and_then(|mut select| select.exists([table]))
        .map_err(not_a_store)?
    {
        return Err(not_a_store(format!("it has no `{table}` table")));
    }
    let mut select = connection
        .prepare(&format!("SELECT * FROM {table}"))
        .map_err(not_a_store)?;
    if let Some(missing) = required
        .iter()
        .find(|name| select.column_index(name).is_err())
    {
        return Err(not_a_store(format!("`{table}` has no `{missing}` column")));
    }
    let (mut rows, mut all) = (select.query([]).map_err(not_a_store)?, Vec::new());
    while let Some(row) = rows.next().map_err(Error::caused_by)? {
        all.push(
            read(row)
                .map_err(|error| error.at(format_args!("row {} of `{table}`", all.len() + 1)))?,
        );
    }
    Ok(all)
}

fn column<T: FromSql>(row: &Row, name: &str) -> Result<T> {
    row.get(name).map_err(Error::caused_by)
}

/// A column that older stores lack.
fn optional(row: &Row, name: &str) -> Result<Option<String>> {
    match row.get(name) {
        Err(rusqlite::Error::InvalidColumnName(_)) => Ok(None),
        found => found.map_err(Error::caused_by),
    }
}

fn belief(row: &Row) -> Result<BeliefImported> {
    let content: String = column(row, "content")?;
    let mut belief = statement::imported(
        column(row, "id")?,
        &content,
        column(row, "alpha")?,
        column(row, "beta")?,
    )?;
    belief.retired = optional(row, "valid_to")?.is_some();
    belief.locked = optional(row, "lock_level")?.is_some_and(|level| level == "user");
    if belief.locked {
        belief.locked_until = optional(row, "lock_expires_at")?
            .as_deref()
            .map(time)
            .transpose()?;
    }
    Ok(belief)
}

fn edge(row: &Row) -> Result<Edge> {
    statement::edge(
        column(row, "src")?,
        column(row, "dst")?,
        column(row, "type")?,
        column(row, "weight")?,
    )
}

/// An ISO 8601 time, in UTC unless it says otherwise.
fn time(text: &str) -> Result<DateTime<Utc>> {
    text.parse()
        .or_else(|_| {
            text.replace(' ', "T")
                .parse::<NaiveDateTime>()
                .map(|time| time.and_utc())
        })
        .or_else(|_| {
            text.parse::<NaiveDate>()
                .map(|day| day.and_time(NaiveTime::MIN).and_utc())
        })
        .map_err(|_| {
            Error::input(format!(
                "`lock_expires_at` is `{text}`, not an ISO 8601 time"
            ))
        })
}
