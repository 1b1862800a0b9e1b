use std::borrow::Cow;

use rusqlite::Connection;

use crate::mention::mentions;
use crate::{Mention, Result, Stored, snapshot};

/// The events being folded in, with the way to the earlier ones.
pub(crate) struct Arrivals<'a> {
    pub connection: &'a Connection,
    pub events: &'a [Stored],
    /// What each of `events` mentions, with its index, sorted.
    pub mentions: Vec<(Mention, usize)>,
}

impl<'a> Arrivals<'a> {
    pub fn new(connection: &'a Connection, events: &'a [Stored]) -> Self {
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
        let last = self.last_earlier().cast_signed();
        let earlier = snapshot::mentioning(self.connection, mention, last)?;
        let new = self.mentioning(mention).map(Cow::Borrowed);
        let mut history: Vec<_> = earlier.into_iter().map(Cow::Owned).chain(new).collect();
        history.sort_by_key(|stored| stored.order());
        Ok(history)
    }

    /// The new events that make a mention.
    pub fn mentioning(&self, mention: Mention) -> impl Iterator<Item = &'a Stored> {
        let from = self.mentions.partition_point(|(held, _)| *held < mention);
        (self.mentions.iter().skip(from))
            .take_while(move |(held, _)| *held == mention)
            .filter_map(|(_, index)| self.events.get(*index))
    }

    /// The position of the last event that was folded in before these.
    pub fn last_earlier(&self) -> u64 {
        self.events
            .first()
            .map_or(0, |first| first.position.saturating_sub(1))
    }
}
