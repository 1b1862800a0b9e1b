//! Records what has happened on a pull request: all of it in one write, or nothing.

use std::collections::{BTreeSet, HashSet};

use docket_events::log::Draft;
use docket_events::{Body, Digest};
use serde::Serialize;

use super::address::Kind;
use super::anchors::anchors;
use super::api::Forge;
use super::branch::Branch;
use super::decide::{self, Approvable, Opened};
use super::held::{Held, Signed};
use super::pull::{Pull, Review};
use super::{gitea, github, wire};
use crate::audit::witness;
use crate::review::policy::InForce;
use crate::sharing::Signers;
use crate::{Docket, Result};

/// A pull request, and what the record gained from it just now.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PullSynced {
    pub number: u64,
    pub url: String,
    pub state: &'static str,
    pub head: String,
    pub base: String,
    pub from_fork: bool,
    pub merge_commit: Option<String>,
    pub events: usize,
    pub findings: usize,
    pub answers: usize,
    /// Fixes that were claimed, confirmed or taken back.
    pub fixes: usize,
    /// One for each commit and approver.
    pub approvals: usize,
    pub withdrawals: usize,
}

/// `remote` is the git remote whose forge has the pull request.
pub fn sync_pull(docket: &mut Docket, remote: Option<&str>, number: u64) -> Result<PullSynced> {
    let forge = Forge::open(docket, remote)?;
    let mut pull = wire::pull(&forge, number)?;
    read_conversation(docket, &forge, &mut pull)?;
    let mut branch = Branch::fetch(docket.repo()?, &forge.remote, &pull)?;
    let policy = InForce::read(branch.repo, &branch.into)?;
    record(docket, &pull, &mut branch, &policy)
}

pub fn read_conversation(docket: &Docket, forge: &Forge, pull: &mut Pull) -> Result<()> {
    let (_task, warn) = (
        docket.task("reading the pull request", None),
        |words: &str| docket.warn(words),
    );
    match forge.kind {
        Kind::Github => github::read(forge, pull, &warn)?,
        Kind::Gitea => gitea::read(forge, pull, &warn)?,
    }
    match wire::remarks(forge, pull.number)? {
        Ok(remarks) => pull.remarks = remarks,
        Err(refusal) => warn(&format!(
            "the comments on no line are left out: {}",
            refusal.why
        )),
    }
    wire::read_approvers(forge, pull, &warn)
}

pub fn record(
    docket: &Docket,
    pull: &Pull,
    branch: &mut Branch,
    policy: &InForce,
) -> Result<PullSynced> {
    if let Some(cause) = &policy.broken {
        docket.warn(&format!(
            "the policy of {} is broken, so its last sound version is used: {cause}",
            pull.base
        ));
    }
    let file = &*policy.file;
    let threads = Vec::from_iter(
        pull.threads
            .iter()
            .filter_map(|it| Opened::of(pull, it, file)),
    );
    let anchors = anchors(branch, &Vec::from_iter(threads.iter().map(|it| it.first)))?;
    let standing = Vec::from_iter(pull.reviews.iter().filter(|it| decide::stands(pull, it)));
    let mut approving = Vec::new();
    for review in standing
        .iter()
        .filter(|it| decide::may_approve(pull, it, file.bots()))
    {
        approving.push((*review, approvable(branch, review)?));
    }
    let diffs = HashSet::from_iter(branch.deltas.iter().map(|it| it.change.diff));
    let decide = |held: &Held| {
        let (mut events, mut unplaced, states) = (Vec::new(), Vec::new(), held.states(pull)?);
        for (thread, anchor) in threads.iter().zip(&anchors) {
            events.extend(thread.events(
                anchor,
                &held.threads(Digest::of(thread.reference()))?,
                &diffs,
            ));
        }
        let reference = |review: &Review| decide::approval_reference(pull, review);
        for (review, commits) in &approving {
            let held = held.approvals(reference(review))?;
            unplaced.extend((commits.is_none() && held.is_empty()).then(|| review.by.name()));
            events.extend(decide::approval(
                pull,
                review,
                commits.as_deref().unwrap_or_default(),
                &held,
            ));
        }
        // Gitea lets a review be deleted, and then only an earlier state names it.
        let earlier = states
            .iter()
            .flat_map(|it| &it.thread)
            .filter_map(|it| it.reference);
        for gone in BTreeSet::from_iter(earlier.chain(pull.reviews.iter().map(reference))) {
            if standing.iter().all(|it| reference(it) != gone) {
                events.extend(decide::withdrawals(&held.approvals(gone)?));
            }
        }
        let commits = branch.commits.iter().map(|it| it.id.to_string());
        events.extend(decide::state(pull, commits.collect(), states.last()));
        let synced = PullSynced::of(pull, &events);
        Ok((events, (synced, unplaced)))
    };
    let write =
        |signed: Option<&Signed>| docket.write(|snapshot| decide(&Held { snapshot, signed }));
    let (synced, unplaced) = match &policy.signers {
        None => write(None)?,
        Some(signers) => Signers::tracked(docket, signers)?.with_trust(|trust| {
            let paths = Vec::from_iter(branch.deltas.iter().flat_map(|it| it.change.paths()));
            write(Some(&Signed {
                trust,
                actor: &docket.actor()?.email,
                written: &docket.store.with_writer(|writer| Ok(writer.own_seqs()?))?,
                may_relay: &|actor| decide::may_relay(actor, file, &branch.commits, &paths),
            }))
        })?,
    };
    for name in unplaced {
        docket.warn(&format!("the approval of {name} is not recorded, since the forge no longer shows which commits it was of; ask for another"));
    }
    witness(docket, [branch.head.id.clone()]);
    Ok(synced)
}

/// The commits that a review was of, but for plain merges. `None` if that cannot be known.
fn approvable(branch: &mut Branch, review: &Review) -> Result<Option<Vec<Approvable>>> {
    let (repo, head) = (
        branch.repo,
        review.head.as_ref().filter(|_| !review.is_in_doubt),
    );
    let Some(commits) = head.map(|head| branch.as_of(head)).transpose()?.flatten() else {
        return Ok(None);
    };
    let deltas = repo.deltas(&Vec::from_iter(commits))?;
    let changing = commits
        .iter()
        .zip(deltas)
        .filter(|(_, delta)| !delta.is_plain_merge());
    changing
        .map(|(commit, delta)| Ok((commit.clone(), repo.measure(&delta)?)))
        .collect::<Result<_>>()
        .map(Some)
}

impl PullSynced {
    fn of(pull: &Pull, events: &[Draft]) -> Self {
        let count = |fits: fn(&Body) -> bool| events.iter().filter(|it| fits(&it.body)).count();
        Self {
            number: pull.number,
            url: pull.url.clone(),
            state: pull.state,
            head: pull.head.clone(),
            base: pull.base.clone(),
            from_fork: pull.is_from_fork,
            merge_commit: pull.merge.as_ref().and_then(|it| it.commit.clone()),
            events: events.len(),
            findings: count(|it| matches!(it, Body::FindingRaised(_))),
            answers: count(|it| matches!(it, Body::DispositionRecorded(_))),
            fixes: count(|it| matches!(it, Body::FindingsFollowed(_))),
            approvals: count(|it| matches!(it, Body::CommitApproved(it) if !it.withdrawn)),
            withdrawals: count(|it| matches!(it, Body::CommitApproved(it) if it.withdrawn)),
        }
    }
}
