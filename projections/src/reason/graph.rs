//! The belief graph as it is now, for a walk, for feedback and for an import.

use chrono::DateTime;
use docket_events::{BeliefImported, Digest, Double, Edge, new};
use rusqlite::{OptionalExtension, Params, Row};

use super::Belief;
use crate::listing::{Conditions, Page, collected};
use crate::statements::Statements;
use crate::{Result, Snapshot};

pub(super) const BELIEF_COLUMNS: &str =
    "id, content, alpha, beta, locked, locked_until, retired, source, paths";

/// Differs between two imports of a belief if the source changed it in between.
pub fn import_digest(imported: &BeliefImported) -> i64 {
    let until = imported.locked_until.map(|until| until.timestamp_micros());
    let facts = (
        imported.alpha.0,
        imported.beta.0,
        imported.locked,
        until,
        imported.retired,
    );
    let digest = Digest::of_parts([&format!("{facts:?}"), &imported.text.content]);
    digest.leading_u64().cast_signed()
}

pub(super) fn belief_in(row: &Row) -> rusqlite::Result<Belief> {
    let (source, paths): (Option<String>, Option<String>) = (row.get(7)?, row.get(8)?);
    Ok(Belief {
        id: row.get(0)?,
        content: row.get(1)?,
        alpha: row.get(2)?,
        beta: row.get(3)?,
        locked: row.get(4)?,
        locked_until: row
            .get::<_, Option<i64>>(5)?
            .and_then(DateTime::from_timestamp_micros),
        retired: row.get(6)?,
        source: source.and_then(|id| id.parse().ok()),
        paths: (paths.and_then(|json| serde_json::from_str(&json).ok())).unwrap_or_default(),
        imported: None,
    })
}

/// All of these ignore the horizon.
impl Snapshot<'_> {
    pub fn current_belief(&self, id: &str) -> Result<Option<Belief>> {
        let sql = format!("SELECT {BELIEF_COLUMNS} FROM belief_rows WHERE id = ?");
        let mut select = self.connection.prepare_cached(&sql)?;
        Ok(select.query_row([id], belief_in).optional()?)
    }

    /// The latest `limit` beliefs in use that are about one of `paths`, or about anything.
    pub fn beliefs_about(&self, paths: &[String], limit: usize) -> Result<Vec<Belief>> {
        let mut conditions = Conditions::default();
        conditions.add("retired = ?", Some(false));
        conditions.add(
            "paths IS NOT NULL AND ?",
            (!paths.is_empty()).then_some(true),
        );
        conditions.has_path_among("paths", paths);
        let page = Page {
            select: &format!("SELECT {BELIEF_COLUMNS} FROM belief_rows"),
            conditions,
            order: &["position"],
            limit: Some(limit),
            newest_first: true,
        };
        collected(|each| self.page(page, |row| Ok(Some(belief_in(row)?)), each))
    }

    pub fn edges_from(&self, src: &str) -> Result<Vec<Edge>> {
        self.edges("src = ? AND weight IS NOT NULL", [src])
    }

    pub fn edges_to(&self, dst: &str, kind: &str) -> Result<Vec<Edge>> {
        self.edges("dst = ? AND type = ? AND weight IS NOT NULL", [dst, kind])
    }

    pub fn has_edge_from(&self, src: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM edge_rows WHERE src = ? AND weight IS NOT NULL";
        Ok(self.connection.prepare_cached(sql)?.exists([src])?)
    }

    /// The [`import_digest`] of a belief's latest import.
    pub fn imported_belief(&self, id: &str) -> Result<Option<i64>> {
        let sql = "SELECT imported FROM belief_rows WHERE id = ?";
        Ok(self.connection.value(sql, [id])?.flatten())
    }

    /// The weight that an edge had when it was last imported.
    pub fn imported_weight(&self, edge: &Edge) -> Result<Option<f64>> {
        let sql = "SELECT imported FROM edge_rows WHERE src = ? AND dst = ? AND type = ?";
        let key = [&edge.src, &edge.dst, &edge.kind];
        Ok(self.connection.value(sql, key)?.flatten())
    }

    /// The ids of the beliefs, and the edges, that were last imported from a store.
    pub fn imported_from(&self, store: &Digest) -> Result<(Vec<String>, Vec<Edge>)> {
        let store = [store.leading_u64().cast_signed()];
        let sql = "SELECT id FROM belief_rows WHERE store = ?";
        let beliefs = self.connection.column(sql, store)?;
        Ok((beliefs, self.edges("store = ?", store)?))
    }

    pub(super) fn edges(&self, condition: &str, values: impl Params) -> Result<Vec<Edge>> {
        let sql =
            format!("SELECT src, dst, type, ifnull(weight, 0.0) FROM edge_rows WHERE {condition}");
        let mut select = self.connection.prepare_cached(&sql)?;
        let edges = select.query_map(values, |row| {
            Ok(new!(Edge {
                src: row.get(0)?,
                dst: row.get(1)?,
                kind: row.get(2)?,
                weight: Double(row.get(3)?)
            }))
        })?;
        Ok(edges.collect::<Result<_, _>>()?)
    }
}
