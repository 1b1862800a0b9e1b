//! The gate: review a change once, and decide each attempt to commit it.

use std::ops::ControlFlow;

use docket_events::log::Draft;
use docket_events::{
    Change, CommitAllowed, CommitRefused, DispositionRecorded, FindingSettled, Outcome, Purpose,
    QuestionId, Refusal, ReviewStarted, Settlement, Status, Via, make,
};
use docket_projections::{Filter, Finding, Mention, Review, Snapshot};
use uuid::Uuid;

use super::subject::{Obstacle, Subject};
use crate::git::Delta;
use crate::progress::Task;
use crate::reviewer::{Finished, Reviewer, conclude_abandoned};
use crate::rules::gate::{Decision, Standing, binding_review, decide};
use crate::rules::message::Message;
use crate::rules::settle::{is_earlier_attempt, settle};
use crate::store::{Follow, KeyLock};
use crate::{Docket, Error, Result};

const PRECEDENTS_MAX: usize = 3;
const PRECEDENT_PATHS_MAX: usize = 100;

/// A commit that someone wants to make.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub delta: Delta,
    pub message: Message,
    /// The email address of its author.
    pub author: String,
    /// A reviewer to use in place of the configured one.
    pub reviewer: Option<String>,
    /// The coding agent's own id for its run.
    pub agent_run: Option<String>,
}

/// What the gate made of an attempt.
#[derive(Debug)]
pub enum Gated {
    /// A merge that adds nothing of its own.
    NothingToReview,
    Allowed {
        review: Uuid,
    },
    Refused(Box<Refused>),
}

/// A refusal, with all that the author needs in order to answer it.
#[derive(Debug)]
pub struct Refused {
    pub refusal: Refusal,
    pub questions: Vec<QuestionId>,
    pub review: Review,
    pub message: Message,
    /// How the same questions were answered before, on these paths.
    pub precedents: Vec<Finding>,
}

/// The review that an attempt rests on, with its key still held.
struct Reviewed {
    review: Finished,
    is_retry: bool,
    held: KeyLock,
}

/// Decides an attempt to commit, and records the decision.
pub fn gate(docket: &Docket, proposal: Proposal) -> Result<Gated> {
    if proposal.delta.is_plain_merge() {
        return Ok(Gated::NothingToReview);
    }
    let message = proposal.message.clone();
    let reviewed = match obtain_review(docket, proposal)? {
        Ok(reviewed) => reviewed,
        Err(Obstacle { refusal, error }) => {
            let refused = make!(CommitRefused { refusal, text.message: message.written, text.detail: Some(error.to_string()) });
            docket
                .store
                .append(docket.actor()?, [Draft::new(refused)])?;
            return Err(error);
        }
    };
    let review = &reviewed.review;
    let findings: Vec<_> = review
        .findings
        .iter()
        .map(|(_, question)| *question)
        .collect();
    let standing = Standing {
        outcome: review.concluded.outcome,
        findings: &findings,
        unsettled: &review.concluded.unsettled,
    };
    let decision = decide(standing, &message.responses, reviewed.is_retry);
    // A commit that is let through is about to land, and its landing brings the views along.
    let follow = if matches!(decision, Decision::Allow(_)) {
        Follow::Later
    } else {
        Follow::Now
    };
    record(docket, &reviewed, follow, |snapshot| {
        decision_events(snapshot, &reviewed, &decision, &message)
    })?;
    if !findings.is_empty() {
        trace_disposition(&findings, &message, &decision);
    }
    let Decision::Refuse(refusal, questions) = decision else {
        if review.concluded.outcome == Outcome::Unreviewed {
            let warning = "the reviewer failed again, so this commit lands as unreviewed";
            docket.store.progress.warn(warning);
        }
        return Ok(Gated::Allowed { review: review.id });
    };
    docket.read(|snapshot| {
        let review = recorded(snapshot, review.id)?;
        let precedents = precedents(snapshot, &review)?;
        let (questions, message) = (questions.clone(), message.clone());
        Ok(Gated::Refused(Box::new(Refused {
            refusal,
            questions,
            review,
            message,
            precedents,
        })))
    })
}

/// Reviews a commit ahead of time, as its first attempt. `None` if there is nothing to review.
pub fn preview(docket: &Docket, proposal: Proposal) -> Result<Option<Review>> {
    if proposal.delta.is_plain_merge() {
        return Ok(None);
    }
    let reviewed = obtain_review(docket, proposal)?.map_err(|obstacle| obstacle.error)?;
    record(docket, &reviewed, Follow::Now, |_| Ok(Vec::new()))?;
    docket.read(|snapshot| recorded(snapshot, reviewed.review.id).map(Some))
}

/// A review that is known to be in the log.
pub fn recorded(snapshot: &Snapshot, review: Uuid) -> Result<Review> {
    snapshot
        .review(review)?
        .ok_or_else(|| docket_projections::ViewError::Garbled.into())
}

fn obtain_review(docket: &Docket, proposal: Proposal) -> Result<Result<Reviewed, Obstacle>> {
    let repo = docket.repo()?;
    let reviewer = Reviewer::configured(repo.config()?, proposal.reviewer.as_deref())?;
    let subject = match Subject::staged(repo, proposal.delta, proposal.message, proposal.author)? {
        Ok(subject) => subject,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    let mut request = subject.request(repo, Purpose::Gate, reviewer.kind, &reviewer.name);
    request.agent_run = proposal.agent_run;

    // Only a review that had ended before this attempt began can have been read by its author.
    let free = docket.store.try_lock_key(&request.key)?;
    let seen = standing_review(docket, &request)?;
    let (held, standing) = match free {
        Some(held) => (held, seen.clone()),
        None => {
            let _task = Task::begin(
                &*docket.store.progress,
                "waiting for the same review in another process",
                None,
            );
            (
                docket.store.lock_key(&request.key)?,
                standing_review(docket, &request)?,
            )
        }
    };
    let is_retry = standing
        .as_ref()
        .is_some_and(|standing| seen.is_some_and(|seen| seen.id == standing.id));
    // The retry that an agent's door let through a moment ago has had its one more try.
    let has_passed_door = |review: &Review| {
        docket
            .ticket
            .get()
            .is_some_and(|ticket| ticket.review == Some(review.id))
            && review
                .decisions
                .last()
                .is_some_and(|decision| decision.refusal.is_none())
    };
    match standing {
        Some(failed)
            if is_retry
                && failed.outcome == Some(Outcome::Unreviewed)
                && !has_passed_door(&failed) =>
        {
            request.retry_of = Some(failed.id)
        }
        Some(review) => {
            return Ok(Ok(Reviewed {
                review: as_finished(review),
                is_retry,
                held,
            }));
        }
        None => {}
    }
    let review = subject.review(docket, &reviewer, request, &held)?;
    let is_retry = is_retry && review.concluded.outcome == Outcome::Unreviewed;
    Ok(Ok(Reviewed {
        review,
        is_retry,
        held,
    }))
}

fn standing_review(docket: &Docket, request: &ReviewStarted) -> Result<Option<Review>> {
    let mut reviews = docket.read(|snapshot| Ok(snapshot.reviews_of_diff(&request.change)?))?;
    let origin = docket.store.origin()?;
    reviews.retain(|review| Some(review.origin()) == origin);
    Ok(binding_review(request, reviews))
}

fn as_finished(review: Review) -> Finished {
    Finished {
        id: review.id,
        findings: review
            .findings
            .iter()
            .map(|finding| (finding.id, finding.question))
            .collect(),
        started: review.source.started,
        concluded: review.source.concluded.unwrap_or_default(),
        drafts: Vec::new(),
    }
}

/// Appends the review, what it settles, and `more`, in one batch.
fn record(
    docket: &Docket,
    reviewed: &Reviewed,
    follow: Follow,
    more: impl Fn(&Snapshot) -> Result<Vec<Draft>>,
) -> Result<()> {
    let review = &reviewed.review;
    docket.store.write_and(follow, docket.actor()?, |snapshot| {
        let mut drafts = conclude_abandoned(docket, snapshot, &reviewed.held, Some(review.id))?;
        if !review.drafts.is_empty() {
            drafts.extend_from_slice(&review.drafts);
            let attempts = earlier_attempts(docket, snapshot, &review.started.change)?;
            drafts.extend(
                attempts
                    .iter()
                    .flat_map(|earlier| settlements(earlier, review)),
            );
        }
        drafts.extend(more(snapshot)?);
        Ok((drafts, ()))
    })
}

/// This worktree's tries at `change` that never landed, oldest first.
pub fn earlier_attempts(
    docket: &Docket,
    snapshot: &Snapshot,
    change: &Change,
) -> Result<Vec<Review>> {
    let (origin, worktree) = (docket.store.origin()?, docket.repo()?.worktree());
    let mut reviews = snapshot.reviews_mentioning(Mention::gate_parent(change.parent()))?;
    reviews.retain(|review| {
        Some(review.origin()) == origin && is_earlier_attempt(review, &worktree, change)
    });
    Ok(reviews)
}

fn settlements(earlier: &Review, later: &Finished) -> Vec<Draft> {
    let open = earlier
        .findings
        .iter()
        .filter(|finding| finding.status == Status::Open);
    let settled = open.filter_map(|finding| {
        let settlement = settle(
            finding.question,
            &earlier.source.started,
            &later.started,
            &later.concluded,
        )?;
        let same = later
            .findings
            .iter()
            .find(|(_, question)| *question == finding.question);
        let successor = same
            .filter(|_| settlement == Settlement::Repeated)
            .map(|(id, _)| *id);
        Some(make!(FindingSettled {
            review: earlier.id,
            finding: finding.id,
            settlement,
            by_review: later.id,
            successor
        }))
    });
    settled.map(Draft::new).collect()
}

fn decision_events(
    snapshot: &Snapshot,
    reviewed: &Reviewed,
    decision: &Decision,
    message: &Message,
) -> Result<Vec<Draft>> {
    let (review, retry) = (&reviewed.review, reviewed.is_retry);
    let answers = match decision {
        Decision::Allow(answers) => answers,
        Decision::Refuse(refusal, questions) => {
            return Ok(vec![Draft::new(make!(CommitRefused {
                review: Some(review.id),
                refusal: *refusal,
                questions: questions.clone(),
                retry,
                text.message: message.written.clone(),
            }))]);
        }
    };
    let held = if answers.is_empty() {
        None
    } else {
        snapshot.review(review.id)?
    };
    let mut drafts = Vec::new();
    for (&(finding, _), (disposition, response)) in review.findings.iter().zip(answers) {
        // An amend that keeps its responses has nothing new to say.
        let is_recorded = held
            .as_ref()
            .and_then(|held| held.finding(finding))
            .is_some_and(|held| {
                let reason = crate::rules::mask::mask(&response.reason);
                (held.status, held.via, held.reason.as_deref())
                    == ((*disposition).into(), Some(Via::Message), Some(&*reason))
            });
        if !is_recorded {
            drafts.push(Draft::new(make!(DispositionRecorded {
                review: review.id,
                finding,
                disposition: *disposition,
                via: Via::Message,
                preempted: review.started.early_responses.contains(&response.digest()),
                text.reason: response.reason.clone(),
            })));
        }
    }
    drafts.push(Draft::new(
        make!(CommitAllowed { review: review.id, retry, text.message: message.written.clone() }),
    ));
    Ok(drafts)
}

fn trace_disposition(findings: &[Option<QuestionId>], message: &Message, decision: &Decision) {
    let labels = |ids: Vec<Option<QuestionId>>| {
        ids.into_iter()
            .flatten()
            .map(String::from)
            .collect::<Vec<_>>()
            .join(",")
    };
    let flagged = labels(findings.to_vec());
    let responded = labels(
        message
            .responses
            .iter()
            .map(|response| response.question)
            .collect(),
    );
    let verdict = match decision {
        Decision::Allow(_) => "allowed",
        Decision::Refuse(refusal, _) => refusal.as_str(),
    };
    tracing::info!(%flagged, %responded, %verdict, "git_guard.disposition");
}

fn precedents(snapshot: &Snapshot, review: &Review) -> Result<Vec<Finding>, Error> {
    let mut found = Vec::new();
    for question in review
        .findings
        .iter()
        .filter_map(|finding| finding.question)
    {
        let filter = make!(Filter {
            questions: vec![question],
            paths: review
                .paths
                .iter()
                .take(PRECEDENT_PATHS_MAX)
                .cloned()
                .collect(),
            is_answered: true,
            newest_first: true,
        });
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
