//! What an attempt adds to the log.

use docket_events::log::Draft;
use docket_events::{
    Change, CommitAllowed, CommitRefused, DispositionRecorded, FindingSettled, Settlement, Status,
    Via, make,
};
use docket_projections::{Mention, Review, Snapshot};

use super::responses::Decision;
use super::settle::{is_earlier_attempt, settle};
use crate::gate::obtain::Reviewed;
use crate::review::message::Message;
use crate::review::run::{Finished, conclude_abandoned};
use crate::store::Follow;
use crate::text::mask::mask;
use crate::{Docket, Result};

/// Appends the review, what it settles, and `more`, in one batch.
pub fn record(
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
            &earlier.record.started,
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

pub fn decision_events(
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
                let reason = mask(&response.reason);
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
