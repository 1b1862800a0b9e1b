//! Which events hold which words. The index only picks candidates; [`Query::score`] ranks them.

use docket_events::Body;
use foldhash::{HashMap, HashMapExt};
use rusqlite::{Connection, params};

use super::query::{Asked, Query, holders};
use super::words::Words;
use crate::statements::Statements;
use crate::{Escape, Finding, Result, Snapshot, Stored};

/// How many entries of the index are read for each candidate. Past that, the commonest words pick none.
const ENTRIES_PER_CANDIDATE: usize = 100;
/// How many words of a query count.
const ASKED_MAX: usize = 100;
/// Texts that hold the same words of a query get only one part in this many of the places.
const GROUPS_MIN: usize = 4;

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Any,
    /// Findings with an answer or a ruling, by their own words alone.
    Answered,
}

/// What may be the best matches of a search. A finding may come more than once.
#[derive(Debug, Default)]
pub struct Candidates {
    pub findings: Vec<Finding>,
    pub escapes: Vec<Escape>,
}

impl Candidates {
    fn len(&self) -> usize {
        self.findings.len() + self.escapes.len()
    }
}

pub(crate) fn index(connection: &Connection, events: &[Stored]) -> Result<()> {
    let mut texts = 0;
    for stored in events {
        let words = match &stored.body {
            Some(Body::FindingRaised(it)) => Words::of_raised(&it.text.finding, &it.path, &it.rule),
            Some(Body::DispositionRecorded(it)) => Words::of([it.text.reason.as_str()]),
            Some(Body::FindingRuled(it)) => Words::of([it.text.reason.as_str()]),
            Some(Body::EscapeRecorded(it)) => Words::of_defect(&it.text.defect, &it.places),
            _ => continue,
        };
        let sql = "INSERT INTO record_words (rowid, words) VALUES (?, ?)";
        connection.execute_cached(sql, (stored.position.cast_signed(), words.joined()))?;
        texts += 1;
    }
    if texts > 0 {
        connection.execute_cached("UPDATE record_texts SET count = count + ?", [texts])?;
    }
    Ok(())
}

/// All of these ignore the horizon.
impl Snapshot<'_> {
    pub fn weigh(&self, Words(words): &Words) -> Result<Query> {
        let texts = self
            .connection
            .value("SELECT count FROM record_texts", [])?;
        let mut select = self.connection.prepare_cached(
            "SELECT term, doc FROM record_terms WHERE term >= ?1 AND term <= ?1 || char(1114111)",
        )?;
        let mut query = Query::default();
        for asked in words.iter().take(ASKED_MAX).map(|word| Asked::new(word)) {
            let near = select.query_map([asked.prefix()], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let mut forms: Vec<(String, u32)> = near.collect::<Result<_, _>>()?;
            forms.retain(|(form, _)| asked.has_form(form));
            query.0.push(asked.weighed(forms, texts.unwrap_or(0)));
        }
        query.0.sort_by_key(|asked| holders(&asked.forms));
        Ok(query)
    }

    /// Up to `limit` of them.
    pub fn candidates(&self, query: &Query, wanted: Wanted, limit: usize) -> Result<Candidates> {
        let mut found = Candidates::default();
        let entries =
            u32::try_from(limit.saturating_mul(ENTRIES_PER_CANDIDATE)).unwrap_or(u32::MAX);
        // Thousands of results of one linter's rule must not crowd out everything else.
        for group in self.holders_of(query, entries)?.chunk_by(|a, b| a.1 == b.1) {
            let enough = limit.min(found.len() + limit.div_ceil(GROUPS_MIN));
            for (position, _) in group {
                if found.len() >= enough {
                    break;
                }
                self.add_spoken_of(*position, wanted, &mut found)?;
            }
        }
        Ok(found)
    }

    /// The positions of the texts that hold a word, by the weight that they hold, then latest first.
    fn holders_of(&self, query: &Query, mut left: u32) -> Result<Vec<(i64, f64)>> {
        let sql = "SELECT rowid FROM record_words(?) ORDER BY rowid DESC LIMIT ?";
        let mut held = HashMap::new();
        for asked in &query.0 {
            // Reading part of a word's holders would favour them, so only the rarest is cut short.
            if holders(&asked.forms) > left && !held.is_empty() {
                break;
            }
            for (form, holders) in &asked.forms {
                let values = params![format!("\"{form}\""), left];
                for position in self.connection.column::<i64>(sql, values)? {
                    *held.entry(position).or_insert(0.0) += asked.weight_of(form);
                }
                left = left.saturating_sub(*holders);
            }
        }
        let mut held = Vec::from_iter(held);
        held.sort_unstable_by(|a: &(i64, f64), b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        Ok(held)
    }

    /// Adds the finding or the escape that the event at a position speaks of.
    fn add_spoken_of(&self, position: i64, wanted: Wanted, found: &mut Candidates) -> Result<()> {
        let sql = "SELECT finding FROM finding_rows WHERE position = ? AND (? OR is_answered)";
        let is_any = wanted == Wanted::Any;
        let row = |position| self.connection.value::<String>(sql, (position, is_any));
        let (mut finding, mut raised_at) = (row(position)?, position.cast_unsigned());
        if finding.is_none() && is_any {
            let stored = self.event_at(position.cast_unsigned())?;
            found
                .escapes
                .extend(self.standing_escapes(stored.escape().as_slice())?);
            if let [id] = stored.findings()
                && let Some(raised) = self.event(*id)?
            {
                (finding, raised_at) = (row(raised.position.cast_signed())?, raised.position);
            }
        }
        if let Some(json) = finding {
            let mut finding = Finding::from_row(&json)?;
            finding.position = raised_at;
            found.findings.push(finding);
        }
        Ok(())
    }
}
