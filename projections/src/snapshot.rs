//! Which events a query sees: those within its horizon and, if it asks, only the signed ones.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use chrono::{DateTime, Utc};
use docket_events::log::Head;
use rusqlite::{Connection, Params, Transaction, params};
use uuid::Uuid;

use crate::statements::{Statements, u64_in};
use crate::{Mention, Result, Review, Stored, ViewError};

/// How much of the log a query sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Horizon {
    /// All of it.
    #[default]
    Now,
    /// What had arrived in this store by a position.
    Position(u64),
    /// The events whose `at` is no later than this.
    Time(DateTime<Utc>),
}

impl Horizon {
    pub(crate) fn last_position(self) -> i64 {
        match self {
            Self::Position(position) => position.cast_signed(),
            _ => i64::MAX,
        }
    }

    pub(crate) fn last_time_us(self) -> i64 {
        match self {
            Self::Time(time) => time.timestamp_micros(),
            _ => i64::MAX,
        }
    }
}

/// Knows how far each actor has signed each chain.
pub trait Trust {
    /// The last `seq` of `origin` that a good signature by `actor` covers; 0 if none does.
    fn signed_through(&self, snapshot: &Snapshot, origin: Uuid, actor: &str) -> Result<u64>;
}

/// What becomes of events that are not signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsigned {
    Ignored,
    /// Their findings and upholding rulings count, in the reviews of a diff.
    FindingsCount,
}

/// In force while a snapshot reads signed events only.
struct SignatureFilter {
    trust: Rc<dyn Trust>,
    unsigned: Unsigned,
}

impl fmt::Debug for SignatureFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.unsigned.fmt(f)
    }
}

/// One consistent reading of the views.
#[derive(Debug)]
pub struct Snapshot<'a> {
    pub(crate) connection: &'a Connection,
    /// None inside a transaction that folds share.
    _transaction: Option<Transaction<'a>>,
    pub(crate) horizon: Horizon,
    signature_filter: RefCell<Option<SignatureFilter>>,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn begin(connection: &'a Connection, horizon: Horizon) -> Result<Self> {
        Ok(Self {
            connection,
            _transaction: (connection.is_autocommit())
                .then(|| connection.unchecked_transaction())
                .transpose()?,
            horizon,
            signature_filter: RefCell::default(),
        })
    }

    pub fn horizon(&self) -> Horizon {
        self.horizon
    }

    /// How much of the log the views hold, whatever the horizon.
    pub fn head(&self) -> Result<Head> {
        head(self.connection)
    }

    /// The events that make a mention, in fold order.
    pub fn mentioning(&self, mention: Mention) -> Result<Vec<Stored>> {
        self.keep_trusted(self.mentioning_signed_or_not(mention)?)
    }

    /// The same, signed or not.
    pub(crate) fn mentioning_signed_or_not(&self, mention: Mention) -> Result<Vec<Stored>> {
        let mut events = mentioning(self.connection, mention, self.horizon.last_position())?;
        events.retain(|stored| self.is_within_horizon(stored));
        events.sort_by_key(Stored::order);
        Ok(events)
    }

    /// The event at a position, whatever the horizon.
    pub fn event_at(&self, position: u64) -> Result<Stored> {
        event_at(self.connection, position.cast_signed())
    }

    /// The origin, length and last hash of every chain.
    pub fn chain_tips(&self) -> Result<Vec<Stored>> {
        let sql = "SELECT position, line FROM line_rows WHERE position IN
                   (SELECT max(position) FROM event_rows GROUP BY origin)";
        let mut tips = select_events(self.connection, sql, [])?;
        tips.sort_by_key(|stored| stored.event.origin);
        Ok(tips)
    }

    pub(crate) fn is_within_horizon(&self, stored: &Stored) -> bool {
        stored.position <= self.horizon.last_position().cast_unsigned()
            && stored.event.at.timestamp_micros() <= self.horizon.last_time_us()
    }

    /// Runs `work`, during which reviews and commits are folded from signed events only.
    pub fn signed_only<T>(
        &self,
        trust: Rc<dyn Trust>,
        unsigned: Unsigned,
        work: impl FnOnce() -> T,
    ) -> T {
        let before = self
            .signature_filter
            .replace(Some(SignatureFilter { trust, unsigned }));
        let done = work();
        self.signature_filter.replace(before);
        done
    }

    pub(crate) fn has_signature_filter(&self) -> bool {
        self.signature_filter.borrow().is_some()
    }

    pub(crate) fn is_trusted_at(&self, position: u64) -> Result<bool> {
        Ok(!self.has_signature_filter() || self.is_trusted(&self.event_at(position)?)?)
    }

    fn keep_trusted(&self, events: Vec<Stored>) -> Result<Vec<Stored>> {
        if !self.has_signature_filter() {
            return Ok(events);
        }
        let mut trusted = Vec::new();
        for stored in events {
            if self.is_trusted(&stored)? {
                trusted.push(stored);
            }
        }
        Ok(trusted)
    }

    pub(crate) fn counts_unsigned_findings(&self) -> bool {
        (self.signature_filter.borrow().as_ref())
            .is_some_and(|filter| filter.unsigned == Unsigned::FindingsCount)
    }

    pub(crate) fn is_trusted(&self, Stored { event, .. }: &Stored) -> Result<bool> {
        let Some(SignatureFilter { trust, .. }) = &*self.signature_filter.borrow() else {
            return Ok(true);
        };
        Ok(event.seq <= trust.signed_through(self, event.origin, &event.actor)?)
    }
}

pub(crate) fn head(connection: &Connection) -> Result<Head> {
    let mut select = connection.prepare_cached("SELECT events, hash FROM head")?;
    let (events, hash): (_, String) =
        select.query_row([], |row| Ok((u64_in(row, 0)?, row.get(1)?)))?;
    let hash = hash.parse().map_err(ViewError::undecodable)?;
    Ok(Head { events, hash })
}

pub(crate) fn mentioning(
    connection: &Connection,
    mention: Mention,
    last: i64,
) -> Result<Vec<Stored>> {
    let sql = "SELECT position, line FROM mentions CROSS JOIN line_rows USING (position)
               WHERE topic = ? AND key = ? AND position <= ?";
    select_events(connection, sql, [mention.topic as i64, mention.key, last])
}

/// Folds a review's events, except those of one type, holding one at a time.
pub(crate) fn fold_review(
    connection: &Connection,
    id: Uuid,
    except: &str,
) -> Result<Option<Review>> {
    let sql = "SELECT position FROM mentions CROSS JOIN event_rows USING (position)
               WHERE topic = ? AND key = ? AND type != ? ORDER BY clock, origin, seq";
    let (mention, mut failure) = (Mention::id(id), None);
    let positions = connection.column(sql, params![mention.topic as i64, mention.key, except])?;
    let read = |at| {
        event_at(connection, at)
            .map_err(|error| failure = Some(error))
            .ok()
    };
    let review = Review::fold(id, positions.into_iter().map_while(read));
    failure.map_or(Ok(review), Err)
}

fn event_at(connection: &Connection, position: i64) -> Result<Stored> {
    let sql = "SELECT position, line FROM line_rows WHERE position = ?";
    let found = select_events(connection, sql, [position])?;
    found.into_iter().next().ok_or(ViewError::Garbled)
}

fn select_events(connection: &Connection, sql: &str, values: impl Params) -> Result<Vec<Stored>> {
    let mut select = connection.prepare_cached(sql)?;
    let mut rows = select.query(values)?;
    let mut events = Vec::new();
    while let Some(row) = rows.next()? {
        events.push(Stored::parse(u64_in(row, 0)?, row.get(1)?)?);
    }
    Ok(events)
}
