//! Why a commit landed.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::rc::Rc;
use std::slice;

use chrono::TimeDelta;
use docket_events::{Body, Coverage, NotShown, Rewrite};
use docket_projections::{
    Approval, Call, Landing, Mention, MessageOnly, PullRequest, Redaction, Review, Rewritten,
    Snapshot, Waiver,
};
use serde::Serialize;

use super::Assessor;
use super::decide::parts::approvals;
use super::decide::{Assessment, AuditOptions, Lines, Problem};
use super::range::judge;
use super::scope::lines_where_landed;
use crate::git::{CommitId, CommitObject};
use crate::lookup::{self, Located};
use crate::review::policy::InForce;
use crate::text::mask;
use crate::{Docket, Result};

/// The story of one commit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// Its id.
    pub commit: String,
    /// The first line of its message, if the repository or the log has it.
    pub subject: Option<String>,
    /// The email address of its author, if the repository or the log has it.
    pub author: Option<String>,
    /// What the log can show about it.
    pub coverage: Coverage,
    /// Whether it passes a plain audit.
    pub ok: bool,
    /// Why it does not.
    pub problems: Vec<Problem>,
    /// Whether the answer rests on the log alone, since no repository here has the commit.
    pub record_only: bool,
    /// The files that its reviewers were told of, but not shown.
    pub not_shown: Vec<NotShown>,
    /// How the hook saw it land.
    pub landing: Option<Landing>,
    /// Its reviews, its earlier attempts and those of its sources, oldest first.
    pub reviews: Vec<Review>,
    /// The commits that it was made from, nearest first.
    pub sources: Vec<Source>,
    /// The plans that were reviewed on the way to it.
    pub plans: Vec<Review>,
    /// The reason calls made in its worktree since the commit before it, oldest first.
    pub reason_calls: Vec<Call>,
    /// Who has waived it, or a commit that it is the same patch as.
    pub waivers: Vec<Waiver>,
    /// The approvals that count for it, or for a commit that it is the same patch as.
    pub approvals: Vec<Approval>,
    /// Responses that are known from its message only.
    pub message_only: Vec<MessageOnly>,
    /// The imported pull requests that it, or a source, belongs to.
    pub pull_requests: Vec<PullRequest>,
    /// The secrets that were erased from this story.
    pub redactions: Vec<Redaction>,
}

/// A commit that another was made from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// Its id.
    pub commit: String,
    /// The first line of its message, if the log has it.
    pub subject: Option<String>,
    /// Its own coverage.
    pub coverage: Coverage,
    /// The commit that it went into.
    pub into: String,
    /// The operation that git reported; none if it was recognised from content, or named elsewhere.
    pub via: Option<Rewrite>,
    /// Whether that commit is the same patch as its sources.
    pub same_patch: bool,
}

impl Docket {
    /// Why a commit landed. Outside a repository, `revision` must be a commit id or the start of one.
    pub fn why(&self, revision: &str) -> Result<Why> {
        let blamed = match (self.repo_if_any(), file_and_line(revision)) {
            (Some(repo), Some((file, line))) => Some(repo.blame(file, line)?),
            _ => None,
        };
        let why = self.read(|snapshot| {
            let located = lookup::commit(self, snapshot, blamed.as_deref().unwrap_or(revision))?;
            story(self, snapshot, &located)
        })?;
        if why.record_only {
            self.warn(
                "this answer rests on the record alone, since no repository here has the commit",
            );
        }
        Ok(why)
    }
}

pub fn story(docket: &Docket, snapshot: &Snapshot, commit: &Located) -> Result<Why> {
    let mut lines = Lines::default();
    // Finding the merge that brought it costs a walk of the history, so only a policy is worth it.
    if let (Some(repo), Located::InRepo(commit)) = (docket.repo_if_any(), commit)
        && InForce::read(repo, "HEAD")?.file.has_policy()
    {
        lines = lines_where_landed(repo, slice::from_ref(commit))?;
        lines.tips.clear();
    }
    let mut assessor = Assessor::new(snapshot, docket.repo_if_any(), &lines)?;
    let (assessment, object) = match commit {
        Located::InRepo(commit) => (assessor.one(commit)?, Some(&**commit)),
        Located::OnRecord(id) => (assessor.recorded(id)?, None),
    };
    let is_signed = assessment
        .judged
        .as_ref()
        .is_some_and(|it| it.by.signers.is_some());
    let mut why = tell(snapshot, &mut assessor, assessment, object)?;
    if let Some(commit) = object.filter(|_| is_signed)
        && let Some(judged) = judge(
            docket,
            snapshot,
            slice::from_ref(commit),
            &lines,
            &AuditOptions::default(),
        )?
        .pop()
    {
        why.approvals.retain(|it| judged.approvers.contains(&it.by));
        (why.ok, why.problems) = (judged.ok, judged.problems);
    }
    Ok(why)
}

/// The story of each of these commits of the repository.
pub fn stories(docket: &Docket, snapshot: &Snapshot, commits: &[CommitObject]) -> Result<Vec<Why>> {
    let lines = Lines::of(commits);
    let mut for_sources = Assessor::new(snapshot, docket.repo_if_any(), &lines)?;
    let mut assessor = Assessor::new(snapshot, docket.repo_if_any(), &lines)?;
    assessor.each(commits, |commit, assessment| {
        tell(snapshot, &mut for_sources, assessment, Some(commit))
    })
}

fn file_and_line(typed: &str) -> Option<(&str, u32)> {
    let (file, line) = typed
        .rsplit_once(':')
        .filter(|(file, _)| !file.is_empty() && !file.starts_with(':'))?;
    Some((file, line.parse().ok()?))
}

fn tell(
    snapshot: &Snapshot,
    assessor: &mut Assessor,
    assessment: Assessment,
    object: Option<&CommitObject>,
) -> Result<Why> {
    let problems = AuditOptions::default().judge(&assessment);
    let record = &assessment.record;
    let mut why = Why {
        commit: record.id.clone(),
        subject: object
            .map(|commit| mask(commit.subject()).into_owned())
            .or_else(|| subject(&assessment)),
        author: (object.map(|commit| commit.author.clone()))
            .or_else(|| record.landing().map(|landing| landing.author.clone()))
            .or_else(|| {
                assessment
                    .reviews
                    .first()
                    .map(|review| review.author.clone())
            }),
        coverage: assessment.coverage,
        ok: problems.is_empty(),
        problems,
        record_only: object.is_none(),
        not_shown: assessment.not_shown(),
        landing: record.landing().cloned(),
        reviews: Vec::new(),
        sources: Vec::new(),
        plans: Vec::new(),
        reason_calls: match object.filter(|_| record.landings.is_empty()) {
            Some(commit) => calls_before_unseen_landing(snapshot, commit, &assessment)?,
            None => Vec::new(),
        },
        waivers: assessment.all_waivers(),
        approvals: approvals(&assessment),
        message_only: record.message_only.clone(),
        pull_requests: Vec::new(),
        redactions: Vec::new(),
    };
    let mut reviews = BTreeMap::new();
    let mut seen = HashSet::from([record.id.clone()]);
    let mut queue = VecDeque::from([Rc::new(assessment)]);
    while let Some(commit) = queue.pop_front() {
        for review in reviews_of(snapshot, &commit)? {
            reviews.entry(review.record.order).or_insert(review);
        }
        add_lead_up(snapshot, &commit, &mut why)?;
        for request in &commit.record.pull_requests {
            if !why.pull_requests.contains(request) {
                why.pull_requests.push(request.clone());
            }
        }
        for (source, assessment) in sources_of(assessor, &commit)? {
            if seen.insert(source.commit.clone()) {
                why.sources.push(source);
                queue.push_back(assessment);
            }
        }
    }
    why.reviews = reviews.into_values().collect();
    why.plans.sort_by_key(|plan| plan.record.order);
    why.reason_calls.sort_by_key(|call| call.order);
    why.reason_calls.dedup_by_key(|call| call.id);
    let ids = why.reviews.iter().chain(&why.plans).map(|review| review.id);
    let ids = ids.chain(why.reason_calls.iter().map(|call| call.id));
    let commits = seen.iter().map(|id| Mention::commit(id));
    why.redactions = snapshot.redactions_of(ids.map(Mention::id).chain(commits))?;
    Ok(why)
}

/// The reviews of a commit's diff, and its earlier attempts.
fn reviews_of(snapshot: &Snapshot, commit: &Assessment) -> Result<Vec<Review>> {
    let (mut reviews, id) = (commit.reviews.clone(), &commit.record.id);
    for review in &mut reviews {
        // One review can let several commits through; in this story it is this one's.
        let let_through = commit
            .record
            .landings
            .iter()
            .any(|landing| landing.review == Some(review.id));
        if let_through || commit.unlinked_reviews.contains(&review.id) {
            review.commit = Some(id.clone());
            review
                .findings
                .iter_mut()
                .for_each(|finding| finding.commit = Some(id.clone()));
        }
    }
    for attempt in commit
        .record
        .landings
        .iter()
        .flat_map(|landing| &landing.attempts)
    {
        reviews.extend(snapshot.review(*attempt)?);
    }
    Ok(reviews)
}

/// Adds what happened in the commit's worktree since the commit before it.
fn add_lead_up(snapshot: &Snapshot, commit: &Assessment, why: &mut Why) -> Result<()> {
    for landing in &commit.record.landings {
        for stored in snapshot.leading_up_to(landing)? {
            if let Some(Body::ReasonCalled(_)) = stored.body {
                why.reason_calls.extend(snapshot.call(stored.event.id)?);
            } else if let Some(Body::ReviewStarted(_)) = stored.body {
                why.plans.extend(
                    snapshot
                        .review(stored.event.id)?
                        .filter(|plan| plan.outcome.is_some()),
                );
            }
        }
    }
    Ok(())
}

/// The calls made while the commit's parent was checked out, up to the time of the commit.
///
/// A gate review of the commit tells which worktree it came from. Without one, the calls are
/// those of its author.
fn calls_before_unseen_landing(
    snapshot: &Snapshot,
    commit: &CommitObject,
    assessment: &Assessment,
) -> Result<Vec<Call>> {
    let gated = assessment
        .reviews
        .iter()
        .find(|review| assessment.unlinked_reviews.contains(&review.id));
    let mut calls = snapshot.calls_on(commit.parents.first().map(|id| &**id))?;
    // Git keeps whole seconds.
    calls.retain(|call| call.at - commit.committed_at < TimeDelta::seconds(1));
    calls.retain(|call| match gated {
        Some(review) => {
            (call.order.1, &call.worktree)
                == (review.record.order.1, &review.record.started.worktree)
        }
        None => call.actor.eq_ignore_ascii_case(&commit.author),
    });
    Ok(calls)
}

fn sources_of(
    assessor: &mut Assessor,
    commit: &Assessment,
) -> Result<Vec<(Source, Rc<Assessment>)>> {
    let (links, mut sources) = (&commit.record.rewritten, Vec::new());
    let mut add = |assessment: Rc<Assessment>, via: Option<Rewrite>| {
        let id = &assessment.record.id;
        let source = Source {
            commit: id.clone(),
            subject: subject(&assessment),
            coverage: assessment.coverage,
            into: commit.record.id.clone(),
            via,
            same_patch: commit.same_as.iter().any(|it| it.record.id == *id),
        };
        sources.push((source, assessment));
    };
    for source in &commit.same_as {
        let proves =
            |link: &&Rewritten| link.same_patch && link.sources.contains(&source.record.id);
        add(
            Rc::clone(source),
            links.iter().find(proves).and_then(|link| link.via),
        );
    }
    // A rebase's own report supersedes the amends that it made on the way.
    let is_rebased =
        (links.iter()).any(|it| it.via == Some(Rewrite::Rebase) && it.sources.len() > 1);
    for link in links
        .iter()
        .filter(|it| !(is_rebased && it.via == Some(Rewrite::Amend)))
    {
        for id in &link.sources {
            add(assessor.source(&CommitId::new(id))?, link.via);
        }
    }
    commit
        .claimed
        .iter()
        .for_each(|source| add(Rc::clone(source), None));
    Ok(sources)
}

fn subject(commit: &Assessment) -> Option<String> {
    let landed = commit
        .record
        .landing()
        .map(|landing| landing.subject.clone());
    landed.or_else(|| commit.reviews.last().map(|review| review.subject.clone()))
}
