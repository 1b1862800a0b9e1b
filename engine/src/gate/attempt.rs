//! One attempt to commit: have the change reviewed once, decide, and record the decision.

use std::collections::HashMap;

use docket_events::{Label, Outcome, Purpose, QuestionId, Refusal};
use docket_projections::{Review, Snapshot};
use uuid::Uuid;

use super::decide::{self, Decision};
use super::excerpts::{Excerpt, excerpts};
use super::obtain::{Requester, obtain, state};
use super::reminders::reminders;
use crate::git::Delta;
use crate::recall::{Precedents, precedents};
use crate::review::claims::Claims;
use crate::review::raised::questions_of;
use crate::review::run::{Run, recorded, warn_of_policy};
use crate::review::{Finished, Message, subject};
use crate::store::CatchUp;
use crate::{Docket, Result};

/// A commit that someone wants to make.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub delta: Delta,
    pub message: Message,
    /// The email address of its author.
    pub author: String,
}

/// What the gate made of an attempt.
#[derive(Debug)]
pub enum Gated {
    /// A merge that adds nothing of its own.
    NothingToReview,
    /// This clone reviews at the push.
    Deferred,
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
    pub precedents: Precedents,
    /// The flagged lines, by finding.
    pub excerpts: HashMap<Uuid, Excerpt>,
}

pub fn gate(docket: &Docket, proposal: Proposal, requester: &Requester) -> Result<Gated> {
    let (delta, message) = (&proposal.delta, proposal.message);
    if delta.is_plain_merge() {
        return Ok(Gated::NothingToReview);
    }
    let reviewer = &requester.reviewer(docket)?;
    let gathered = subject::gather(docket.repo()?, delta, message.clone(), proposal.author)?;
    let claims = Claims::of(docket, &message)?;
    let claimed = Vec::from_iter(claims.findings.iter().map(|it| it.id));
    let subject = match gathered
        .unobstructed()
        .and_then(|subject| claims.put_to(subject))
    {
        Ok(subject) => subject,
        Err(obstacle) => {
            docket.append(vec![decide::obstructed(&obstacle, message)])?;
            return Err(obstacle.error);
        }
    };
    warn_of_policy(docket, &subject, reviewer)?;
    let (file, asked) = (subject.file.clone(), subject.start(Purpose::Gate, reviewer));
    let make = |asked, lock: &_| Run { docket, reviewer }.change(asked, delta, &file, lock);
    let (obtained, lock) = obtain(docket, requester, asked, make)?;

    let (actor, writer) = (docket.actor()?, docket.store.lock()?);
    let mut promises = Vec::new();
    let decide = |snapshot: &Snapshot| {
        // A reminder is not worth a commit.
        promises = reminders(docket.repo()?, snapshot, delta, &claimed).unwrap_or_default();
        let state = state(docket, snapshot, &obtained, &lock)?;
        // Git can end while the disk syncs.
        docket.repo()?.objects.stop();
        Ok(decide::attempt(&obtained, &message, &state))
    };
    let decision = (docket.store).write(writer, actor, decide, |decision| match decision {
        // The commit is about to land, and its landing brings the views along.
        Decision::Allow(_) => CatchUp::Later,
        Decision::Refuse(..) => CatchUp::Now,
    })?;

    promises.iter().for_each(|reminder| docket.warn(reminder));
    let review = obtained.review();
    trace_disposition(review, &message, &decision);
    let Decision::Refuse(refusal, questions) = decision else {
        if review.concluded.outcome == Outcome::Unreviewed {
            docket.warn("the reviewer failed again, so this commit lands as unreviewed");
        }
        return Ok(Gated::Allowed { review: review.id });
    };
    let (precedents, review) = docket.read(|snapshot| {
        let review = recorded(snapshot, review.id)?;
        Ok((precedents(snapshot, &review)?, review))
    })?;
    Ok(Gated::Refused(Box::new(Refused {
        refusal,
        questions,
        excerpts: excerpts(docket.repo()?, delta, &review)?,
        review,
        message,
        precedents,
    })))
}

fn trace_disposition(review: &Finished, message: &Message, decision: &Decision) {
    fn labels(labels: impl Iterator<Item = Option<Label>>) -> String {
        Vec::from_iter(labels.flatten().map(String::from)).join(",")
    }
    if review.findings.is_empty() {
        return;
    }
    let flagged = labels(
        questions_of(&review.findings)
            .into_iter()
            .map(|id| Some(Label::Question(id))),
    );
    let responded = labels(message.responses.iter().map(|response| response.label));
    let verdict = match decision {
        Decision::Allow(_) => "allowed",
        Decision::Refuse(refusal, _) => refusal.as_str(),
    };
    tracing::info!(%flagged, %responded, %verdict, "git_guard.disposition");
}
