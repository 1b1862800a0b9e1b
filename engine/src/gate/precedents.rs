//! How the same questions were answered before, on the same paths.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use docket_projections::{Filter, Finding, Review, Snapshot};

use crate::Result;

const PRECEDENTS_MAX: usize = 3;
const PATHS_MAX: usize = 100;

pub fn precedents(snapshot: &Snapshot, review: &Review) -> Result<Vec<Finding>> {
    let (mut found, mut filter) = (Vec::new(), Filter::default());
    filter.paths = review.paths.iter().take(PATHS_MAX).cloned().collect();
    (filter.is_answered, filter.newest_first) = (true, true);
    for question in BTreeSet::from_iter(review.findings.iter().filter_map(|it| it.question)) {
        filter.questions = vec![question];
        let enough = found.len() + PRECEDENTS_MAX;
        snapshot.findings(&filter, |finding| {
            found.extend(
                (finding.review != review.id && !review.paths.is_empty()).then_some(finding),
            );
            if found.len() < enough {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
    }
    Ok(found)
}
