//! The conditions by which a row is about a file, a folder or a glob.

use rusqlite::params_from_iter;
use rusqlite::types::Value;

use crate::listing::Conditions;
use crate::statements::Statements;
use crate::{Finding, Result, Snapshot};

/// Past this many rows, a path fills a page sooner from reading in order than from its index.
const BUSY_PATH_ROWS: u32 = 1000;

impl Snapshot<'_> {
    /// Keeps those of these findings that are about one of `paths`. Each must have its position.
    pub fn keep_placed_in(&self, findings: &mut Vec<Finding>, paths: &[String]) -> Result<()> {
        let Conditions { clauses, values } = Conditions::of_paths(paths);
        let placed = is_placed(&clauses.join(" OR "));
        let sql = format!("SELECT 1 FROM finding_rows AS f WHERE position = ? AND {placed}");
        for finding in std::mem::take(findings) {
            let position = Value::from(finding.position.cast_signed());
            let values = params_from_iter([&position].into_iter().chain(&values).chain(&values));
            findings.extend(
                self.connection
                    .value::<bool>(&sql, values)?
                    .map(|_| finding),
            );
        }
        Ok(())
    }
}

/// Holds for a finding `f` on one of some paths. It takes the values of `among` twice.
fn is_placed(among: &str) -> String {
    format!(
        "iif(path IS NOT NULL, {among},
         EXISTS (SELECT 1 FROM unplaced_rows WHERE review = f.review AND ({among})))"
    )
}

impl Conditions {
    /// Alternatives, one of which holds if the column `path` is among `paths`.
    fn of_paths(paths: &[String]) -> Self {
        let mut any = Self::default();
        for path in paths.iter().map(|path| path.trim_end_matches('/')) {
            // `0` is the character after `/`, so the range is everything below the folder.
            any.add("path = ?", Some(path.to_owned()));
            any.add("(path > ? AND path < ?)", Some(format!("{path}/")));
            any.values.push(format!("{path}0").into());
            any.add("path GLOB ?", is_glob(path).then(|| path.to_owned()));
        }
        any
    }

    /// Keeps the rows in which the JSON array `list` has one of `paths`, or a folder or glob that holds one.
    pub(crate) fn has_path_among(&mut self, list: &str, paths: &[String]) {
        let mut any = Self::of_paths(paths);
        for path in paths {
            any.add("instr(?, path || '/') = 1", Some(path.clone()));
            any.add("? GLOB path", Some(path.clone()));
        }
        let Self { clauses, values } = any;
        if !clauses.is_empty() {
            self.clauses.push(format!(
                "EXISTS (SELECT 1 FROM (SELECT value AS path FROM json_each({list})) WHERE {})",
                clauses.join(" OR ")
            ));
            self.values.extend(values);
        }
    }

    /// Keeps the findings that are in one of the paths or, if they have no place, whose review touches one.
    pub(crate) fn placed_in(&mut self, snapshot: &Snapshot, paths: &[String]) -> Result<()> {
        let Self { clauses, values } = Self::of_paths(paths);
        let among = clauses.join(" OR ");
        if among.is_empty() {
            return Ok(());
        }
        let is_slow_by_index = paths.iter().any(|it| is_glob(it))
            || is_busy(snapshot, "path_rows", paths)?
            || is_busy(snapshot, "finding_rows", paths)?;
        self.clauses.push(if is_slow_by_index {
            is_placed(&among)
        } else {
            format!(
                "f.position IN (SELECT position FROM finding_rows WHERE {among}
                 UNION ALL SELECT position FROM finding_rows
                 WHERE path IS NULL AND review IN (SELECT position FROM path_rows WHERE {among}))"
            )
        });
        self.values.extend(values.clone());
        self.values.extend(values);
        Ok(())
    }

    /// Keeps the reviews that touch one of the paths.
    pub(crate) fn touching(&mut self, snapshot: &Snapshot, paths: &[String]) -> Result<()> {
        let Self { clauses, values } = Self::of_paths(paths);
        if clauses.is_empty() {
            return Ok(());
        }
        if paths.iter().any(|it| is_glob(it)) || !is_busy(snapshot, "path_rows", paths)? {
            let among = clauses.join(" OR ");
            self.clauses.push(format!(
                "r.position IN (SELECT position FROM path_rows WHERE {among})"
            ));
            self.values.extend(values);
        } else {
            let paths = paths.iter().map(|path| path.trim_end_matches('/'));
            let needles = paths.flat_map(|path| [format!("\0{path}\0"), format!("\0{path}/")]);
            let needles = Vec::from_iter(needles.map(|needle| Value::Blob(needle.into_bytes())));
            let any = vec!["instr(r.paths, ?)"; needles.len()].join(" OR ");
            self.clauses.push(format!("({any})"));
            self.values.extend(needles);
        }
        Ok(())
    }
}

/// Whether the paths have so many rows in `table` that reading in order fills a page sooner.
fn is_busy(snapshot: &Snapshot, table: &str, paths: &[String]) -> Result<bool> {
    let Conditions { clauses, values } = Conditions::of_paths(paths);
    let among = clauses.join(" OR ");
    let sql = format!("SELECT 1 FROM {table} WHERE {among} LIMIT 1 OFFSET {BUSY_PATH_ROWS}");
    Ok((snapshot
        .connection
        .value::<bool>(&sql, params_from_iter(values))?)
    .is_some())
}

fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}
