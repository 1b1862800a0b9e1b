//! Why a commit landed.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::slice;

use chrono::TimeDelta;
use docket_events::{Body, Coverage, NotShown};
use docket_projections::{
    Approval, Call, Escape, Finding, Landing, Mention, MessageOnly, PullRequest, Redaction, Review,
    Snapshot, Waiver,
};
use serde::Serialize;

use super::Assessor;
use super::decide::parts::approvals;
use super::decide::{Assessment, AuditOptions, Lines, Problem};
use super::range::judge;
use super::scope::lines_where_landed;
use super::sources::{Source, ancestors, reviews_of};
use super::trail::Tracker;
use crate::git::{CommitId, CommitObject, Repo};
use crate::lookup::{self, Located};
use crate::review::policy::InForce;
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
    /// The defects that it, or a source, let through. Those that were withdrawn are left out.
    pub escapes: Vec<Escape>,
    /// Who wrote the line, if the question was about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<Line>,
}

/// A line of a file, followed through squashes and other rewrites to the commit that wrote it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Line {
    /// The file that was asked about, from the top of the repository.
    pub path: String,
    /// The line that was asked about.
    pub line: u32,
    /// The commit that wrote it.
    pub commit: String,
    /// The file's path in that commit.
    pub written_path: String,
    /// The line's number in that commit, if this clone has that version of the file.
    pub written_line: Option<u32>,
    /// If that commit is a squash whose files this clone lacks, its sources that may have written it.
    pub among: Vec<String>,
    /// The findings at or near the line, nearest first.
    pub findings: Vec<Finding>,
    /// The story of the commit that wrote it, unless that is the commit that git blames.
    pub story: Option<Box<Why>>,
}

impl Docket {
    /// Why a commit landed. Outside a repository, `revision` must be a commit id or the start of one.
    ///
    /// Given `FILE:LINE`, it is about the commit that git blames, and [`Why::line`] tells who wrote it.
    pub fn why(&self, revision: &str) -> Result<Why> {
        let why =
            self.read(
                |snapshot| match (self.repo_if_any(), lookup::file_and_line(revision)) {
                    (Some(repo), Some(asked)) => story_of_line(self, snapshot, repo, asked),
                    _ => story(self, snapshot, &lookup::commit(self, snapshot, revision)?),
                },
            )?;
        if why.record_only {
            self.warn(
                "this answer rests on the record alone, since no repository here has the commit",
            );
        }
        Ok(why)
    }
}

fn story_of_line(
    docket: &Docket,
    snapshot: &Snapshot,
    repo: &Repo,
    (file, line): (&str, u32),
) -> Result<Why> {
    let (blamed, lines) = (repo.blame(file, line)?, Lines::default());
    let mut why = story(
        docket,
        snapshot,
        &lookup::commit(docket, snapshot, &blamed.commit)?,
    )?;
    let mut tracker = Tracker::new(snapshot, repo, &lines)?;
    let trail = tracker.trail(blamed)?;
    let (writer, reviews) = (trail.writer(), tracker.reviews(&trail.commits())?);
    let places = Vec::from_iter(trail.stops().filter_map(|stop| stop.line.clone()));
    let id = &writer.commit.record.id;
    let written =
        (*id != why.commit).then(|| story(docket, snapshot, &lookup::recorded(repo, id)?));
    why.line = Some(Line {
        path: repo.path_from_top(file),
        line,
        commit: id.clone(),
        written_path: writer.path.clone(),
        written_line: writer.line.as_ref().map(|it| it.line),
        among: trail.among.clone(),
        findings: tracker.versions.findings_near(&reviews, &places)?,
        story: written.transpose()?.map(Box::new),
    });
    Ok(why)
}

pub fn story(docket: &Docket, snapshot: &Snapshot, commit: &Located) -> Result<Why> {
    story_under(
        docket,
        snapshot,
        commit,
        (Vec::new(), &AuditOptions::default()),
    )
}

/// The story, ending on the verdict of an audit of the history of `tips`, or else of `HEAD`.
pub fn story_under(
    docket: &Docket,
    snapshot: &Snapshot,
    commit: &Located,
    (tips, options): (Vec<CommitId>, &AuditOptions),
) -> Result<Why> {
    let mut lines = Lines::default();
    // Finding the merge that brought it costs a walk of the history, so only a policy is worth it.
    if let (Some(repo), Located::InRepo(commit)) = (docket.repo_if_any(), commit)
        && InForce::read(repo, "HEAD")?.file.has_policy()
    {
        lines = lines_where_landed(repo, slice::from_ref(commit))?;
    }
    lines.tips = tips;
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
    let is_stricter = is_signed || options.strict || options.signed || options.reviewer.is_some();
    if let Some(commit) = object.filter(|_| is_stricter)
        && let Some(judged) =
            judge(docket, snapshot, slice::from_ref(commit), &lines, options)?.pop()
    {
        why.approvals.retain(|it| judged.approvers.contains(&it.by));
        (why.ok, why.problems) = (judged.ok, judged.problems);
    }
    Ok(why)
}

/// The story of each of these commits of the repository.
pub fn stories(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    lines: &Lines,
) -> Result<Vec<Why>> {
    let mut for_sources = Assessor::new(snapshot, docket.repo_if_any(), lines)?;
    let mut assessor = Assessor::new(snapshot, docket.repo_if_any(), lines)?;
    assessor.each(commits, |commit, assessment| {
        tell(snapshot, &mut for_sources, assessment, Some(commit))
    })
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
            .map(|commit| assessor.censor.subject(&commit.message))
            .or_else(|| assessment.subject()),
        author: assessment.author().map(|it| assessor.censor.name(it)),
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
        escapes: Vec::new(),
        line: None,
    };
    let (mut reviews, mut escapes, told) = (BTreeMap::new(), Vec::new(), Rc::new(assessment));
    let (sources, mut commits): (_, Vec<_>) = ancestors(assessor, &told)?.into_iter().unzip();
    why.sources = sources;
    commits.insert(0, told);
    for commit in &commits {
        for review in reviews_of(snapshot, commit)? {
            reviews.entry(review.record.order).or_insert(review);
        }
        add_lead_up(snapshot, commit, &mut why)?;
        for request in &commit.record.pull_requests {
            if !why.pull_requests.contains(request) {
                why.pull_requests.push(request.clone());
            }
        }
        escapes.extend(&commit.record.escapes);
    }
    escapes.sort_unstable();
    escapes.dedup();
    why.escapes = snapshot.standing_escapes(&escapes)?;
    why.escapes.sort_by_key(|escape| escape.at);
    why.reviews = reviews.into_values().collect();
    why.plans.sort_by_key(|plan| plan.record.order);
    why.reason_calls.sort_by_key(|call| call.order);
    why.reason_calls.dedup_by_key(|call| call.id);
    let ids = why.reviews.iter().chain(&why.plans).map(|review| review.id);
    let ids = ids.chain(why.reason_calls.iter().map(|call| call.id));
    let commits = commits.iter().map(|it| Mention::commit(&it.record.id));
    why.redactions = snapshot.redactions_of(ids.map(Mention::id).chain(commits))?;
    Ok(why)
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
