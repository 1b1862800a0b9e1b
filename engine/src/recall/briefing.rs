//! What someone should know before they change some paths.

use std::cmp::Reverse;
use std::collections::HashSet;

use chrono::{TimeDelta, Utc};
use docket_events::{Ruling, Status};
use docket_projections::{Filter, Snapshot};

use super::latest::{latest, latest_escapes, ruled};
use super::rank::distinct;
use super::row::{Recalled, RecalledKind};
use crate::Result;

/// How many of the latest are ranked for each part of a briefing.
const RANKED_MIN: usize = 100;
/// A change that has not landed by then is taken to be given up.
const ABANDONED_AFTER: TimeDelta = TimeDelta::days(7);

/// Unkept promises, open findings, escapes, rulings and beliefs, in that order.
pub fn briefing(snapshot: &Snapshot, paths: &[String], limit: usize) -> Result<Vec<Recalled>> {
    let most = limit.max(RANKED_MIN);
    let part = |kind, narrow: fn(&mut Filter)| -> Result<Vec<Recalled>> {
        let mut findings = distinct(latest(snapshot, paths, most, narrow)?);
        if kind == RecalledKind::Finding {
            // An overturned finding is not owed, and is among the rulings.
            findings.retain(|it| it.ruling != Some(Ruling::Overturned));
            findings.retain(|it| it.commit.is_some() || Utc::now() - it.at < ABANDONED_AFTER);
            findings.sort_by_key(|it| (it.commit.is_none(), it.severity.is_none(), it.severity));
        }
        let row = |finding| Recalled::of_finding(kind, finding);
        Ok(findings.into_iter().map(row).collect())
    };
    let escapes = latest_escapes(snapshot, paths, limit)?;
    let mut beliefs = snapshot.beliefs_about(paths, most)?;
    beliefs.retain(|belief| belief.alpha >= belief.beta);
    beliefs.sort_by_key(|belief| Reverse(belief.locked));
    let parts = [
        part(RecalledKind::Finding, |it| {
            it.statuses = vec![Status::Accepted]
        })?,
        part(RecalledKind::Finding, |it| it.statuses = vec![Status::Open])?,
        escapes.into_iter().map(Recalled::of_escape).collect(),
        part(RecalledKind::Ruling, ruled)?,
        beliefs.into_iter().map(Recalled::of_belief).collect(),
    ];
    Ok(shared_out(parts, limit))
}

/// The best `limit` rows, taken from each part in turn so that a long one hides no other.
fn shared_out(parts: impl IntoIterator<Item = Vec<Recalled>>, limit: usize) -> Vec<Recalled> {
    let (mut rows, mut seen) = (Vec::new(), HashSet::new());
    for (part, held) in parts.into_iter().enumerate() {
        let new = held.into_iter().filter(|row| seen.insert(row.id.clone()));
        rows.extend(new.enumerate().map(|(rank, row)| (rank, part, row)));
    }
    rows.sort_by_key(|(rank, part, _)| (*rank, *part));
    rows.truncate(limit);
    rows.sort_by_key(|(rank, part, _)| (*part, *rank));
    rows.into_iter().map(|(.., row)| row).collect()
}
