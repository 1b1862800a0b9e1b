//! Lists and reads the hub's chains.

use std::collections::{BTreeMap, HashMap};

use docket_events::log::EVENT_BYTES_MAX;
use tokio_postgres::types::Type;
use uuid::Uuid;

use super::failure::HubResult;
use super::session::{Session, Values};
use crate::{Error, Result};

/// How many chains one query may read ahead, and how large each of them may be.
const AHEAD_CHAINS_MAX: usize = 128;
const AHEAD_EVENTS_MAX: u64 = 256;
const AHEAD_BYTES_MAX: i64 = 256 << 10;

pub fn list(session: &Session, project: &str) -> HubResult<BTreeMap<Uuid, String>> {
    // The events are counted too, so that rows deleted from a chain's end show as a rollback.
    let sql = "SELECT origin, (SELECT max(seq) FROM docket.events WHERE origin = o.origin), hash
               FROM docket.origins AS o WHERE project = $1";
    let mut marks = BTreeMap::new();
    for row in session.query(sql, &[(&project, Type::TEXT)])? {
        if let Some(seq) = row.try_get::<_, Option<i64>>(1)? {
            marks.insert(
                row.try_get(0)?,
                format!("{seq} {}", row.try_get::<_, &str>(2)?),
            );
        }
    }
    Ok(marks)
}

/// The length of the chain that a mark stands for.
pub fn length(mark: &str) -> u64 {
    mark.split(' ')
        .next()
        .and_then(|seq| seq.parse().ok())
        .unwrap_or(0)
}

/// Reads chains, and reads ahead while short ones are asked for one after another, as at a first fetch.
#[derive(Default)]
pub struct Reader {
    /// The short chains, in order.
    short: Vec<Uuid>,
    /// The places in `short` of the latest unbroken run of them that were read whole.
    run: std::ops::Range<usize>,
    /// The lines of each chain that was read ahead, unless it proved too large.
    ahead: HashMap<Uuid, Option<Vec<Vec<u8>>>>,
}

impl Reader {
    pub fn of(marks: &BTreeMap<Uuid, String>) -> Self {
        let short = (marks.iter()).filter(|(_, mark)| length(mark) <= AHEAD_EVENTS_MAX);
        Self {
            short: short.map(|(origin, _)| *origin).collect(),
            ..Self::default()
        }
    }

    pub fn read(
        &mut self,
        session: &Session,
        origin: Uuid,
        (after, last): (u64, u64),
        each: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> HubResult<()> {
        if after == 0
            && let Some(lines) = self.short_chain(session, origin)?
        {
            return Ok(lines.iter().try_for_each(|line| each(line))?);
        }
        let sql = "SELECT CASE WHEN length(line) <= $4 THEN line END FROM docket.events
                   WHERE origin = $1 AND seq > $2 AND seq <= $3 ORDER BY seq";
        let values: &Values = &[
            (&origin, Type::UUID),
            (&after.cast_signed(), Type::INT8),
            (&last.cast_signed(), Type::INT8),
            (&(EVENT_BYTES_MAX as i64), Type::INT8),
        ];
        let too_large = || {
            Error::refused(format!(
                "an event is over the limit of {} MiB",
                EVENT_BYTES_MAX >> 20
            ))
        };
        session.each(sql, values, |row| {
            Ok(each(
                row.try_get::<_, Option<&[u8]>>(0)?.ok_or_else(too_large)?,
            )?)
        })
    }

    fn short_chain(&mut self, session: &Session, origin: Uuid) -> HubResult<Option<Vec<Vec<u8>>>> {
        let Ok(place) = self.short.binary_search(&origin) else {
            return Ok(None);
        };
        let start = if place == self.run.end {
            self.run.start
        } else {
            place
        };
        self.run = start..place + 1;
        if !self.ahead.contains_key(&origin) {
            let count = self.run.len().min(AHEAD_CHAINS_MAX);
            let origins: Vec<_> = self.short.iter().skip(place).take(count).collect();
            let sql = "SELECT o, CASE WHEN (SELECT sum(length(line)) FROM docket.events WHERE origin = o) <= $2
                       THEN ARRAY(SELECT line FROM docket.events WHERE origin = o AND seq > 0 ORDER BY seq) END
                       FROM unnest($1) AS o";
            self.ahead.clear();
            for row in session.query(
                sql,
                &[(&origins, Type::UUID_ARRAY), (&AHEAD_BYTES_MAX, Type::INT8)],
            )? {
                self.ahead.insert(row.try_get(0)?, row.try_get(1)?);
            }
        }
        Ok(self.ahead.remove(&origin).flatten())
    }
}
