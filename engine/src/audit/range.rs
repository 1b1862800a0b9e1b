//! Answers for every commit in a range.

use std::collections::{BTreeMap, BTreeSet};

use docket_events::{Coverage, NotShown};
use docket_projections::{Horizon, Mention, Snapshot, Unsigned};
use serde::Serialize;

use super::Assessor;
use super::decide::{AuditOptions, Lines, Problem};
use crate::git::{CommitObject, Repo};
use crate::sharing::Signers;
use crate::text::mask;
use crate::threads::both;
use crate::{Docket, Error, Result};

/// With fewer commits than this, a second thread costs more than it saves.
const SHARED_COMMITS_MIN: usize = 200;

/// The verdict on a range of commits.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// Whether every commit passes, and the log could be read whole.
    pub ok: bool,
    /// Each commit, parents first.
    pub commits: Vec<AuditedCommit>,
    /// How many commits have each coverage.
    pub coverage: BTreeMap<Coverage, u64>,
    /// How many events the log holds.
    #[serde(skip)]
    pub events: u64,
    /// The types of the critical events that this release cannot read. Any fails the audit.
    pub unreadable: Vec<String>,
}

/// The verdict on one commit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AuditedCommit {
    /// Its id.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
    /// The email address of its author.
    pub author: String,
    /// What the log can show about it.
    pub coverage: Coverage,
    /// Whether it passes.
    pub ok: bool,
    /// Whose completed reviews cover it.
    pub reviewers: Vec<String>,
    /// The files that those reviewers were told of, but not shown.
    pub not_shown: Vec<NotShown>,
    /// Why it does not pass.
    pub problems: Vec<Problem>,
}

impl Docket {
    /// Checks that what landed is what was reviewed, for every commit that `git log` lists for `range`.
    ///
    /// A failed audit is not an error: look at [`Audit::ok`].
    pub fn audit(&self, range: &[impl ToString], options: &AuditOptions) -> Result<Audit> {
        let specs = Vec::from_iter(range.iter().map(ToString::to_string));
        let commits = whole_range(self.repo()?, &specs)?;
        let lines = &Lines::of(&commits);
        self.read(|snapshot| {
            let judge = || judge_each(self, snapshot, &commits, lines, options);
            let judged = match (options.signed, commits.len()) {
                (true, _) => judge_signed(Signers::required(self)?, snapshot, judge),
                (false, ..SHARED_COMMITS_MIN) => judge(),
                (false, _) => judge_on_two_cores(self, snapshot, &commits, lines, options),
            };
            Audit::of(judged?, snapshot)
        })
    }
}

/// Each commit is judged alone, so a second core can take half, as of the same event.
fn judge_on_two_cores(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    lines: &Lines,
    options: &AuditOptions,
) -> Result<Vec<AuditedCommit>> {
    let (older, newer) = commits.split_at(commits.len() / 2);
    let horizon = Horizon::Position(snapshot.head()?.events);
    let (store, dir) = (docket.store.dir(), docket.repo()?.git.dir());
    let judge_newer = || {
        let mut twin = Docket::open_store(store, dir);
        twin.horizon = horizon;
        twin.repo()?;
        twin.read(|snapshot| judge_each(&twin, snapshot, newer, lines, options))
    };
    let (newer, older) = both(judge_newer, || {
        judge_each(docket, snapshot, older, lines, options)
    });
    Ok(older?.into_iter().chain(newer?).collect())
}

/// An unsigned event can fail a commit, but never pass one.
///
/// A commit must pass on the signed events alone, and again once unsigned findings are added.
fn judge_signed(
    signers: Signers,
    snapshot: &Snapshot,
    judge: impl Fn() -> Result<Vec<AuditedCommit>>,
) -> Result<Vec<AuditedCommit>> {
    signers.with_trust(|trust| {
        let mut commits = snapshot.signed_only(trust.clone(), Unsigned::Ignored, &judge)?;
        let with_findings = snapshot.signed_only(trust, Unsigned::FindingsCount, &judge)?;
        for (commit, with_findings) in commits.iter_mut().zip(with_findings) {
            if commit.ok && !with_findings.ok {
                (commit.ok, commit.problems) = (false, with_findings.problems);
            }
        }
        Ok(commits)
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

pub fn judge_each(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    lines: &Lines,
    options: &AuditOptions,
) -> Result<Vec<AuditedCommit>> {
    let (task, mut done) = (docket.task("auditing", Some(commits.len() as u64)), 0);
    let mut assessor = Assessor::new(snapshot, docket.repo_if_any(), lines)?;
    assessor.reads_attempts = options.strict;
    assessor.each(commits, |commit, assessment| {
        done += 1;
        task.reach(done);
        let problems = options.judge(&assessment);
        let completed = assessment
            .covering_reviews()
            .into_iter()
            .filter(|it| it.is_completed());
        let reviewers = BTreeSet::from_iter(completed.map(|review| &review.reviewer));
        Ok(AuditedCommit {
            commit: commit.id.to_string(),
            subject: mask(commit.subject()).into_owned(),
            author: commit.author.clone(),
            coverage: assessment.coverage,
            ok: problems.is_empty(),
            reviewers: reviewers.into_iter().cloned().collect(),
            not_shown: assessment.not_shown(),
            problems,
        })
    })
}

impl Audit {
    pub(crate) fn of(commits: Vec<AuditedCommit>, snapshot: &Snapshot) -> Result<Self> {
        let unreadable = snapshot.mentioning(Mention::unreadable_critical())?;
        let unreadable = BTreeSet::from_iter(unreadable.into_iter().map(|it| it.event.kind));
        let count = |coverage| commits.iter().filter(|it| it.coverage == coverage).count() as u64;
        Ok(Self {
            ok: unreadable.is_empty() && commits.iter().all(|commit| commit.ok),
            coverage: Coverage::ALL.iter().map(|&it| (it, count(it))).collect(),
            events: snapshot.head()?.events,
            unreadable: unreadable.into_iter().collect(),
            commits,
        })
    }
}
