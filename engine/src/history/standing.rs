//! Finds what earlier runs of a tool reported, and follows it to the commit of a new run.

use std::collections::HashMap;

use docket_events::{Body, Digest, Status};
use docket_projections::{Mention, Snapshot};

use super::decide::check::{Standing, is_same_tool};
use crate::Result;
use crate::audit::decide::Tie;
use crate::audit::{Assessor, Lines};
use crate::git::{CommitId, CommitObject, Repo};
use crate::review::Raised;
use crate::review::formats::ToolRun;
use crate::review::tracer::{Tracer, anywhere_in_file};

/// How many checks of commits outside the history are searched for, in case they were rewritten:
/// this many with findings that are still owed, and as many without.
const SEARCHED_MAX: usize = 100;
/// In how many of the latest checks a finding that is fixed is watched for coming back.
const WATCHED_MAX: usize = 20;

/// `is_named` is whether `reviewer` is the name of a tool, and not just that of a format.
pub fn standing(
    repo: &Repo,
    snapshot: &Snapshot,
    tip: &CommitObject,
    (reviewer, is_named): (&str, bool),
    run: &ToolRun,
) -> Result<Vec<Standing>> {
    let (lines, digest) = (Lines::of(std::slice::from_ref(tip)), Digest::of(reviewer));
    let mut history = Assessor::new(snapshot, Some(repo), &lines)?;
    let (mut found, mut searched, mut tracers) =
        (Vec::new(), HashMap::<_, usize>::new(), HashMap::new());
    let mut checks = 0;
    for start in snapshot
        .mentioning(Mention::checked_by(&digest))?
        .into_iter()
        .rev()
    {
        let Some(Body::ReviewStarted(started)) = start.body else {
            continue;
        };
        let (Some(earlier), Some(commit)) = (started.check, started.commit.map(CommitId::new))
        else {
            continue;
        };
        if started.reviewer_digest != digest || !is_same_tool(&earlier, run) {
            continue;
        }
        let findings = snapshot
            .review(start.event.id)?
            .map(|it| it.findings)
            .unwrap_or_default();
        let is_done = |status| matches!(status, Status::Fixed | Status::Repeated);
        if findings.is_empty() {
            continue;
        } else if !history.is_ancestor(&commit)? {
            let count = searched
                .entry(findings.iter().all(|it| is_done(it.status)))
                .or_default();
            *count += 1;
            if *count > SEARCHED_MAX || !history.holds(&commit, Tie::Claimed)? {
                continue;
            }
        }
        let absent = history.absent_fixes(&findings)?;
        checks += 1;
        for finding in &findings {
            let status = finding.standing(|word| !absent.contains(&word.commit)).0;
            if status == Status::Repeated || (status == Status::Fixed && checks > WATCHED_MAX) {
                continue;
            }
            if !tracers.contains_key(&earlier.ran_on) {
                tracers.insert(
                    earlier.ran_on.clone(),
                    way_from(repo, &earlier.ran_on, tip)?,
                );
            }
            let Some((tracer, is_later)) = tracers.get_mut(&earlier.ran_on) else {
                continue;
            };
            let finding = Raised::of(finding);
            let (traced, is_changed) = match (&finding.reported.place, tracer) {
                (Some(place), Some(tracer)) => {
                    (Some(tracer.trace(place)?), tracer.changes(&place.path))
                }
                (place, _) => (place.as_ref().map(anywhere_in_file), false),
            };
            found.push(Standing {
                review: start.event.id,
                finding,
                traced,
                is_fixed: status == Status::Fixed,
                // A nameless report may be another tool's, so only a changed file shows a fix.
                is_in_reach: *is_later && commit != tip.id && (is_named || is_changed),
            });
        }
    }
    // A result is sooner a finding that stands than one that has come back.
    found.sort_by_key(|it| it.is_fixed);
    Ok(found)
}

/// How to follow lines from an earlier run's commit, unless it is pruned, and whether `tip` is later.
fn way_from<'a>(
    repo: &'a Repo,
    ran_on: &str,
    tip: &CommitObject,
) -> Result<(Option<Tracer<'a>>, bool)> {
    let Some(earlier) = repo.objects.recorded_commit(ran_on)? else {
        return Ok((None, true));
    };
    let entries = repo.differences(&[(&earlier.tree, &tip.tree)])?.concat();
    Ok((
        Some(Tracer::new(repo, entries)),
        !repo.is_ancestor(&tip.id, &earlier.id),
    ))
}
