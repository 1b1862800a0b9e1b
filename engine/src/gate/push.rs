//! The gate at the push, and what a push would meet now.

use std::collections::HashSet;

use docket_projections::{Finding, Review, Snapshot};
use serde::Serialize;

use super::background;
use crate::audit::decide::{AuditOptions, ProblemKind};
use crate::audit::{AuditedCommit, Lines, judge, judge_each};
use crate::git::{CommitId, CommitObject, Repo};
use crate::review::when::When;
use crate::{Docket, Error, Result};

/// What only other people can give, and only once a branch is pushed.
const LEFT_TO_OTHERS: [ProblemKind; 3] = [
    ProblemKind::Approvals,
    ProblemKind::ReviewedBy,
    ProblemKind::Disputed,
];

/// Where the commits that have not been pushed stand.
#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    pub when: When,
    /// Whether a push would pass with no more reviews or answers.
    pub ok: bool,
    /// How many commits it would send.
    pub unpushed: usize,
    /// The reviews that are running.
    pub under_way: Vec<Review>,
    /// The findings that need an answer.
    pub findings: Vec<Finding>,
    /// The commits that would fail.
    pub failing: Vec<AuditedCommit>,
    /// The types of the critical events that this release cannot read.
    pub unreadable: Vec<String>,
}

/// The commits that a push sends to one ref.
struct Sent {
    commits: Vec<CommitObject>,
    is_to_trunk: bool,
}

/// `refs` is what git gives a `pre-push` hook. `None` if this clone reviews at the commit.
pub fn gate_push(
    docket: &Docket,
    remote: &str,
    refs: &str,
    mut report: impl FnMut(&Review),
) -> Result<Option<Standing>> {
    let (repo, mut all) = (docket.repo()?, Vec::new());
    for [new, name, old] in updates(refs) {
        if let Some(tip) = repo.objects.commit(new)? {
            all.push(sent(
                repo,
                &tip.id,
                (remote, name),
                repo.objects.commit(old)?.map(|it| it.id),
            )?);
        }
    }
    if When::of(repo.config()?)? == When::Commit || all.iter().all(|it| it.commits.is_empty()) {
        return Ok(None);
    }
    for sent in &all {
        if docket
            .read(|snapshot| failing(docket, snapshot, sent))?
            .is_empty()
        {
            continue;
        }
        let _lock = background::take_over(docket, &sent.commits)?;
        // A commit that passes, as a waived one may, is not reviewed.
        let failing = docket.read(|snapshot| failing(docket, snapshot, sent))?;
        let failing = HashSet::<_>::from_iter(failing.iter().map(|it| &*it.commit));
        let wanted = Vec::from_iter(
            sent.commits
                .iter()
                .filter(|it| failing.contains(&*it.id))
                .cloned(),
        );
        if !wanted.is_empty() && !background::review(docket, &wanted, &mut report)? {
            return Err(Error::refused(
                "the reviews were interrupted, so nothing was pushed",
            ));
        }
    }
    standing(docket, &all).map(Some)
}

/// The new id, name and old id of each ref of a push that may hold code.
pub(crate) fn updates(refs: &str) -> impl Iterator<Item = [&str; 3]> {
    let updates = refs
        .lines()
        .filter_map(|line| Vec::from_iter(line.split(' ')).last_chunk().copied());
    updates.filter(|[_, name, _]| {
        !name.starts_with("refs/docket/") && !name.starts_with("refs/notes/")
    })
}

/// As if `HEAD` were pushed to the branch of its name.
pub fn status(docket: &Docket) -> Result<Standing> {
    let repo = docket.repo()?;
    let name = repo
        .git
        .text(&["symbolic-ref", "-q", "HEAD"])
        .unwrap_or_default();
    let remote = repo.git.text(&[
        "for-each-ref",
        "--count=1",
        "--format=%(push:remotename)",
        &name,
    ])?;
    let remote = if remote.is_empty() || name.is_empty() {
        "origin"
    } else {
        &remote
    };
    let head = repo
        .head()?
        .map(|tip| sent(repo, &tip, (remote, &name), None));
    standing(docket, &Vec::from_iter(head.transpose()?))
}

fn sent(
    repo: &Repo,
    tip: &CommitId,
    (remote, name): (&str, &str),
    old: Option<CommitId>,
) -> Result<Sent> {
    let default = repo
        .git
        .text(&["symbolic-ref", "-q", &format!("refs/remotes/{remote}/HEAD")])
        .unwrap_or_default();
    let is_trunk = |branch: &str| {
        ["main", "master"].contains(&branch) || default == format!("refs/remotes/{remote}/{branch}")
    };
    let is_to_trunk = name.strip_prefix("refs/heads/").is_some_and(is_trunk);
    let commits = if is_to_trunk {
        // Being on some other branch of a remote is not enough for the trunk.
        let tracking = name.replacen("refs/heads/", &format!("refs/remotes/{remote}/"), 1);
        let last_seen = repo.objects.commit(&tracking)?.map(|it| it.id);
        repo.since(tip, &Vec::from_iter(old.as_ref().or(last_seen.as_ref())))?
    } else {
        repo.unpushed(tip, old.as_ref())?
    };
    Ok(Sent {
        commits,
        is_to_trunk,
    })
}

fn failing(docket: &Docket, snapshot: &Snapshot, sent: &Sent) -> Result<Vec<AuditedCommit>> {
    let (lines, judge) = (
        Lines::of(&sent.commits),
        if sent.is_to_trunk { judge } else { judge_each },
    );
    let mut judged = judge(
        docket,
        snapshot,
        &sent.commits,
        &lines,
        &AuditOptions::default(),
    )?;
    for commit in judged.iter_mut().filter(|_| !sent.is_to_trunk) {
        commit
            .problems
            .retain(|it| !LEFT_TO_OTHERS.contains(&it.kind));
    }
    judged.retain(|it| !it.problems.is_empty());
    Ok(judged)
}

fn standing(docket: &Docket, all: &[Sent]) -> Result<Standing> {
    let (when, origin) = (When::of(docket.repo()?.config()?)?, docket.store.origin()?);
    docket.read(|snapshot| {
        let (mut failed, mut under_way, mut findings) =
            (Vec::<AuditedCommit>::new(), Vec::new(), Vec::new());
        for sent in all {
            let mut more = failing(docket, snapshot, sent)?;
            more.retain(|it| failed.iter().all(|held| held.commit != it.commit));
            failed.extend(more);
        }
        for review in origin
            .map(|it| snapshot.running_reviews(it))
            .transpose()?
            .unwrap_or_default()
        {
            // One whose key is free has lost its process.
            under_way.extend(
                docket
                    .store
                    .try_lock_key(&review.key)?
                    .is_none()
                    .then_some(review),
            );
        }
        let mut review: Option<Review> = None;
        for id in failed
            .iter()
            .flat_map(|it| &it.problems)
            .filter_map(|it| it.finding)
        {
            if review.as_ref().is_none_or(|it| it.finding(id).is_none()) {
                review = snapshot.review_of_finding(id)?;
            }
            findings.extend(review.as_ref().and_then(|it| it.finding(id)).cloned());
        }
        let unreadable = snapshot.unreadable_critical()?;
        let unpushed =
            HashSet::<_>::from_iter(all.iter().flat_map(|it| &it.commits).map(|it| &it.id)).len();
        Ok(Standing {
            when,
            ok: failed.is_empty() && unreadable.is_empty(),
            unpushed,
            under_way,
            findings,
            failing: failed,
            unreadable,
        })
    })
}
