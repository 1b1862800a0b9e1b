//! What an attempt to commit adds to the log.

use std::collections::HashSet;

use docket_events::log::Draft;
use docket_events::{
    AttemptText, CommitAllowed, CommitRefused, Digest, Disposition, DispositionRecorded,
    ReasonText, Via, new,
};
use docket_projections::Finding;
use uuid::Uuid;

use super::{Decision, Obtained, Sight, Summary, check};
use crate::review::decide::abandon;
use crate::review::decide::returning::{Earlier, carry_over, was_shown_before};
use crate::review::subject::Obstacle;
use crate::review::{Finished, Message};
use crate::text::mask;

/// What the record holds that bears on an attempt.
#[derive(Debug, Default)]
pub struct State {
    /// Reviews whose process is gone.
    pub abandoned: Vec<Uuid>,
    /// Earlier attempts at the same commit, oldest first.
    pub earlier: Vec<Earlier>,
    /// The findings of the attempt's own review, with any answers that they have.
    pub findings: Vec<Finding>,
}

/// The events of a review that is new, and what it shows about earlier attempts.
pub fn review(obtained: &Obtained, state: &State) -> (Vec<Draft>, Finished) {
    let mut events: Vec<_> = state.abandoned.iter().copied().map(abandon).collect();
    let mut review = obtained.review().clone();
    if let Obtained::New(new) = obtained {
        let settled = carry_over(&state.earlier, &mut review);
        events.extend(
            new.unrecorded
                .iter()
                .cloned()
                .chain(review.events())
                .chain(settled),
        );
    }
    (events, review)
}

/// Decides an attempt to commit with `message`. The events begin with those of [`review`].
pub fn attempt(obtained: &Obtained, message: &Message, state: &State) -> (Vec<Draft>, Decision) {
    let ((mut events, review), sight) = (review(obtained, state), obtained.sight());
    let summary = Summary {
        outcome: review.concluded.outcome,
        findings: &review.findings,
        unsettled: &review.concluded.unsettled,
    };
    let (retry, at_second_sight) = (
        sight == Sight::Again,
        check(summary, &message.responses, Sight::Again),
    );
    let shown_before = !retry
        && matches!(at_second_sight, Decision::Allow(_))
        && was_shown_before(&state.earlier, &review);
    let decision = match shown_before {
        true => at_second_sight,
        false => check(summary, &message.responses, sight),
    };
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
            let repeats = review.findings.iter().filter(|it| it.repeats.is_some());
            let repeats: HashSet<_> = repeats.map(|it| it.id).collect();
            for &(finding, ref disposition, ref response) in answers {
                // An amend that keeps its responses has nothing new to say.
                let is_recorded = state.findings.iter().any(|held| {
                    (held.id, held.record.own_status, held.via)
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
                        account: None,
                        preempted: !repeats.contains(&finding)
                            && review.started.early_responses.contains(&response.digest()),
                        reference: None,
                        text: new!(ReasonText { reason }),
                    }))
                }));
            }
            events.push(Draft::new(new!(CommitAllowed {
                review: review.id,
                retry,
                shown_before,
                message_digest: Some(Digest::of(&message.reviewed))
                    .filter(|digest| *digest != review.started.message_digest),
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
        account: None,
        text: new!(ReasonText { reason }),
    }))
}
