//! Answers for every commit in a range.

use std::collections::BTreeMap;

use docket_events::Coverage;
use docket_projections::{Horizon, Mention, Snapshot, Unsigned};
use serde::Serialize;

use super::coverage::Assessor;
use super::decide::verdict::{Evidence, Policy, Problem};
use crate::git::{CommitObject, Repo};
use crate::progress::Task;
use crate::sharing::signatures::Signers;
use crate::text::mask::mask;
use crate::{Docket, Error, Result};

/// With fewer commits than this, a second thread costs more than it saves.
const SHARED_COMMITS_MIN: usize = 200;

#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    pub ok: bool,
    /// Parents first.
    pub commits: Vec<Audited>,
    /// How many commits have each coverage.
    pub coverage: BTreeMap<Coverage, u64>,
    /// How many events the log holds.
    #[serde(skip)]
    pub events: u64,
    /// The types of the critical events that this release cannot read. Any fails the audit.
    pub unreadable: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Audited {
    pub commit: String,
    pub subject: String,
    pub author: String,
    pub coverage: Coverage,
    pub ok: bool,
    /// Whose completed reviews vouch for it.
    pub reviewers: Vec<String>,
    pub problems: Vec<Problem>,
}

pub fn audit(docket: &Docket, specs: &[String], policy: &Policy) -> Result<Audit> {
    let commits = whole_range(docket.repo()?, specs)?;
    docket.read(|snapshot| {
        if commits.len() < SHARED_COMMITS_MIN {
            return audit_commits(docket, snapshot, &commits, policy);
        }
        // Each commit is judged alone, so a second core can take half, as of the same event.
        let (older, newer) = commits.split_at(commits.len() / 2);
        let horizon = Horizon::Position(snapshot.head()?.events);
        let (store, dir) = (docket.store.dir(), docket.repo()?.git.dir());
        let audit_newer = || {
            let twin = Docket::open_store(store, dir);
            twin.repo()?;
            twin.store.read(horizon, |snapshot| {
                audit_commits(&twin, snapshot, newer, policy)
            })
        };
        std::thread::scope(|scope| {
            let second = scope.spawn(audit_newer);
            let first = audit_commits(docket, snapshot, older, policy);
            let second = second
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok(first?.followed_by(second?))
        })
    })
}

impl Audit {
    fn followed_by(mut self, later: Self) -> Self {
        self.ok &= later.ok;
        self.commits.extend(later.commits);
        for (coverage, count) in later.coverage {
            *self.coverage.entry(coverage).or_default() += count;
        }
        self
    }
}

/// An audit in which an unsigned event can fail a commit, but never pass one.
///
/// A commit must pass on the signed events alone, and again once unsigned findings are added.
pub fn audit_signed(docket: &Docket, specs: &[String], policy: &Policy) -> Result<Audit> {
    let commits = whole_range(docket.repo()?, specs)?;
    docket.read(|snapshot| {
        Signers::required(docket)?.lend(|trust| {
            let judge = |unsigned| {
                snapshot.signed_only(trust.clone(), unsigned, || {
                    audit_commits(docket, snapshot, &commits, policy)
                })
            };
            let (mut audit, accused) = (judge(Unsigned::Ignored)?, judge(Unsigned::FindingsCount)?);
            for (commit, accused) in audit.commits.iter_mut().zip(accused.commits) {
                if commit.ok && !accused.ok {
                    (commit.ok, commit.problems) = (false, accused.problems);
                }
            }
            audit.unreadable = unreadable(snapshot)?;
            audit.ok = audit.unreadable.is_empty() && audit.commits.iter().all(|commit| commit.ok);
            Ok(audit)
        })
    })
}

/// The commits of a range, unless the clone might be hiding some.
pub fn whole_range(repo: &Repo, specs: &[String]) -> Result<Vec<CommitObject>> {
    if repo.is_shallow {
        return Err(Error::input(
            "this is a shallow clone, so commits of the range may be missing",
        )
        .with_hint("run `git fetch --unshallow`, or check out with `fetch-depth: 0`"));
    }
    repo.range(specs)
}

pub fn audit_commits(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    policy: &Policy,
) -> Result<Audit> {
    let task = Task::begin(
        &*docket.store.progress,
        "auditing",
        Some(commits.len() as u64),
    );
    let mut coverage: BTreeMap<_, _> = Coverage::ALL
        .iter()
        .map(|coverage| (*coverage, 0))
        .collect();
    let mut done = 0;
    let commits =
        Assessor::new(snapshot, docket.repo_if_any()).assess_all(commits, |commit, evidence| {
            *coverage.entry(evidence.coverage).or_default() += 1;
            done += 1;
            task.reach(done);
            Ok(audited(commit, &evidence, policy))
        })?;
    let unreadable = unreadable(snapshot)?;
    let ok = unreadable.is_empty() && commits.iter().all(|commit| commit.ok);
    Ok(Audit {
        ok,
        commits,
        coverage,
        events: snapshot.head()?.events,
        unreadable,
    })
}

fn unreadable(snapshot: &Snapshot) -> Result<Vec<String>> {
    let unreadable = snapshot.mentioning(Mention::unreadable_critical())?;
    let mut unreadable: Vec<_> = unreadable
        .into_iter()
        .map(|stored| stored.event.kind)
        .collect();
    unreadable.sort();
    unreadable.dedup();
    Ok(unreadable)
}

fn audited(commit: &CommitObject, evidence: &Evidence, policy: &Policy) -> Audited {
    let problems = policy.judge(evidence);
    let reviews = evidence
        .vouching()
        .into_iter()
        .flat_map(|commit| &commit.reviews);
    let mut reviewers: Vec<_> = reviews
        .filter(|review| review.is_completed())
        .map(|review| review.reviewer.clone())
        .collect();
    reviewers.sort();
    reviewers.dedup();
    Audited {
        commit: commit.id.clone(),
        subject: mask(commit.subject()).into_owned(),
        author: commit.author.clone(),
        coverage: evidence.coverage,
        ok: problems.is_empty(),
        reviewers,
        problems,
    }
}
