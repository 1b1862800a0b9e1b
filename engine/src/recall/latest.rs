//! The latest records on some paths, latest first.

use docket_events::Ruling;
use docket_projections::{Escape, Filter, Finding, Snapshot, collected};

use crate::Result;

/// Up to `limit` findings, of those that the narrowed filter allows.
pub fn latest(
    snapshot: &Snapshot,
    paths: &[String],
    limit: usize,
    narrow: fn(&mut Filter),
) -> Result<Vec<Finding>> {
    let mut filter = filter(paths, limit);
    narrow(&mut filter);
    Ok(collected(|each| snapshot.findings(&filter, each))?)
}

pub fn latest_escapes(snapshot: &Snapshot, paths: &[String], limit: usize) -> Result<Vec<Escape>> {
    Ok(collected(|each| {
        snapshot.escapes(&filter(paths, limit), each)
    })?)
}

pub fn ruled(filter: &mut Filter) {
    filter.rulings = vec![Ruling::Upheld, Ruling::Overturned];
}

fn filter(paths: &[String], limit: usize) -> Filter {
    let mut filter = Filter::default();
    (filter.paths, filter.limit, filter.newest_first) = (paths.to_vec(), Some(limit), true);
    filter
}
