//! The queries of sync, signatures and redaction. None of them leaves out unsigned events.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use docket_events::{Body, Digest, Event};
use serde::Serialize;
use uuid::Uuid;

use crate::statements::{Statements, u64_in};
use crate::{Mention, Result, Snapshot, Stored, ViewError};

/// A secret was erased from some of the events of a story.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Redaction {
    /// The id of the event that vouches for their new text.
    pub id: Uuid,
    /// When it was erased.
    #[serde(serialize_with = "crate::stored::timestamp")]
    pub at: DateTime<Utc>,
    /// Who erased it.
    pub by: String,
    /// Why.
    pub reason: String,
}

impl Snapshot<'_> {
    /// Up to `limit` of the signatures that name a chain, latest arrival first.
    pub fn signatures(&self, origin: Uuid, limit: u32) -> Result<Vec<Event>> {
        let sql = "SELECT position FROM mentions WHERE topic = ? AND key = ?
                   ORDER BY position DESC LIMIT ?";
        let mention = Mention::signed(origin);
        let values = [mention.topic as i64, mention.key, limit.into()];
        let positions = self.connection.column::<i64>(sql, values)?.into_iter();
        let event = |position: i64| Ok(self.event_at(position.cast_unsigned())?.event);
        positions.map(event).collect()
    }

    /// Every redaction, whatever the horizon, in fold order.
    pub fn redactions(&self) -> Result<Vec<Stored>> {
        let mut all = crate::snapshot::mentioning(self.connection, Mention::redaction(), i64::MAX)?;
        all.sort_by_key(Stored::order);
        Ok(all)
    }

    /// The redactions that vouch for the present text of an event that makes one of these mentions.
    pub fn redactions_of(&self, mentions: impl Iterator<Item = Mention>) -> Result<Vec<Redaction>> {
        let all = self.redactions()?;
        let mut erased = Vec::new();
        for mention in mentions.take_while(|_| !all.is_empty()) {
            let events = self.mentioning(mention)?.into_iter();
            erased.extend(events.filter_map(|it| it.event.is_erased().then_some(it.event.hash)));
        }
        let mark = |Stored { event, body, .. }: Stored| match body? {
            Body::TextRedacted(redaction) => (redaction.replacements.iter())
                .any(|new| erased.contains(&new.hash))
                .then_some(Redaction {
                    id: event.id,
                    at: event.at,
                    by: event.actor,
                    reason: redaction.text.reason,
                }),
            _ => None,
        };
        Ok(all.into_iter().filter_map(mark).collect())
    }

    /// The very event with this id and hash, if the store holds it.
    pub fn event_with_hash(&self, id: Uuid, hash: Digest) -> Result<Option<Stored>> {
        let events = self.mentioning_signed_or_not(Mention::id(id))?;
        Ok(events.into_iter().find(|stored| stored.event.hash == hash))
    }

    /// A stretch of one chain, in order. It costs as much as has arrived since its first event.
    pub fn chain<E: From<ViewError>>(
        &self,
        origin: Uuid,
        seqs: RangeInclusive<u64>,
        mut each: impl FnMut(Event) -> Result<(), E>,
    ) -> Result<(), E> {
        for position in self.chain_positions([(origin, seqs)])?.concat() {
            each(self.event_at(position)?.event)?;
        }
        Ok(())
    }

    /// The positions of a stretch of each of some different chains, found in one pass.
    pub fn chain_positions(
        &self,
        stretches: impl IntoIterator<Item = (Uuid, RangeInclusive<u64>)>,
    ) -> Result<Vec<Vec<u64>>> {
        let stretches = stretches.into_iter().enumerate();
        let mut sought: HashMap<_, _> = stretches
            .map(|(index, (origin, seqs))| (origin.into_bytes(), (index, seqs)))
            .collect();
        let mut found = vec![Vec::new(); sought.len()];
        let sql = "SELECT origin, seq, position FROM event_rows ORDER BY position DESC";
        let mut select = self.connection.prepare_cached(sql)?;
        let mut rows = select.query([])?;
        while !sought.is_empty()
            && let Some(row) = rows.next()?
        {
            let origin: [u8; 16] = row.get(0)?;
            let Some((index, seqs)) = sought.get(&origin) else {
                continue;
            };
            let seq = u64_in(row, 1)?;
            if let Some(positions) = found.get_mut(*index).filter(|_| seqs.contains(&seq)) {
                positions.push(u64_in(row, 2)?);
            }
            if seq <= *seqs.start() {
                sought.remove(&origin);
            }
        }
        found.iter_mut().for_each(|positions| positions.reverse());
        Ok(found)
    }
}
