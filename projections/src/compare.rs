//! Compares two sets of views, row by row.

use rusqlite::types::Value;
use rusqlite::{Row, Rows};
use serde::Serialize;

use crate::{Result, Views};

/// The first row at which a table of the live views departs from the rebuilt one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    pub table: String,
    /// Counted from 1, in key order.
    pub row: u64,
    pub live: Option<String>,
    pub rebuilt: Option<String>,
}

impl Views {
    /// Where these views differ from `rebuilt`: at most one row per table.
    pub fn differences(&self, rebuilt: &Self) -> Result<Vec<Difference>> {
        // A full-text index's own tables depend on how its rows were batched, so they are left out.
        // `record_words` cannot be read back, so `record_terms` stands for it. The heads are
        // known to agree.
        let mut select = rebuilt.connection.prepare(
            "SELECT name FROM pragma_table_list
             WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'
             AND name NOT IN ('record_words', 'head', 'checkpoint') ORDER BY name",
        )?;
        let mut differences = Vec::new();
        for table in select.query_map([], |row| row.get::<_, String>(0))? {
            differences.extend(self.first_difference(rebuilt, table?)?);
        }
        Ok(differences)
    }

    fn first_difference(&self, rebuilt: &Self, table: String) -> Result<Option<Difference>> {
        let sql = format!(r#"SELECT * FROM "{table}" NOT INDEXED"#);
        let mut selects = (
            self.connection.prepare(&sql)?,
            rebuilt.connection.prepare(&sql)?,
        );
        let (mut live_rows, mut rebuilt_rows) = (selects.0.query([])?, selects.1.query([])?);
        for row in 1.. {
            let (live, rebuilt) = (
                next_values(&mut live_rows)?,
                next_values(&mut rebuilt_rows)?,
            );
            if live != rebuilt {
                let show = |values: Vec<Value>| format!("{values:?}").chars().take(400).collect();
                let (live, rebuilt) = (live.map(show), rebuilt.map(show));
                return Ok(Some(Difference {
                    table,
                    row,
                    live,
                    rebuilt,
                }));
            }
            if live.is_none() {
                break;
            }
        }
        Ok(None)
    }
}

fn next_values(rows: &mut Rows) -> Result<Option<Vec<Value>>> {
    let values = |row: &Row| {
        (0..row.as_ref().column_count())
            .map(|column| row.get(column))
            .collect()
    };
    Ok(rows.next()?.map(values).transpose()?)
}
