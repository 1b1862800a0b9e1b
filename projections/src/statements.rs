//! The ways in which the views use SQLite again and again.

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use uuid::Uuid;

use crate::{Result, ViewError};

/// Each of these compiles its statement once for the connection.
pub(crate) trait Statements {
    fn execute_cached(&self, sql: &str, values: impl Params) -> Result<()>;

    /// The first column of the first row, if there is one.
    fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>>;

    /// The first column of every row.
    fn column<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>>;
}

impl Statements for Connection {
    fn execute_cached(&self, sql: &str, values: impl Params) -> Result<()> {
        Ok(self.prepare_cached(sql)?.execute(values).map(drop)?)
    }

    fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        let mut select = self.prepare_cached(sql)?;
        Ok(select.query_row(values, |row| row.get(0)).optional()?)
    }

    fn column<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        let mut select = self.prepare_cached(sql)?;
        let rows = select.query_map(values, |row| row.get(0))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

pub(crate) fn id_in(row: &Row, column: usize) -> Result<Uuid> {
    let text = row.get_ref(column)?.as_str();
    let id = text.map_err(ViewError::undecodable)?.parse();
    id.map_err(ViewError::undecodable)
}

/// SQLite has only signed integers, so a `u64` is stored as the one with the same bits.
pub(crate) fn u64_in(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

pub(crate) fn pack(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(ViewError::internal)
}

pub(crate) fn unpack<'a, T: serde::Deserialize<'a>>(row: &'a Row, column: usize) -> Result<T> {
    let bytes = row.get_ref(column)?.as_blob();
    postcard::from_bytes(bytes.map_err(ViewError::undecodable)?).map_err(ViewError::undecodable)
}
