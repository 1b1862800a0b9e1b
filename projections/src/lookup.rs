//! Looks up reviews, commits and events, now or as they stood.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use docket_events::{Body, Change, Outcome, Ruling};
use rusqlite::{Params, params};
use uuid::Uuid;

use crate::mention::{Topic, keys_beginning};
use crate::snapshot::fold_review;
use crate::statements::{Statements, u64_in};
use crate::{
    Commit, CommitLink, Finding, Landing, Mention, Result, Review, Snapshot, Stored, ViewError,
};

impl Snapshot<'_> {
    pub fn event(&self, id: Uuid) -> Result<Option<Stored>> {
        // An event nearly always arrives before its steps, which may be a great many.
        let (sql, mention) = (
            "SELECT min(position) FROM mentions WHERE topic = ? AND key = ?",
            Mention::id(id),
        );
        if let Some(Some(first)) = self
            .connection
            .value::<Option<i64>>(sql, [mention.topic as i64, mention.key])?
        {
            let first = self.event_at(first.cast_unsigned())?;
            if first.event.id == id && self.is_within_horizon(&first) && self.is_trusted(&first)? {
                return Ok(Some(first));
            }
        }
        let mentioning = self.mentioning(mention)?;
        Ok(mentioning.into_iter().find(|stored| stored.event.id == id))
    }

    pub fn review(&self, id: Uuid) -> Result<Option<Review>> {
        Ok(Review::fold(id, &self.mentioning(Mention::id(id))?))
    }

    /// A review as it stands now, with its findings as a listing has them. They may be a great many.
    pub fn listed_review(&self, id: Uuid) -> Result<Option<Review>> {
        let Some(mut review) = fold_review(self.connection, id, "finding_raised")? else {
            return Ok(None);
        };
        let sql = "SELECT finding FROM mentions CROSS JOIN finding_rows USING (position)
                   WHERE topic = ? AND key = ? AND review = ? ORDER BY mentions.position";
        let (mention, start) = (Mention::id(id), review.record.position.cast_signed());
        let values = [mention.topic as i64, mention.key, start];
        for row in self.connection.column::<String>(sql, values)? {
            review.findings.push(Finding::from_row(&row)?);
        }
        Ok(Some(review))
    }

    /// The review that raised a finding.
    pub fn review_of_finding(&self, finding: Uuid) -> Result<Option<Review>> {
        match self.event(finding)?.and_then(|stored| stored.body) {
            Some(Body::FindingRaised(raised)) => self.review(raised.review),
            _ => Ok(None),
        }
    }

    /// The finding that was raised at a position, if it is on the ledger.
    pub fn finding_at(&self, position: u64) -> Result<Option<Finding>> {
        let sql = "SELECT finding, last_position <= ?2 AND last_at <= ?3 FROM finding_rows AS f
                   CROSS JOIN tally_rows AS t ON t.position = review WHERE f.position = ?1";
        let (last, at) = (self.horizon.last_position(), self.horizon.last_time_us());
        let mut select = self.connection.prepare_cached(sql)?;
        let mut rows = select.query([position.cast_signed(), last, at])?;
        let Some(row) = rows.next()? else {
            return Ok(None);
        };
        let now = Finding::from_row(&row.get::<_, String>(0)?)?;
        if row.get(1)? {
            return Ok(Some(now));
        }
        Ok(self
            .review(now.review)?
            .and_then(|it| it.finding(now.id).cloned()))
    }

    /// The promises that are placed in a file, as they stand now.
    pub fn promises_in(&self, path: &str) -> Result<Vec<Finding>> {
        let sql = "SELECT finding FROM finding_rows INDEXED BY promises
                   WHERE status = 'accepted' AND path IS NOT NULL AND path = ?";
        let rows = self.connection.column::<String>(sql, [path])?;
        rows.iter().map(|row| Finding::from_row(row)).collect()
    }

    /// The reviews whose start makes a mention, oldest first.
    pub fn reviews_mentioning(&self, mention: Mention) -> Result<Vec<Review>> {
        let mut reviews = Vec::new();
        for stored in self.mentioning(mention)? {
            if let Some(Body::ReviewStarted(_)) = stored.body {
                reviews.extend(self.review(stored.event.id)?);
            }
        }
        Ok(reviews)
    }

    /// Every review of the same diff, whatever its message or purpose, oldest first.
    pub fn reviews_of_diff(&self, change: &Change) -> Result<Vec<Review>> {
        let mut reviews = match self.counts_unsigned_findings() {
            true => self.reviews_with_unsigned_findings(change)?,
            false => self.reviews_mentioning(Mention::diff(change))?,
        };
        reviews.retain(|review| review.record.started.change.diff == change.diff);
        Ok(reviews)
    }

    /// The types of the critical events that this release cannot read.
    pub fn unreadable_critical(&self) -> Result<Vec<String>> {
        let events = self.mentioning(Mention::unreadable_critical())?.into_iter();
        Ok(Vec::from_iter(BTreeSet::from_iter(
            events.map(|it| it.event.kind),
        )))
    }

    /// The reviews that a store began and has not concluded.
    pub fn running_reviews(&self, origin: Uuid) -> Result<Vec<Review>> {
        let sql = "SELECT id FROM review_rows INDEXED BY running_reviews
                   WHERE outcome IS NULL AND origin = ?";
        let mut reviews = Vec::new();
        for id in self.connection.column::<String>(sql, [origin.as_bytes()])? {
            reviews.extend(self.review(id.parse().map_err(ViewError::undecodable)?)?);
        }
        Ok(reviews)
    }

    pub fn commit(&self, id: &str) -> Result<Commit> {
        Ok(Commit::fold(id, &self.mentioning(Mention::commit(id))?))
    }

    /// What happened in a landing's worktree since the landing before it, oldest first.
    pub fn leading_up_to(&self, landing: &Landing) -> Result<Vec<Stored>> {
        let mention = Mention::worktree(landing.order.1, &landing.worktree);
        let sql = "SELECT position FROM mentions WHERE topic = ? AND key = ? AND position < ?
                   ORDER BY position DESC";
        let mut select = self.connection.prepare_cached(sql)?;
        let values = [
            mention.topic as i64,
            mention.key,
            landing.position.cast_signed(),
        ];
        let mut events = Vec::new();
        for position in select.query_map(values, |row| row.get::<_, i64>(0))? {
            let stored = self.event_at(position?.cast_unsigned())?;
            if let Some(Body::CommitLanded(_)) = stored.body {
                break;
            }
            events.extend(self.is_within_horizon(&stored).then_some(stored));
        }
        events.reverse();
        Ok(events)
    }

    /// Up to `limit` events whose id begins with `prefix`, hyphens or not.
    pub fn events_beginning(&self, prefix: &str, limit: usize) -> Result<Vec<Stored>> {
        let digits = prefix.to_ascii_lowercase().replace('-', "");
        let mut events = self.mentioning_prefix(Topic::Id, &digits, limit)?;
        events.retain(|stored| stored.event.id.simple().to_string().starts_with(&digits));
        events.sort_by_key(Stored::order);
        let mut seen = BTreeSet::new();
        events.retain(|stored| seen.insert(stored.event.id));
        Ok(events)
    }

    /// Up to `limit` recorded commits whose id begins with `prefix`.
    pub fn commits_beginning(&self, prefix: &str, limit: usize) -> Result<BTreeSet<String>> {
        let digits = prefix.to_ascii_lowercase();
        let events = self.mentioning_prefix(Topic::Commit, &digits, limit)?;
        let commits = events.iter().flat_map(Stored::commits);
        Ok(commits
            .filter(|id| id.starts_with(&digits))
            .map(str::to_owned)
            .collect())
    }

    /// Up to `limit` recorded commits whose record makes a mention, latest arrival first.
    pub fn links_mentioning(&self, mention: Mention, limit: u32) -> Result<Vec<CommitLink>> {
        let sql = r#"SELECT "commit", parent, line_sum, paths, position, second_parent FROM mentions
            CROSS JOIN commit_rows USING (position) CROSS JOIN event_rows USING (position)
            WHERE topic = ? AND key = ? AND mentions.position <= ? AND at <= ?
            ORDER BY mentions.position DESC"#;
        let (position, at) = (self.horizon.last_position(), self.horizon.last_time_us());
        let values = [mention.topic as i64, mention.key, position, at];
        self.links(sql, values, limit)
    }

    /// The last `limit` commits that change a path, of those recorded by the time `until`.
    pub fn links_changing(
        &self,
        path: &str,
        until: Option<DateTime<Utc>>,
        limit: u32,
    ) -> Result<Vec<CommitLink>> {
        let sql = r#"SELECT "commit", parent, line_sum, paths, position, second_parent
            FROM path_rows CROSS JOIN commit_rows USING (position)
            WHERE path = ? AND at <= ? AND position <= ? ORDER BY at DESC"#;
        let at = until
            .map_or(i64::MAX, |until| until.timestamp_micros())
            .min(self.horizon.last_time_us());
        self.links(sql, params![path, at, self.horizon.last_position()], limit)
    }

    /// The earliest recorded change to a file, whatever the horizon.
    pub fn first_change_of(&self, path: &str) -> Result<Option<Change>> {
        let sql = "SELECT position FROM path_rows WHERE path = ? ORDER BY at LIMIT 1";
        let first = self.connection.value::<i64>(sql, [path])?;
        let first = first
            .map(|at| self.event_at(at.cast_unsigned()))
            .transpose()?;
        Ok(first.as_ref().and_then(Stored::change).cloned())
    }

    /// The commits that may have an open finding, latest first, with the paths that its review was of.
    pub fn flagged_commits(&self) -> Result<Vec<(String, Vec<String>)>> {
        let (position, at) = (self.horizon.last_position(), self.horizon.last_time_us());
        let open = r#"SELECT position FROM review_rows INDEXED BY flagged_commits
                      WHERE has_open_findings AND "commit" IS NOT NULL"#;
        // The rows hold today's status, from every event. Any other view must look at more.
        let reviews = if self.has_signature_filter() {
            "SELECT review FROM finding_rows".to_owned()
        } else if at == i64::MAX && position.cast_unsigned() >= self.head()?.events {
            open.to_owned()
        } else {
            format!(
                "{open} UNION ALL SELECT position FROM tally_rows
                 WHERE position <= ?1 AND at <= ?2 AND (last_position > ?1 OR last_at > ?2)"
            )
        };
        let sql = format!(
            r#"SELECT "commit", paths FROM review_rows WHERE position IN ({reviews})
               AND has_findings AND "commit" IS NOT NULL AND +position <= ?1 AND at <= ?2
               ORDER BY position DESC"#
        );
        let mut select = self.connection.prepare_cached(&sql)?;
        let rows = select.query_map([position, at], |row| {
            let paths: Vec<u8> = row.get(1)?;
            let paths = String::from_utf8_lossy(&paths);
            Ok((
                row.get(0)?,
                paths
                    .trim_matches('\0')
                    .split('\0')
                    .map(Into::into)
                    .collect(),
            ))
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// The reviews of a diff with every finding, signed or not. Only signed ones are completed.
    fn reviews_with_unsigned_findings(&self, change: &Change) -> Result<Vec<Review>> {
        let mut reviews = Vec::new();
        // Each start is folded on its own, so that none can hide another by taking its id.
        for start in self.mentioning_signed_or_not(Mention::diff(change))? {
            if !matches!(start.body, Some(Body::ReviewStarted(_))) {
                continue;
            }
            let mut steps = Vec::new();
            for step in self.mentioning_signed_or_not(Mention::id(start.event.id))? {
                let counts = match &step.body {
                    Some(Body::ReviewStarted(_)) => step.position == start.position,
                    Some(Body::FindingRaised(_)) => true,
                    Some(Body::FindingRuled(ruled)) if ruled.ruling == Ruling::Upheld => true,
                    _ => self.is_trusted(&step)?,
                };
                steps.extend(counts.then_some(step));
            }
            let Some(mut review) = Review::fold(start.event.id, &steps) else {
                continue;
            };
            if review.outcome.is_none() || !self.is_trusted(&start)? {
                if review.findings.is_empty() {
                    continue;
                }
                review.outcome = Some(Outcome::Interrupted);
                review.decisions.clear();
            }
            reviews.push(review);
        }
        Ok(reviews)
    }

    fn links(&self, sql: &str, values: impl Params, limit: u32) -> Result<Vec<CommitLink>> {
        let mut select = self.connection.prepare_cached(sql)?;
        let (mut rows, mut links) = (select.query(values)?, Vec::new());
        // Unsigned records must not use up the limit, and so hide signed ones.
        while links.len() < limit as usize
            && let Some(row) = rows.next()?
        {
            if !self.is_trusted_at(u64_in(row, 4)?)? {
                continue;
            }
            let paths: Vec<u8> = row.get(3)?;
            links.push(CommitLink {
                commit: row.get(0)?,
                parent: row.get(1)?,
                second_parent: row.get(5)?,
                line_sum: u64_in(row, 2)?,
                path_keys: paths
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(u32::from_le_bytes)
                    .collect(),
            });
        }
        Ok(links)
    }

    fn mentioning_prefix(&self, topic: Topic, digits: &str, limit: usize) -> Result<Vec<Stored>> {
        let Some(keys) = keys_beginning(digits) else {
            return Ok(Vec::new());
        };
        let sql = "SELECT DISTINCT key FROM mentions
                   WHERE topic = ? AND key BETWEEN ? AND ? AND position <= ? LIMIT ?";
        let last = self.horizon.last_position();
        let mut events = Vec::new();
        let values = [topic as i64, *keys.start(), *keys.end(), last, limit as i64];
        for key in self.connection.column(sql, values)? {
            events.extend(self.mentioning(Mention { topic, key })?);
        }
        Ok(events)
    }
}
