//! Disposition statistics. `docs/statistics.md` defines each figure.

mod dimension;
mod figures;
mod grouping;
mod members;
mod tally;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use docket_events::{Body, Status};
use rusqlite::params;
use serde::Serialize;
use uuid::Uuid;

pub use dimension::Dimension;
pub use figures::{Figures, Rate};
pub use grouping::Group;
pub use members::{Counted, Member, NONE, Tags};
pub(crate) use tally::Tally;

use crate::statements::{Statements, u64_in, unpack};
use crate::{Escape, Filter, Finding, Horizon, Mention, Result, Snapshot, collected};
use grouping::Grouping;

/// What to count, and how to group it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub by: Vec<Dimension>,
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
    /// Count only the reviews that start at these positions.
    pub only: Option<HashSet<u64>>,
}

impl Request {
    fn counts(&self, tally: &Tally, position: u64) -> bool {
        let is_named = self
            .only
            .as_ref()
            .is_none_or(|only| only.contains(&position));
        is_named && self.period_us().contains(&tally.at_us)
    }

    /// The positions that it may admit.
    fn positions(&self) -> RangeInclusive<u64> {
        let Some(only) = &self.only else {
            return 0..=i64::MAX.cast_unsigned();
        };
        only.iter().copied().min().unwrap_or(1)..=only.iter().copied().max().unwrap_or(0)
    }

    fn period_us(&self) -> RangeInclusive<i64> {
        let micros = |time: DateTime<Utc>| time.timestamp_micros();
        self.since.map_or(i64::MIN, micros)..=self.until.map_or(i64::MAX, micros)
    }
}

/// The figures for all the reviews counted, and for each group of them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stats {
    #[serde(flatten)]
    pub total: Figures,
    pub by: Vec<Dimension>,
    pub groups: Vec<Group>,
    /// Responses known from commit messages only, by what they claim. They are in no other figure.
    pub message_only: BTreeMap<Status, u64>,
    /// The reason calls of the period. They are in no other figure.
    pub reason: crate::ReasonCounts,
}

impl Snapshot<'_> {
    pub fn stats(&self, request: &Request) -> Result<Stats> {
        let mut grouping = Grouping::new(&request.by);
        self.each_tally(request, |tally, position| grouping.add(tally, position))?;
        self.each_escape(request, |escape, linked, review| {
            grouping.add_escape(escape, linked, review);
        })?;
        let mut wordings = HashMap::new();
        let mut stats = grouping.finish(|position, id| {
            if let Entry::Vacant(unread) = wordings.entry(position)
                && let Some(Body::ReviewStarted(started)) = self.event_at(position)?.body
            {
                unread.insert(started.text.questions);
            }
            Ok(wordings
                .get(&position)
                .and_then(|asked| asked.get(&id))
                .cloned())
        })?;
        stats.message_only = self.count_message_only(request.period_us())?;
        stats.reason = self.reason_counts(request.period_us())?;
        Ok(stats)
    }

    /// The time from the first review that may be counted to the last.
    pub fn span_us(&self, request: &Request) -> Result<i64> {
        let sql = "SELECT ifnull(max(at) - min(at), 0) FROM tally_rows
                   WHERE position BETWEEN ?3 AND min(?1, ?4) AND at <= ?2";
        let span = self
            .connection
            .value(sql, self.bounds(request.positions()))?;
        Ok(span.unwrap_or(0))
    }

    /// Gives the tally of each review that is counted, and the position of its start.
    fn each_tally(&self, request: &Request, mut each: impl FnMut(&Tally, u64)) -> Result<()> {
        self.tallies(request.positions(), |tally, position| {
            if request.counts(tally, position) {
                each(tally, position);
            }
        })
    }

    fn tallies(
        &self,
        positions: RangeInclusive<u64>,
        mut each: impl FnMut(&Tally, u64),
    ) -> Result<()> {
        let sql = "SELECT tally, position, last_position <= ?1 AND last_at <= ?2 FROM tally_rows
                   WHERE position BETWEEN ?3 AND min(?1, ?4) AND at <= ?2";
        let mut select = self.connection.prepare_cached(sql)?;
        let mut rows = select.query(self.bounds(positions))?;
        while let Some(row) = rows.next()? {
            let position = u64_in(row, 1)?;
            // Only a review that changed after the horizon has to be folded again.
            if self.horizon == Horizon::Now || row.get(2)? {
                each(&unpack(row, 0)?, position);
            } else if let Some(review) = self.review(self.event_at(position)?.event.id)? {
                Tally::of(&review).inspect(|tally| each(tally, position));
            }
        }
        Ok(())
    }

    fn bounds(&self, positions: RangeInclusive<u64>) -> [i64; 4] {
        let (first, last) = (
            positions.start().cast_signed(),
            positions.end().cast_signed(),
        );
        [
            self.horizon.last_position(),
            self.horizon.last_time_us(),
            first,
            last,
        ]
    }

    /// An escape counts with the reviews that it got past or, if there were none, by its own time.
    /// It is given with its finding, once for each.
    fn each_escape(
        &self,
        request: &Request,
        mut each: impl FnMut(&Escape, Option<&Finding>, (&Tally, u64)),
    ) -> Result<()> {
        for escape in &collected(|each| self.escapes(&Filter::default(), each))? {
            let raised = escape
                .finding
                .map(|id| self.position_in("finding_rows", id))
                .transpose()?;
            let linked = raised
                .flatten()
                .map(|at| self.finding_at(at))
                .transpose()?
                .flatten();
            let mut give = |tally: &Tally, position| {
                if request.counts(tally, position) {
                    each(escape, linked.as_ref(), (tally, position));
                }
            };
            let mut is_reviewed = false;
            for id in &escape.reviews {
                if let Some(start) = self.position_in("review_rows", *id)? {
                    is_reviewed = true;
                    self.tallies(start..=start, &mut give)?;
                }
            }
            if !is_reviewed {
                give(&Tally::of_unreviewed(escape), 0);
            }
        }
        Ok(())
    }

    /// Where a review or a finding begins, if that is within the horizon.
    fn position_in(&self, table: &str, id: Uuid) -> Result<Option<u64>> {
        let sql = format!(
            "SELECT position FROM mentions CROSS JOIN {table} USING (position)
             WHERE topic = ? AND key = ? AND id = ? AND +position <= ? AND at <= ?"
        );
        let (mention, horizon) = (Mention::id(id), self.horizon);
        let values = params![
            mention.topic as i64,
            mention.key,
            id.to_string(),
            horizon.last_position(),
            horizon.last_time_us()
        ];
        Ok(self.connection.value(&sql, values)?.map(i64::cast_unsigned))
    }

    fn count_message_only(&self, period_us: RangeInclusive<i64>) -> Result<BTreeMap<Status, u64>> {
        // Two clones may each import a commit; it counts once.
        let mut by_commit = BTreeMap::new();
        for stored in self.mentioning(Mention::message_only())? {
            if let Some(Body::ResponsesImported(imported)) = stored.body
                && period_us.contains(&stored.event.at.timestamp_micros())
            {
                by_commit.insert(imported.commit, imported.responses);
            }
        }
        let mut counts = BTreeMap::from(
            [Status::Disputed, Status::Accepted, Status::Fixed].map(|status| (status, 0)),
        );
        for response in by_commit.into_values().flatten() {
            *counts
                .entry(response.disposition.map_or(Status::Fixed, Status::from))
                .or_default() += 1;
        }
        Ok(counts)
    }
}
