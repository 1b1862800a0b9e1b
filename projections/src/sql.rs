//! The user's own SQL: read-only, over the stable views alone.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};
use serde::Serialize;

use crate::statements::Statements;
use crate::{Result, ViewError, Views};

/// How long a query may work without giving a row.
pub const QUERY_SECONDS_MAX: u64 = 60;
const VALUE_BYTES_MAX: i32 = 64 << 20;
const PUBLIC_VIEWS: &str = include_str!("public.sql");

/// One value of a result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
}

impl Views {
    /// Runs one `SELECT`, and returns its column names. The connection is spent afterwards.
    pub fn query(
        mut self,
        sql: &str,
        mut each: impl FnMut(&[String], Vec<Cell>) -> ControlFlow<()>,
    ) -> Result<Vec<String>> {
        let connection = &mut self.connection;
        let views = confine(connection, PUBLIC_VIEWS)?;
        // A query that joins `review_paths` to `findings` could once leave `path` unqualified.
        let is_older =
            |error: rusqlite::Error| error.to_string().starts_with("ambiguous column name: path");
        if connection.prepare(sql).is_err_and(is_older) {
            let older = PUBLIC_VIEWS.replace("AS label, path,", "AS label,");
            let older = older.replace("VIEW ", "VIEW IF NOT EXISTS ");
            connection.authorizer(None::<fn(AuthContext) -> Authorization>)?;
            confine(
                connection,
                &format!("PRAGMA query_only = OFF; DROP VIEW findings; {older}"),
            )?;
        }
        // Time spent waiting for whoever reads the rows is not the query's.
        let (began, last_row_s) = (Instant::now(), Arc::new(AtomicU64::new(0)));
        let since_s = Arc::clone(&last_row_s);
        let is_stuck =
            move || began.elapsed().as_secs() > since_s.load(Relaxed) + QUERY_SECONDS_MAX;
        connection.progress_handler(100_000, Some(is_stuck))?;
        let refused = |error| explain(error, &views);
        let mut select = connection.prepare(sql).map_err(refused)?;
        if !select.readonly() || select.column_count() == 0 {
            return Err(ViewError::Query("only one SELECT can be run".to_owned()));
        }
        let columns: Vec<String> = select.column_names().map(str::to_owned).collect();
        let mut rows = select.query([]).map_err(refused)?;
        while let Some(row) = rows.next().map_err(refused)? {
            let cells = (0..columns.len()).map(|column| row.get_ref(column).map(cell));
            if each(&columns, cells.collect::<Result<_, _>>()?).is_break() {
                break;
            }
            last_row_s.store(began.elapsed().as_secs(), Relaxed);
        }
        Ok(columns)
    }
}

/// Leaves the connection able to read the stable views and nothing else. Returns their names.
fn confine(connection: &mut Connection, create_views: &str) -> Result<Vec<String>> {
    connection.execute_batch(create_views)?;
    connection.execute_batch("PRAGMA query_only = ON; PRAGMA hard_heap_limit = 536870912")?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, VALUE_BYTES_MAX)?;
    let names = |sql| connection.column::<String>(sql, []);
    let views = names("SELECT name FROM sqlite_temp_schema WHERE type = 'view'")?;
    let internal = names("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    let public = views.clone();
    connection.authorizer(Some(move |context: AuthContext| {
        let is_allowed = match context.action {
            AuthAction::Select | AuthAction::Recursive => true,
            AuthAction::Function { function_name } => function_name != "load_extension",
            // A read of no column is how SQLite reports `count(*)` through a view.
            AuthAction::Read {
                table_name,
                column_name,
            } => {
                column_name.is_empty()
                    || !internal.iter().any(|table| table == table_name)
                    || context
                        .accessor
                        .is_some_and(|view| public.iter().any(|name| name == view))
            }
            _ => false,
        };
        if is_allowed {
            Authorization::Allow
        } else {
            Authorization::Deny
        }
    }))?;
    Ok(views)
}

fn explain(error: rusqlite::Error, views: &[String]) -> ViewError {
    ViewError::Query(match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => return error.into(),
        Some(ErrorCode::OperationInterrupted) => {
            format!("the query gave no row for {QUERY_SECONDS_MAX} seconds")
        }
        Some(ErrorCode::AuthorizationForStatementDenied) => {
            format!(
                "a query is read-only: it can only SELECT from {}",
                views.join(", ")
            )
        }
        _ => error.to_string(),
    })
}

fn cell(value: ValueRef) -> Cell {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) => Cell::Integer(number),
        ValueRef::Real(number) => Cell::Real(number),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            Cell::Text(String::from_utf8_lossy(bytes).into_owned())
        }
    }
}
