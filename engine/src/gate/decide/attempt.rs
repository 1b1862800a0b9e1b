//! What an attempt to commit adds to the log.

use docket_events::log::Draft;
use docket_events::{
    AttemptText, CommitAllowed, CommitRefused, Digest, Disposition, DispositionRecorded,
    FindingSettled, NoText, ReasonText, Settlement, Via, new,
};
use docket_projections::Finding;
use uuid::Uuid;

use super::{Decision, Obtained, Sight, Summary, check, settle};
use crate::review::decide::abandon;
use crate::review::subject::Obstacle;
use crate::review::{Finished, Message};
use crate::text::mask;

/// What the record holds that bears on an attempt.
#[derive(Debug, Default)]
pub struct State {
    /// Reviews whose process is gone.
    pub abandoned: Vec<Uuid>,
    /// Earlier attempts at the same commit, with their open findings only.
    pub earlier: Vec<Finished>,
    /// The findings of the attempt's own review, with any answers that they have.
    pub findings: Vec<Finding>,
}

/// The events of a review that is new, and what it shows about earlier attempts.
pub fn review(obtained: &Obtained, state: &State) -> Vec<Draft> {
    let mut events: Vec<_> = state.abandoned.iter().copied().map(abandon).collect();
    if let Obtained::New(new) = obtained {
        events.extend_from_slice(&new.events);
        let earlier = state.earlier.iter();
        events.extend(earlier.flat_map(|earlier| settlements(earlier, &new.review)));
    }
    events
}

/// Decides an attempt to commit with `message`. The events begin with those of [`review`].
pub fn attempt(obtained: &Obtained, message: &Message, state: &State) -> (Vec<Draft>, Decision) {
    let (mut events, sight) = (review(obtained, state), obtained.sight());
    let (review, retry) = (obtained.review(), sight == Sight::Again);
    let summary = Summary {
        outcome: review.concluded.outcome,
        findings: &Vec::from_iter(review.findings.iter().map(|(_, question)| *question)),
        unsettled: &review.concluded.unsettled,
    };
    let decision = check(summary, &message.responses, sight);
    let text = new!(AttemptText {
        message: message.written.clone(),
        detail: None,
    });
    match &decision {
        Decision::Refuse(refusal, questions) => events.push(Draft::new(new!(CommitRefused {
            review: Some(review.id),
            refusal: *refusal,
            questions: questions.clone(),
            retry,
            text,
        }))),
        Decision::Allow(answers) => {
            for (&(finding, _), (disposition, response)) in review.findings.iter().zip(answers) {
                // An amend that keeps its responses has nothing new to say.
                let is_recorded = state.findings.iter().any(|held| {
                    (held.id, held.status, held.via)
                        == (finding, (*disposition).into(), Some(Via::Message))
                        && held.reason.as_deref() == Some(&mask(&response.reason))
                });
                let reason = response.reason.clone();
                events.extend((!is_recorded).then(|| {
                    Draft::new(new!(DispositionRecorded {
                        review: review.id,
                        finding,
                        disposition: *disposition,
                        via: Via::Message,
                        preempted: review.started.early_responses.contains(&response.digest()),
                        reference: None,
                        text: new!(ReasonText { reason }),
                    }))
                }));
            }
            events.push(Draft::new(new!(CommitAllowed {
                review: review.id,
                retry,
                text,
            })));
        }
    }
    (events, decision)
}

/// Refuses a commit that cannot be put to a reviewer.
pub fn obstructed(obstacle: &Obstacle, message: Message) -> Draft {
    Draft::new(new!(CommitRefused {
        review: None,
        refusal: obstacle.refusal,
        questions: Vec::new(),
        retry: false,
        text: new!(AttemptText {
            message: message.written,
            detail: Some(obstacle.error.to_string()),
        }),
    }))
}

/// Answers a review's finding outside a commit message, which never satisfies the gate.
pub fn answer(
    (review, finding): (Uuid, Uuid),
    disposition: Disposition,
    reason: String,
    reference: Option<Digest>,
) -> Draft {
    Draft::new(new!(DispositionRecorded {
        review,
        finding,
        disposition,
        via: Via::Command,
        preempted: false,
        reference,
        text: new!(ReasonText { reason }),
    }))
}

fn settlements(earlier: &Finished, later: &Finished) -> impl Iterator<Item = Draft> {
    earlier.findings.iter().filter_map(|&(finding, question)| {
        let settlement = settle(question, &earlier.started, &later.started, &later.concluded)?;
        let same = later.findings.iter().find(|(_, asked)| *asked == question);
        let successor = same.filter(|_| settlement == Settlement::Repeated);
        Some(Draft::new(new!(FindingSettled {
            review: earlier.id,
            finding,
            settlement,
            by_review: later.id,
            successor: successor.map(|(id, _)| *id),
            text: NoText::default(),
        })))
    })
}
