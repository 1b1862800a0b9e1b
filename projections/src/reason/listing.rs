//! Beliefs, calls and updates, now or as they stood.

use std::ops::ControlFlow;

use chrono::{DateTime, Utc};
use docket_events::{Body, Direction, UpdateState};
use rusqlite::{Row, params};
use uuid::Uuid;

use super::belief::effective_events;
use super::graph::{BELIEF_COLUMNS, belief_in};
use super::{Belief, BeliefHistory, Call, Link, Update};
use crate::listing::{Conditions, Page};
use crate::statements::{Statements, id_in};
use crate::{Horizon, Mention, Result, Snapshot, Stored};

/// Which suggested updates to list. An empty list allows any value.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct UpdateFilter {
    /// The belief's id, or the start of it.
    pub belief: Option<String>,
    /// The call's id, or the start of it.
    pub call: Option<String>,
    /// The direction.
    pub directions: Vec<Direction>,
    /// The state.
    pub states: Vec<UpdateState>,
    /// The earliest time of the call.
    pub since: Option<DateTime<Utc>>,
    /// The latest time of the call.
    pub until: Option<DateTime<Utc>>,
    /// Keep only this many of the latest.
    pub limit: Option<usize>,
    /// List the latest first.
    pub newest_first: bool,
}

impl Snapshot<'_> {
    /// A belief, retired or not. Its lock is as recorded: see [`Belief::at`].
    pub fn belief(&self, id: &str) -> Result<Option<Belief>> {
        Ok(Belief::fold(id, &self.effective_belief_events(id)?))
    }

    pub fn belief_history(&self, id: &str) -> Result<Option<BeliefHistory>> {
        let events = self.effective_belief_events(id)?;
        let Some(belief) = Belief::fold(id, &events) else {
            return Ok(None);
        };
        let mut edges = Vec::new();
        for edge in self.edges("src = ?1 OR dst = ?1 ORDER BY 1, 2, 3", [id])? {
            edges.extend(Link::fold(&edge, &self.mentioning(Mention::edge(&edge))?));
        }
        Ok(Some(BeliefHistory {
            belief,
            edges,
            history: Belief::changes(id, &events),
        }))
    }

    /// Every event about a belief or its edges, in fold order.
    pub fn belief_events(&self, id: &str) -> Result<Vec<Stored>> {
        let mut events = self.mentioning(Mention::belief(id))?;
        events.retain(|stored| stored.beliefs().contains(&id));
        for edge in self.edges("src = ?1 OR dst = ?1", [id])? {
            events.extend(self.mentioning(Mention::edge(&edge))?);
        }
        events.sort_by_key(Stored::order);
        Ok(events)
    }

    /// Every belief, retired ones too, by id.
    pub fn beliefs(&self, mut each: impl FnMut(Belief) -> ControlFlow<()>) -> Result<()> {
        let sql =
            format!("SELECT {BELIEF_COLUMNS} FROM belief_rows WHERE +position <= ? ORDER BY id");
        let mut select = self.connection.prepare(&sql)?;
        for current in select.query_map([self.horizon.last_position()], belief_in)? {
            let belief = match self.horizon {
                Horizon::Now => Some(current?),
                _ => self.belief(&current?.id)?,
            };
            if belief.is_some_and(|belief| each(belief).is_break()) {
                break;
            }
        }
        Ok(())
    }

    /// Up to `limit` ids that begin with `prefix`, of beliefs or of what updates name, sorted.
    pub fn belief_ids_beginning(&self, prefix: &str, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT id FROM belief_rows WHERE id BETWEEN ?1 AND ?1 || char(1114111) AND +position <= ?2
                   UNION SELECT belief FROM update_rows WHERE belief BETWEEN ?1 AND ?1 || char(1114111) AND +position <= ?2
                   ORDER BY 1 LIMIT ?3";
        let last = self.horizon.last_position();
        self.connection.column(sql, params![prefix, last, limit])
    }

    /// Up to `limit` updates whose id begins with `prefix`, hyphens or not.
    pub fn updates_beginning(&self, prefix: &str, limit: u32) -> Result<Vec<Update>> {
        let digits = prefix.to_ascii_lowercase().replace('-', "");
        let bound = |padded: String| padded.parse::<Uuid>().ok().filter(|_| !digits.is_empty());
        let (Some(low), Some(high)) = (
            bound(format!("{digits:0<32}")),
            bound(format!("{digits:f<32}")),
        ) else {
            return Ok(Vec::new());
        };
        let sql = "SELECT c.id, u.id FROM update_rows AS u JOIN call_rows AS c USING (position)
                   WHERE u.id BETWEEN ? AND ? AND +u.position <= ? ORDER BY u.id LIMIT ?";
        let mut select = self.connection.prepare_cached(sql)?;
        let last = self.horizon.last_position();
        let mut rows = select.query(params![low.to_string(), high.to_string(), last, limit])?;
        let mut updates = Vec::new();
        while let Some(row) = rows.next()? {
            let (call, id) = (self.call(id_in(row, 0)?)?, id_in(row, 1)?);
            updates.extend(call.and_then(|call| call.update(id).cloned()));
        }
        Ok(updates)
    }

    pub fn call(&self, id: Uuid) -> Result<Option<Call>> {
        Ok(Call::fold(id, &self.call_events(id)?))
    }

    /// A call, its workers' answers and its updates' resolutions, in fold order.
    pub fn call_events(&self, id: Uuid) -> Result<Vec<Stored>> {
        let mut events = self.mentioning(Mention::id(id))?;
        events.retain(|stored| stored.call() == Some(id));
        Ok(events)
    }

    /// The calls made while `head` was checked out, in any worktree, oldest first.
    pub fn calls_on(&self, head: Option<&str>) -> Result<Vec<Call>> {
        let mut calls = Vec::new();
        for stored in self.mentioning(Mention::called_on(head))? {
            if matches!(&stored.body, Some(Body::ReasonCalled(called)) if called.head.as_deref() == head)
            {
                calls.extend(self.call(stored.event.id)?);
            }
        }
        Ok(calls)
    }

    /// The updates that match a filter whose ids are whole, oldest first unless it says otherwise.
    pub fn updates(
        &self,
        filter: &UpdateFilter,
        each: impl FnMut(Update) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut conditions = Conditions::default();
        conditions.within("c", self.horizon);
        conditions.between("c.at", filter.since, filter.until);
        conditions.add("u.belief = ?", filter.belief.clone());
        conditions.add(
            "u.position = (SELECT position FROM call_rows WHERE id = ?)",
            filter.call.clone(),
        );
        conditions.one_of("u.direction", &filter.directions);
        if self.horizon == Horizon::Now {
            conditions.one_of("u.state", &filter.states);
        }
        let page = Page {
            select: "SELECT c.id, u.id FROM update_rows AS u CROSS JOIN call_rows AS c USING (position)",
            conditions,
            order: &["u.clock", "u.origin", "u.number"],
            limit: filter.limit,
            newest_first: filter.newest_first,
        };
        // The rows of one call come together, so it is folded once for all of them.
        let latest = std::cell::Cell::new(None::<Call>);
        let load = |row: &Row| {
            let (call_id, id) = (id_in(row, 0)?, id_in(row, 1)?);
            let call = match latest.take() {
                Some(call) if call.id == call_id => Some(call),
                _ => self.call(call_id)?,
            };
            let update = call.as_ref().and_then(|call| call.update(id)).cloned();
            latest.set(call);
            Ok(update
                .filter(|update| filter.states.is_empty() || filter.states.contains(&update.state)))
        };
        self.page(page, load, each)
    }

    pub(crate) fn effective_belief_events(&self, id: &str) -> Result<Vec<Stored>> {
        effective_events(id, |mention| self.mentioning(mention))
    }
}
