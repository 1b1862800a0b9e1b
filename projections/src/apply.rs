//! Folds newly arrived events into the tables.

use std::collections::BTreeSet;

use docket_events::Change;
use rusqlite::{Connection, params};

use crate::arrivals::Arrivals;
use crate::mention::leading_bits;
use crate::statements::Statements;
use crate::{CommitLink, Result, Stored, ViewError, review_rows, snapshot};

pub(crate) fn apply(connection: &Connection, events: &[Stored]) -> Result<()> {
    let mut head = snapshot::head(connection)?;
    for stored in events {
        head = head.after(&stored.event.hash);
        if head.events != stored.position {
            let (given, due) = (stored.position, head.events);
            return Err(ViewError::internal(format!(
                "the views got event {given} in place of {due}"
            )));
        }
        insert_event(connection, stored)?;
    }
    let arrivals = Arrivals::new(connection, events);
    index(&arrivals)?;
    crate::search::index(connection, events)?;

    let mut refolded = BTreeSet::new();
    for review in events.iter().flat_map(Stored::reviews) {
        if refolded.insert(review) {
            review_rows::refold(&arrivals, review)?;
        }
    }
    crate::reason::refold(&arrivals)?;
    let values = params![head.events.cast_signed(), head.hash.to_string()];
    connection.execute_cached("UPDATE head SET events = ?, hash = ?", values)
}

fn insert_event(connection: &Connection, stored: &Stored) -> Result<()> {
    let (position, event) = (stored.position.cast_signed(), &stored.event);
    let mut insert = connection.prepare_cached("INSERT INTO line_rows VALUES (?, ?)")?;
    insert.execute(params![position, event.line()])?;
    let mut insert =
        connection.prepare_cached("INSERT INTO event_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
    insert.execute(params![
        position,
        event.clock.cast_signed(),
        event.origin.as_bytes(),
        event.seq.cast_signed(),
        event.at.timestamp_micros(),
        event.kind,
        event.actor,
        event.agent,
    ])?;
    if let Some((commit, change)) = stored.recorded_change() {
        let line_sum = leading_bits(&change.line_sum).cast_signed();
        let paths = CommitLink::path_keys(change).flat_map(u32::to_le_bytes);
        let values = params![
            position,
            commit,
            change.parent(),
            change.parents.get(1),
            line_sum,
            Vec::from_iter(paths)
        ];
        connection.execute_cached("INSERT INTO commit_rows VALUES (?, ?, ?, ?, ?, ?)", values)?;
    }
    Ok(())
}

/// Writes both indexes in key order, which touches each of their pages once.
fn index(arrivals: &Arrivals) -> Result<()> {
    let mut insert = arrivals
        .connection
        .prepare_cached("INSERT INTO mentions VALUES (?, ?, ?)")?;
    let first = arrivals.last_earlier() + 1;
    for (mention, index) in &arrivals.mentions {
        let position = (first + *index as u64).cast_signed();
        insert.execute([mention.topic as i64, mention.key, position])?;
    }
    let mut paths = Vec::new();
    for stored in arrivals.events {
        let changed = stored.change().into_iter().flat_map(Change::paths);
        let (at, position) = (
            stored.event.at.timestamp_micros(),
            stored.position.cast_signed(),
        );
        paths.extend(changed.map(|path| (path, at, position)));
    }
    paths.sort_unstable();
    let mut insert = arrivals
        .connection
        .prepare_cached("INSERT OR IGNORE INTO path_rows VALUES (?, ?, ?)")?;
    for row in paths {
        insert.execute(row)?;
    }
    Ok(())
}
