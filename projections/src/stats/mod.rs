//! Disposition statistics. `docs/statistics.md` defines each figure.

mod figures;
mod grouping;
mod tally;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{ControlFlow, RangeInclusive};

use chrono::{DateTime, Utc};
use docket_events::{Body, Status};
use serde::Serialize;

pub use figures::{Figures, Rate};
pub use grouping::{Dimension, Group};
pub(crate) use tally::Tally;

use crate::statements::{u64_in, unpack};
use crate::{Filter, Horizon, Mention, Result, Snapshot, collected};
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
        if self.horizon == Horizon::Now {
            self.add_cached(request, &mut grouping)?;
        } else {
            let filter = Filter {
                since: request.since,
                until: request.until,
                ..Filter::default()
            };
            self.reviews(&filter, |review| {
                let tally = Tally::of(&review).filter(|_| request.admits(review.record.position));
                tally.inspect(|tally| grouping.add(tally, review.record.position));
                ControlFlow::Continue(())
            })?;
        }
        self.add_escapes(request, &mut grouping)?;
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

    fn add_cached(&self, request: &Request, grouping: &mut Grouping) -> Result<()> {
        let mut select = self
            .connection
            .prepare("SELECT tally, position FROM tally_rows")?;
        let (mut rows, period_us) = (select.query([])?, request.period_us());
        while let Some(row) = rows.next()? {
            let tally: Tally = unpack(row, 0)?;
            let position = u64_in(row, 1)?;
            if request.admits(position) && period_us.contains(&tally.at_us) {
                grouping.add(&tally, position);
            }
        }
        Ok(())
    }

    /// An escape counts with the reviews that it got past or, if there were none, by its own time.
    fn add_escapes(&self, request: &Request, grouping: &mut Grouping) -> Result<()> {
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
                    grouping.add_escape(escape, linked, (&tally, position));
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
