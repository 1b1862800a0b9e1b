//! The earlier findings that resemble those of a review.

use std::collections::HashMap;

use docket_events::Status;
use docket_projections::search::{Wanted, Words};
use docket_projections::{Filter, Finding, Review, Snapshot};
use uuid::Uuid;

use super::latest::latest;
use super::rank::most_alike;
use super::search::{PRECEDENTS_MAX, candidates};
use crate::Result;

/// How many of a review's findings get precedents.
const FINDINGS_MAX: usize = 10;
/// On how many of its commit's paths a finding with no place looks for them.
const PATHS_MAX: usize = 100;

/// By finding, the most similar earlier ones that were answered or ruled on.
pub type Precedents = HashMap<Uuid, Vec<Finding>>;

pub fn precedents(snapshot: &Snapshot, review: &Review) -> Result<Precedents> {
    let blocking = (review.findings.iter()).filter(|it| it.status != Status::Noted);
    let of = |finding: &Finding| Ok((finding.id, of_finding(snapshot, review, finding)?));
    blocking.take(FINDINGS_MAX).map(of).collect()
}

fn of_finding(snapshot: &Snapshot, review: &Review, finding: &Finding) -> Result<Vec<Finding>> {
    let query = snapshot.weigh(&Words::of_finding(finding))?;
    let anywhere = snapshot.candidates(&query, Wanted::Answered, candidates(0))?;
    let paths = match &finding.path {
        Some(path) => std::slice::from_ref(path),
        None => review.paths.get(..PATHS_MAX).unwrap_or(&review.paths),
    };
    let answered = |it: &mut Filter| it.statuses = vec![Status::Disputed, Status::Accepted];
    let here = match paths {
        [] => Vec::new(),
        _ => latest(snapshot, paths, candidates(0), answered)?,
    };
    let mut alike = most_alike(finding, here, anywhere.findings);
    alike.truncate(PRECEDENTS_MAX);
    Ok(alike)
}
