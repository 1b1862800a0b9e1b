//! The statistics of reason calls.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use docket_events::{Direction, ImpasseKind, ReasonVerdict, UpdateState};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Call;
use crate::statements::{id_in, unpack};
use crate::{Result, Snapshot};

/// How many calls there were, and what they found. Zeros are included.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReasonCounts {
    /// The calls.
    pub calls: u64,
    /// The calls by verdict.
    pub verdicts: BTreeMap<ReasonVerdict, u64>,
    /// Their impasses by kind.
    pub impasses: BTreeMap<ImpasseKind, u64>,
    /// Their suggested updates by direction, then by state.
    pub updates: BTreeMap<Direction, BTreeMap<UpdateState, u64>>,
}

impl Default for ReasonCounts {
    fn default() -> Self {
        fn each<K: Copy + Ord, V: Clone>(keys: &[K], value: V) -> BTreeMap<K, V> {
            keys.iter().map(|key| (*key, value.clone())).collect()
        }
        Self {
            calls: 0,
            verdicts: each(ReasonVerdict::ALL, 0),
            impasses: each(ImpasseKind::ALL, 0),
            updates: each(Direction::ALL, each(UpdateState::ALL, 0)),
        }
    }
}

/// What one call adds to the counts.
#[derive(Serialize, Deserialize)]
pub(super) struct CallTally {
    verdict: ReasonVerdict,
    impasses: Vec<(ImpasseKind, u64)>,
    updates: Vec<((Direction, UpdateState), u64)>,
}

impl CallTally {
    pub fn of(call: &Call) -> Self {
        fn count<K: Ord>(keys: impl Iterator<Item = K>) -> Vec<(K, u64)> {
            let mut counts = BTreeMap::new();
            keys.for_each(|key| *counts.entry(key).or_default() += 1);
            counts.into_iter().collect()
        }
        Self {
            verdict: call.payload.verdict,
            impasses: count(call.payload.impasses.iter().map(|impasse| impasse.kind)),
            updates: count(
                call.updates
                    .iter()
                    .map(|update| (update.direction, update.state)),
            ),
        }
    }

    fn add_to(self, counts: &mut ReasonCounts) {
        counts.calls += 1;
        *counts.verdicts.entry(self.verdict).or_default() += 1;
        for (kind, count) in self.impasses {
            *counts.impasses.entry(kind).or_default() += count;
        }
        for ((direction, state), count) in self.updates {
            *counts
                .updates
                .entry(direction)
                .or_default()
                .entry(state)
                .or_default() += count;
        }
    }
}

impl Snapshot<'_> {
    /// The id and the verdict of every call, latest first.
    pub fn call_verdicts(&self) -> Result<Vec<(Uuid, ReasonVerdict)>> {
        let sql =
            "SELECT id, tally FROM call_rows WHERE position <= ? AND at <= ? ORDER BY at DESC";
        let (mut select, mut calls) = (self.connection.prepare(sql)?, Vec::new());
        let mut rows = select.query([self.horizon.last_position(), self.horizon.last_time_us()])?;
        while let Some(row) = rows.next()? {
            calls.push((id_in(row, 0)?, unpack::<CallTally>(row, 1)?.verdict));
        }
        Ok(calls)
    }

    /// Counts the calls made in a period.
    pub(crate) fn reason_counts(&self, period_us: RangeInclusive<i64>) -> Result<ReasonCounts> {
        // Only a call that changed after the horizon has to be folded again.
        let sql = "SELECT at, last_position <= ?1 AND last_at <= ?2, tally, id FROM call_rows
                   WHERE position <= ?1 AND at <= ?2";
        let mut select = self.connection.prepare(sql)?;
        let horizon = self.horizon;
        let mut rows = select.query([horizon.last_position(), horizon.last_time_us()])?;
        let mut counts = ReasonCounts::default();
        while let Some(row) = rows.next()? {
            if !period_us.contains(&row.get(0)?) {
                continue;
            }
            if row.get(1)? {
                unpack::<CallTally>(row, 2)?.add_to(&mut counts);
            } else if let Some(call) = self.call(id_in(row, 3)?)? {
                CallTally::of(&call).add_to(&mut counts);
            }
        }
        Ok(counts)
    }
}
