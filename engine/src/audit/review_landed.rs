//! Reviews commits after the fact.

use std::collections::{HashMap, HashSet};

use docket_events::{Outcome, Purpose, Status};
use docket_projections::{Finding, Review};
use serde::Serialize;

use super::decide::{AuditOptions, Lines};
use super::questions::Questions;
use super::{Assessor, witness};
use crate::git::{CommitId, CommitObject, Repo};
use crate::review::claims::Claims;
use crate::review::decide::judge_claim;
use crate::review::run::{Run, recorded};
use crate::review::{Reviewer, Subject, questions, subject};
use crate::{Docket, Result};

/// How many commits' diffs are held at once.
const BATCH_COMMITS: usize = 200;

#[derive(Clone, Debug, Default, Serialize)]
pub struct LateReviews {
    /// The reviews made now.
    pub reviews: Vec<Review>,
    /// How many commits needed none.
    pub skipped: u64,
    /// The findings that those commits still have open.
    pub open_findings: Vec<Finding>,
}

impl LateReviews {
    pub fn has_something_to_read(&self) -> bool {
        !self.open_findings.is_empty()
            || self
                .reviews
                .iter()
                .any(|review| review.outcome != Some(Outcome::Clean))
    }
}

/// Which of the commits to review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// Those that lack a completed review: by the reviewer, if one is named.
    Unreviewed,
    All,
}

/// Each review is recorded as it ends, so a stopped run resumes where it was.
pub fn review_landed(
    docket: &Docket,
    commits: &[CommitObject],
    reviewer: Option<&str>,
    selection: Selection,
    mut report: impl FnMut(&Review),
) -> Result<LateReviews> {
    let repo = docket.repo()?;
    let options = AuditOptions {
        reviewer: reviewer.map(str::to_owned),
        ..AuditOptions::default()
    };
    let reviewer = Reviewer::configured(repo.config()?, reviewer)?;
    let lines = lines_where_landed(repo, commits)?;
    let (wanted, in_place, mut done) = docket.read(|snapshot| {
        let (mut wanted, mut done) = (Vec::new(), LateReviews::default());
        let (mut questions, mut in_place) = (Questions::new(snapshot, repo), HashMap::new());
        Assessor::new(snapshot, Some(repo), &lines)?.each(commits, |commit, assessment| {
            let is_wanted = selection == Selection::All || options.needs_review(&assessment);
            wanted.extend(is_wanted.then_some(commit));
            done.skipped += u64::from(!is_wanted);
            if let (true, Some(parent), Some(line)) =
                (is_wanted, commit.parents.first(), lines.before(commit))
            {
                let asked = questions.in_place_of(parent, line)?;
                in_place.extend(asked.map(|asked| (commit.id.clone(), asked)));
            }
            let findings = assessment.reviews.into_iter().flat_map(|it| it.findings);
            (done.open_findings).extend(findings.filter(|it| it.status == Status::Open));
            Ok(())
        })?;
        Ok((wanted, in_place, done))
    })?;
    review_each(
        docket,
        &wanted,
        |subject| {
            if let Some(asked) = subject.commit.as_ref().and_then(|id| in_place.get(id)) {
                subject.questions = questions::applicable(asked.clone(), &subject.message);
            }
            subject.claims = Claims::of(docket, &subject.message)?.findings;
            Ok(())
        },
        &reviewer,
        Purpose::Landed,
        |review| {
            report(&review);
            done.reviews.push(review);
        },
    )?;
    let parents = done
        .reviews
        .iter()
        .filter_map(|it| it.record.started.change.parent());
    witness(docket, parents.map(CommitId::new));
    Ok(done)
}

/// The commits' own lines, unless the trunk or `HEAD` has merged them.
fn lines_where_landed(repo: &Repo, commits: &[CommitObject]) -> Result<Lines> {
    let mut lines = Lines::of(commits);
    let parents = commits.iter().flat_map(|commit| &commit.parents);
    let below = Vec::from_iter(HashSet::<_>::from_iter(
        parents.filter(|id| !lines.contains(id)),
    ));
    for tip in repo.head()?.into_iter().chain(repo.trunk()?) {
        // A tip that is among the commits shows nothing new.
        if !lines.contains(&tip) {
            lines.learn_from(Lines::of(&repo.since(&tip, &below)?));
        }
    }
    Ok(lines)
}

/// Puts each commit to `reviewer`, until one review is interrupted.
///
/// A commit is asked its parent's questions, unless `adjust` gives it others.
pub fn review_each(
    docket: &Docket,
    commits: &[&CommitObject],
    adjust: impl Fn(&mut Subject) -> Result<()>,
    reviewer: &Reviewer,
    purpose: Purpose,
    mut take: impl FnMut(Review),
) -> Result<()> {
    let (repo, mut count) = (docket.repo()?, 0);
    let task = docket.task("reviewing", Some(commits.len() as u64));
    for batch in commits.chunks(BATCH_COMMITS) {
        for (commit, delta) in batch.iter().zip(repo.deltas(batch)?) {
            count += 1;
            if delta.is_plain_merge() {
                continue;
            }
            let mut subject = subject::of_commit(repo, commit, &delta)?;
            adjust(&mut subject)?;
            let claims = subject.claims.clone();
            let asked = subject.start(purpose, reviewer);
            let lock = &docket.store.lock_key(&asked.key)?;
            let new = Run { docket, reviewer }.change(asked, &delta, lock)?;
            docket.append(new.events().collect())?;
            let review = docket.read(|snapshot| recorded(snapshot, new.review.id))?;
            let judged = claims
                .iter()
                .map(|it| judge_claim(it, &commit.id, Some(&review)));
            docket.append(judged.collect())?;
            take(review);
            task.reach(count);
            if new.review.concluded.outcome == Outcome::Interrupted {
                return Ok(());
            }
        }
    }
    Ok(())
}
