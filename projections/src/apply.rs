//! Folds newly arrived events into the tables.

use std::borrow::Cow;
use std::collections::BTreeSet;

use docket_events::{Body, Change};
use rusqlite::{Connection, params};

use crate::mention::{leading_bits, mentions, recorded_change};
use crate::{CommitLink, Mention, Result, Stored, ViewError, review_rows, snapshot, views};

/// The events being folded in, with the way to the earlier ones.
pub(crate) struct Arrivals<'a> {
    pub connection: &'a Connection,
    pub events: &'a [Stored],
    /// What each of `events` mentions, with its index, sorted.
    mentions: Vec<(Mention, usize)>,
}

impl<'a> Arrivals<'a> {
    fn new(connection: &'a Connection, events: &'a [Stored]) -> Self {
        let mut all = Vec::with_capacity(events.len() * 4);
        for (index, stored) in events.iter().enumerate() {
            all.extend(mentions(stored).into_iter().map(|mention| (mention, index)));
        }
        all.sort_unstable();
        Self {
            connection,
            events,
            mentions: all,
        }
    }

    /// Every event that makes a mention, earlier or new, in fold order.
    pub fn history(&self, mention: Mention) -> Result<Vec<Cow<'a, Stored>>> {
        let earlier = snapshot::mentioning(self.connection, mention, self.last_earlier())?;
        let from = self.mentions.partition_point(|(held, _)| *held < mention);
        let new = self
            .mentions
            .iter()
            .skip(from)
            .take_while(|(held, _)| *held == mention);
        let new = new
            .filter_map(|(_, index)| self.events.get(*index))
            .map(Cow::Borrowed);
        let mut history: Vec<_> = earlier.into_iter().map(Cow::Owned).chain(new).collect();
        history.sort_by_key(|stored| stored.order());
        Ok(history)
    }

    /// The position of the last event that was folded in before these.
    pub fn last_earlier(&self) -> u64 {
        self.events
            .first()
            .map_or(0, |first| first.position.saturating_sub(1))
    }
}

pub(crate) fn apply(connection: &Connection, events: &[Stored]) -> Result<()> {
    let mut head = views::head(connection)?;
    for stored in events {
        head = head.after(&stored.event.hash);
        if head.events != stored.position {
            return Err(ViewError::Garbled);
        }
        insert_event(connection, stored)?;
    }
    let arrivals = Arrivals::new(connection, events);
    index(&arrivals)?;

    let mut refolded = BTreeSet::new();
    for review in events.iter().flat_map(Stored::reviews) {
        if refolded.insert(review) {
            review_rows::refold(&arrivals, review)?;
        }
    }
    crate::reason::refold(&arrivals)?;
    let mut update = connection.prepare_cached("UPDATE head SET events = ?, hash = ?")?;
    update.execute(params![head.events.cast_signed(), head.hash.to_string()])?;
    Ok(())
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
    if let Some((commit, change)) = recorded_change(stored) {
        let mut insert =
            connection.prepare_cached("INSERT INTO commit_rows VALUES (?, ?, ?, ?, ?)")?;
        let line_sum = leading_bits(&change.line_sum).cast_signed();
        let path_bits = CommitLink::path_bits(change).cast_signed();
        insert.execute(params![
            position,
            commit,
            change.parent(),
            line_sum,
            path_bits
        ])?;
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
        let changed = change_of(stored).into_iter().flat_map(Change::paths);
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

fn change_of(stored: &Stored) -> Option<&Change> {
    match stored.body.as_ref()? {
        Body::ReviewStarted(started) => Some(&started.change),
        Body::CommitLanded(landed) => Some(&landed.change),
        _ => None,
    }
}
