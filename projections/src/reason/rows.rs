//! Keeps the tables of beliefs, edges, calls and updates equal to their folds.

use std::collections::{BTreeMap, BTreeSet};

use docket_events::{Body, Edge};
use rusqlite::{Connection, params};
use uuid::Uuid;

use super::belief::{EdgeState, effective_events};
use super::counts::CallTally;
use super::{Belief, Call, import_digest};
use crate::arrivals::Arrivals;
use crate::statements::{Statements, pack};
use crate::{Mention, Result};

/// Refolds whatever the arrivals touch.
pub(crate) fn refold(arrivals: &Arrivals) -> Result<()> {
    let (mut beliefs, mut edges, mut calls) = (BTreeSet::new(), BTreeMap::new(), BTreeSet::new());
    for stored in arrivals.events {
        beliefs.extend(stored.beliefs().into_iter().map(str::to_owned));
        calls.extend(stored.call());
        if let Some(Body::EdgeSet(set)) = &stored.body {
            edges.insert((&set.edge.src, &set.edge.dst, &set.edge.kind), &set.edge);
        }
        if let Some(update) = stored.resolves() {
            // This may come earlier in the fold than a rival, whose amounts are then taken back.
            for rival in arrivals.history(Mention::resolution(update))? {
                beliefs.extend(rival.beliefs().into_iter().map(str::to_owned));
            }
        }
    }
    let mut changes = IndexChanges::default();
    for id in &beliefs {
        refold_belief(arrivals, id, &mut changes)?;
    }
    changes.write(arrivals.connection)?;
    for edge in edges.values() {
        refold_edge(arrivals, edge)?;
    }
    calls
        .into_iter()
        .try_for_each(|id| refold_call(arrivals, id))
}

/// Changes to the full-text index. It takes them far faster in the order of their row ids.
#[derive(Default)]
struct IndexChanges {
    gone: BTreeSet<i64>,
    new: BTreeMap<i64, String>,
}

impl IndexChanges {
    fn write(self, connection: &Connection) -> Result<()> {
        for position in self.gone {
            let sql = "DELETE FROM belief_words WHERE rowid = ?";
            connection.execute_cached(sql, [position])?;
        }
        for row in self.new {
            let sql = "INSERT INTO belief_words (rowid, content) VALUES (?, ?)";
            connection.execute_cached(sql, row)?;
        }
        Ok(())
    }
}

fn refold_belief(arrivals: &Arrivals, id: &str, changes: &mut IndexChanges) -> Result<()> {
    let events = effective_events(id, |mention| arrivals.history(mention))?;
    let stating = events.iter().filter(|stored| {
        matches!(
            stored.body,
            Some(Body::BeliefAdded(_) | Body::BeliefImported(_))
        )
    });
    let first_arrival = stating.map(|stored| stored.position.cast_signed()).min();
    let (Some(belief), Some(position)) = (Belief::fold(id, &events), first_arrival) else {
        return Ok(());
    };
    let connection = arrivals.connection;
    let sql = "SELECT content FROM belief_rows WHERE position = ? AND NOT retired";
    let indexed: Option<String> = connection.value(sql, [position])?;
    let searchable = Some(&belief.content).filter(|_| !belief.retired);
    if indexed.as_ref() != searchable {
        changes.gone.extend(indexed.map(|_| position));
        changes
            .new
            .extend(searchable.map(|content| (position, content.clone())));
    }
    let imported = belief.imported.as_deref();
    let store = imported
        .filter(|imported| !imported.retired)
        .and_then(|imported| imported.store);
    connection
        .prepare_cached("REPLACE INTO belief_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
        .execute(params![
            position,
            id,
            belief.alpha,
            belief.beta,
            belief.locked,
            belief.locked_until.map(|until| until.timestamp_micros()),
            belief.retired,
            imported.map(import_digest),
            store.map(|store| store.leading_u64().cast_signed()),
            belief.content,
            belief.source.map(|finding| finding.to_string()),
            (!belief.paths.is_empty()).then(|| serde_json::json!(belief.paths).to_string()),
        ])?;
    Ok(())
}

fn refold_edge(arrivals: &Arrivals, edge: &Edge) -> Result<()> {
    let events = arrivals.history(Mention::edge(edge))?;
    let state = EdgeState::fold(edge, events.iter().map(|stored| &**stored));
    let imported = state.imported.filter(|set| !set.removed);
    arrivals
        .connection
        .prepare_cached("REPLACE INTO edge_rows VALUES (?, ?, ?, ?, ?, ?)")?
        .execute(params![
            edge.src,
            edge.dst,
            edge.kind,
            state.weight,
            imported.map(|set| set.edge.weight.0),
            imported
                .and_then(|set| set.store)
                .map(|store| store.leading_u64().cast_signed()),
        ])?;
    Ok(())
}

fn refold_call(arrivals: &Arrivals, id: Uuid) -> Result<()> {
    let connection = arrivals.connection;
    let mut events = arrivals.history(Mention::id(id))?;
    events.retain(|stored| stored.call() == Some(id));
    let made = events
        .iter()
        .filter(|stored| matches!(stored.body, Some(Body::ReasonCalled(_))));
    let first_arrival = made.map(|stored| stored.position.cast_signed()).min();
    let (Some(call), Some(position)) = (Call::fold(id, &events), first_arrival) else {
        return Ok(());
    };
    let last_arrival = events.iter().map(|stored| stored.position).max();
    let last_at = events.iter().map(|stored| stored.event.at).max();
    connection
        .prepare_cached("REPLACE INTO call_rows VALUES (?, ?, ?, ?, ?, ?)")?
        .execute(params![
            position,
            id.to_string(),
            call.at.timestamp_micros(),
            last_arrival.map(u64::cast_signed),
            last_at.map(|at| at.timestamp_micros()),
            pack(&CallTally::of(&call))?,
        ])?;
    connection.execute_cached("DELETE FROM update_rows WHERE position = ?", [position])?;
    let mut insert =
        connection.prepare_cached("INSERT INTO update_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
    for (number, update) in (1..).zip(&call.updates) {
        insert.execute(params![
            position,
            number,
            call.order.0.cast_signed(),
            call.order.1.as_bytes(),
            update.id.to_string(),
            update.belief_id,
            update.direction.as_str(),
            update.state.as_str(),
        ])?;
    }
    Ok(())
}
