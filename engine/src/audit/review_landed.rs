//! Reviews commits after the fact.

use docket_events::{Outcome, Purpose, Status};
use docket_projections::{Finding, Review};
use serde::Serialize;

use super::coverage::Assessor;
use super::decide::verdict::Policy;
use crate::gate::attempt::recorded;
use crate::git::{CommitObject, Delta};
use crate::progress::Task;
use crate::review::reviewer::Reviewer;
use crate::review::subject::Subject;
use crate::{Docket, Result};

/// How many commits' diffs are held at once.
const BATCH_COMMITS: usize = 200;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Reviewed {
    /// The reviews made now.
    pub reviews: Vec<Review>,
    /// How many commits needed none.
    pub skipped: u64,
    /// The findings that those commits still have open.
    pub open_findings: Vec<Finding>,
}

impl Reviewed {
    pub fn has_something_to_read(&self) -> bool {
        !self.open_findings.is_empty()
            || self
                .reviews
                .iter()
                .any(|review| review.outcome != Some(Outcome::Clean))
    }
}

/// Reviews each commit that lacks a completed review: by `reviewer` if one is named, and
/// regardless if `again`. Each is recorded as it ends, so a stopped run resumes where it was.
pub fn review_landed(
    docket: &Docket,
    commits: &[CommitObject],
    reviewer: Option<&str>,
    again: bool,
    mut report: impl FnMut(&Review),
) -> Result<Reviewed> {
    let repo = docket.repo()?;
    let policy = Policy {
        reviewer: reviewer.map(str::to_owned),
        ..Policy::default()
    };
    let reviewer = Reviewer::configured(repo.config()?, reviewer)?;
    let needs = docket.read(|snapshot| {
        Assessor::new(snapshot, Some(repo)).assess_all(commits, |_, evidence| {
            let findings = evidence.reviews.iter().flat_map(|review| &review.findings);
            let open: Vec<_> = findings
                .filter(|finding| finding.status == Status::Open)
                .cloned()
                .collect();
            Ok((again || policy.needs_review(&evidence), open))
        })
    })?;
    let mut done = Reviewed::default();
    let mut wanted = Vec::new();
    for (commit, (is_needed, open)) in commits.iter().zip(needs) {
        wanted.extend(is_needed.then_some(commit));
        done.skipped += u64::from(!is_needed);
        done.open_findings.extend(open);
    }
    review_each(docket, &wanted, &reviewer, Purpose::Landed, |review| {
        report(&review);
        done.reviews.push(review);
    })?;
    Ok(done)
}

/// Puts each commit to `reviewer`, until one review is interrupted.
pub fn review_each(
    docket: &Docket,
    commits: &[&CommitObject],
    reviewer: &Reviewer,
    purpose: Purpose,
    mut take: impl FnMut(Review),
) -> Result<()> {
    let task = Task::begin(
        &*docket.store.progress,
        "reviewing",
        Some(commits.len() as u64),
    );
    let mut count = 0;
    for batch in commits.chunks(BATCH_COMMITS) {
        let mut deltas = docket.repo()?.deltas(batch)?;
        for commit in batch {
            count += 1;
            let Some(delta) = deltas
                .remove(&commit.id)
                .filter(|delta| !delta.is_plain_merge())
            else {
                continue;
            };
            let review = review_one(docket, commit, delta, reviewer, purpose)?;
            let is_stopped = review.outcome == Some(Outcome::Interrupted);
            take(review);
            task.reach(count);
            if is_stopped {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn review_one(
    docket: &Docket,
    commit: &CommitObject,
    delta: Delta,
    reviewer: &Reviewer,
    purpose: Purpose,
) -> Result<Review> {
    let repo = docket.repo()?;
    let subject = Subject::landed(repo, commit, delta)?;
    let request = subject.request(repo, purpose, reviewer.kind, &reviewer.name);
    let held = docket.store.lock_key(&request.key)?;
    let finished = subject.review(docket, reviewer, request, &held)?;
    docket.store.append(docket.actor()?, finished.drafts)?;
    docket.read(|snapshot| recorded(snapshot, finished.id))
}
