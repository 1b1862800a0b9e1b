//! Gathers what the HTML report shows, from one reading of the record.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;

use chrono::{DateTime, Utc};
use docket_events::log::Head;
use docket_events::{Event, ReasonVerdict, Status};
use docket_projections::stats::{Dimension, Request, Stats};
use docket_projections::{Filter, Finding, Snapshot};
use uuid::Uuid;

use crate::audit::decide::AuditOptions;
use crate::audit::{self, Audit, AuditedCommit, Why, stories};
use crate::git::CommitObject;
use crate::{Docket, Result};

pub const COMMIT_ROWS_MAX: usize = 1000;
pub const DISPUTE_ROWS_MAX: usize = 100;
/// Time is cut into the shortest periods that make no more than this many.
const PERIODS_MAX: usize = 45;

pub struct Report {
    pub audit: Audit,
    /// Failing commits first, then the latest, up to the limit.
    pub rows: Vec<CommitRow>,
    pub over_time: Stats,
    pub by_question: Stats,
    pub by_reviewer: Stats,
    /// The latest disputes with no ruling, and how many there are in all.
    pub disputes: (Vec<Finding>, u64),
    pub verdicts: BTreeMap<ReasonVerdict, u64>,
    pub head: Head,
    /// The last event of each chain.
    pub tips: Vec<Event>,
}

pub struct CommitRow {
    pub audited: AuditedCommit,
    pub at: DateTime<Utc>,
    pub why: Why,
}

/// What belongs to the commits of a range.
#[derive(Default)]
struct Scope {
    review_positions: HashSet<u64>,
    reviews: HashSet<Uuid>,
    calls: BTreeMap<Uuid, ReasonVerdict>,
}

/// With no `range`, the audit is of all of `HEAD` and the figures are of the whole log.
pub fn report(docket: &Docket, range: &[String], options: &AuditOptions) -> Result<Report> {
    let audited = audit::Scope::of(docket.repo()?, range, options)?;
    let commits = &audited.commits;
    docket.read(|snapshot| {
        let audit = Audit::of(docket, snapshot, &audited, options)?;
        let scope = (!range.is_empty() || options.since_policy)
            .then(|| scope(docket, snapshot, commits))
            .transpose()?;
        let only = scope.as_ref().map(|scope| scope.review_positions.clone());
        let stats = |by| {
            snapshot.stats(&Request {
                by: vec![by],
                only: only.clone(),
                ..Request::default()
            })
        };
        let mut over_time = stats(Dimension::Day)?;
        for longer in [Dimension::Week, Dimension::Month] {
            if over_time.groups.len() > PERIODS_MAX {
                over_time = stats(longer)?;
            }
        }
        let mut verdicts = over_time.reason.verdicts.clone();
        if let Some(scope) = &scope {
            for (verdict, count) in &mut verdicts {
                *count = scope.calls.values().filter(|held| *held == verdict).count() as u64;
            }
        }
        Ok(Report {
            rows: rows(docket, snapshot, commits, &audit)?,
            audit,
            over_time,
            by_question: stats(Dimension::Question)?,
            by_reviewer: stats(Dimension::Reviewer)?,
            disputes: disputes(snapshot, scope.as_ref())?,
            verdicts,
            head: snapshot.head()?,
            tips: snapshot
                .chain_tips()?
                .into_iter()
                .map(|stored| stored.event)
                .collect(),
        })
    })
}

fn scope(docket: &Docket, snapshot: &Snapshot, commits: &[CommitObject]) -> Result<Scope> {
    let mut scope = Scope::default();
    for commits in commits.chunks(COMMIT_ROWS_MAX) {
        for why in stories(docket, snapshot, commits)? {
            scope
                .review_positions
                .extend(why.reviews.iter().map(|review| review.record.position));
            scope
                .reviews
                .extend(why.reviews.iter().map(|review| review.id));
            scope.calls.extend(
                why.reason_calls
                    .iter()
                    .map(|call| (call.id, call.payload.verdict)),
            );
        }
    }
    Ok(scope)
}

fn rows(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    audit: &Audit,
) -> Result<Vec<CommitRow>> {
    let mut shown: Vec<_> = commits.iter().zip(&audit.commits).rev().collect();
    shown.sort_by_key(|(_, audited)| audited.ok);
    shown.truncate(COMMIT_ROWS_MAX);
    let objects: Vec<_> = shown.iter().map(|(commit, _)| (*commit).clone()).collect();
    let told = shown.into_iter().zip(stories(docket, snapshot, &objects)?);
    let row = |((commit, audited), mut why): ((&CommitObject, &AuditedCommit), Why)| {
        // The story must end on this audit's verdict, which may be stricter than a plain one.
        (why.ok, why.problems) = (audited.ok, audited.problems.clone());
        CommitRow {
            audited: audited.clone(),
            at: commit.committed_at,
            why,
        }
    };
    Ok(told.map(row).collect())
}

fn disputes(snapshot: &Snapshot, scope: Option<&Scope>) -> Result<(Vec<Finding>, u64)> {
    let (mut latest, mut count) = (Vec::new(), 0);
    let mut filter = Filter::default();
    (filter.statuses, filter.newest_first) = (vec![Status::Disputed], true);
    snapshot.findings(&filter, |finding| {
        if finding.ruling.is_none()
            && scope.is_none_or(|scope| scope.reviews.contains(&finding.review))
        {
            count += 1;
            latest.extend((latest.len() < DISPUTE_ROWS_MAX).then_some(finding));
        }
        ControlFlow::Continue(())
    })?;
    Ok((latest, count))
}
