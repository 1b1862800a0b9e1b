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
use serde::Serialize;

pub use dimension::Dimension;
pub use figures::{Figures, Rate};
pub use grouping::Group;
pub use members::{Counted, Member, NONE, Tags};
pub(crate) use tally::Tally;

use crate::statements::{u64_in, unpack};
use crate::{Escape, Filter, Finding, Mention, Result, Snapshot, collected};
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
    fn admits(&self, position: u64) -> bool {
        self.only
            .as_ref()
            .is_none_or(|only| only.contains(&position))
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

    /// The time from the first review that is counted to the last.
    pub fn span_us(&self, request: &Request) -> Result<i64> {
        let (mut first, mut last) = (i64::MAX, i64::MIN);
        let sql = "SELECT position, at FROM tally_rows WHERE position <= ? AND at <= ?";
        let mut select = self.connection.prepare(sql)?;
        let mut rows = select.query([self.horizon.last_position(), self.horizon.last_time_us()])?;
        while let Some(row) = rows.next()? {
            if request.admits(u64_in(row, 0)?) {
                let at: i64 = row.get(1)?;
                (first, last) = (first.min(at), last.max(at));
            }
        }
        Ok(last.saturating_sub(first).max(0))
    }

    /// Gives the tally of each review that is counted, and the position of its start.
    fn each_tally(&self, request: &Request, mut each: impl FnMut(&Tally, u64)) -> Result<()> {
        // Only a review that changed after the horizon has to be folded again.
        let sql = "SELECT tally, position, last_position <= ?1 AND last_at <= ?2 FROM tally_rows
                   WHERE position <= ?1 AND at <= ?2";
        let (mut select, period_us) = (self.connection.prepare(sql)?, request.period_us());
        let mut rows = select.query([self.horizon.last_position(), self.horizon.last_time_us()])?;
        while let Some(row) = rows.next()? {
            let (tally, position): (Tally, _) = (unpack(row, 0)?, u64_in(row, 1)?);
            if !request.admits(position) || !period_us.contains(&tally.at_us) {
                continue;
            } else if row.get(2)? {
                each(&tally, position);
            } else if let Some(review) = self.review(self.event_at(position)?.event.id)? {
                Tally::of(&review).inspect(|tally| each(tally, position));
            }
        }
        Ok(())
    }

    /// An escape counts with the reviews that it got past or, if there were none, by its own time.
    /// It is given with its finding, once for each.
    fn each_escape(
        &self,
        request: &Request,
        mut each: impl FnMut(&Escape, Option<&Finding>, (&Tally, u64)),
    ) -> Result<()> {
        for escape in &collected(|each| self.escapes(&Filter::default(), each))? {
            let mut reviews = Vec::new();
            for id in &escape.reviews {
                reviews.extend(self.review(*id)?);
            }
            let linked = reviews.iter().find_map(|it| it.finding(escape.finding?));
            let tallies = reviews
                .iter()
                .filter_map(|it| Some((Tally::of(it)?, it.record.position)));
            let unreviewed = reviews
                .is_empty()
                .then(|| (Tally::of_unreviewed(escape), 0));
            for (tally, position) in tallies.chain(unreviewed) {
                if request.admits(position) && request.period_us().contains(&tally.at_us) {
                    each(escape, linked, (&tally, position));
                }
            }
        }
        Ok(())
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
