//! The gate: review a change once, and decide each attempt to commit it.

use std::ops::ControlFlow;

use docket_events::log::Draft;
use docket_events::{CommitRefused, Outcome, QuestionId, Refusal, make};
use docket_projections::{Filter, Finding, Review, Snapshot};
use uuid::Uuid;

use super::decide::attempt::{decision_events, record};
use super::decide::responses::{Decision, Standing, decide};
use super::obtain::obtain_review;
use crate::git::Delta;
use crate::review::message::Message;
use crate::review::subject::Obstacle;
use crate::store::Follow;
use crate::{Docket, Result};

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

/// Decides an attempt to commit, and records the decision.
pub fn gate(docket: &Docket, proposal: Proposal) -> Result<Gated> {
    if proposal.delta.is_plain_merge() {
        return Ok(Gated::NothingToReview);
    }
    let message = proposal.message.clone();
    let reviewed = match obtain_review(docket, proposal)? {
        Ok(reviewed) => reviewed,
        Err(Obstacle { refusal, error }) => {
            let refused = make!(CommitRefused {
                refusal,
                text.message: message.written,
                text.detail: Some(error.to_string()),
            });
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

fn precedents(snapshot: &Snapshot, review: &Review) -> Result<Vec<Finding>> {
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
