//! `replay --check`: would today's rules decide as the log says?

use std::ops::ControlFlow;

use docket_events::Body;
use docket_projections::{Snapshot, Stored};
use serde::Serialize;
use uuid::Uuid;

use super::recheck::{self, Disagreement};
use super::{for_each_event, recheck_call};
use crate::gate::decide::Sight;
use crate::review::Raised;
use crate::{Docket, Result};

/// A decision that would now differ.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// The review that it was made about, if it was made about one.
    pub review: Option<Uuid>,
    /// The reason call, for a decision about one.
    pub call: Option<Uuid>,
    /// The id of the event that records it.
    pub event: Uuid,
    #[serde(flatten)]
    pub disagreement: Disagreement,
}

/// How many decisions were made again, and how many came out differently.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checked {
    pub decisions: u64,
    pub differing: u64,
}

/// Needs no reviewer, and git only to resolve `targets`.
pub fn check(
    docket: &Docket,
    snapshot: &Snapshot,
    targets: &[String],
    mut each: impl FnMut(Difference) -> ControlFlow<()>,
) -> Result<Checked> {
    let task = docket.task(
        "checking",
        targets.is_empty().then_some(snapshot.head()?.events),
    );
    let (mut checked, mut events) = (Checked::default(), 0);
    for_each_event(docket, snapshot, targets, |stored| {
        events += 1;
        task.reach(events);
        let Some(decided) = decide_again(snapshot, stored)? else {
            return Ok(ControlFlow::Continue(()));
        };
        checked.decisions += 1;
        Ok(decided.map_or(ControlFlow::Continue(()), |disagreement| {
            checked.differing += 1;
            each(Difference {
                review: stored.review(),
                call: stored.call(),
                event: stored.event.id,
                disagreement,
            })
        }))
    })?;
    Ok(checked)
}

/// `None` if the event records no decision; otherwise, how today's would differ.
fn decide_again(snapshot: &Snapshot, stored: &Stored) -> Result<Option<Option<Disagreement>>> {
    let sight = |is_retry| if is_retry { Sight::Again } else { Sight::First };
    let review = || stored.review().map_or(Ok(None), |id| snapshot.review(id));
    Ok(match &stored.body {
        Some(Body::ReviewConcluded(concluded)) => {
            review()?.map(|review| recheck::outcome(&review, concluded))
        }
        Some(Body::CommitAllowed(allowed)) => review()?.map(|review| {
            recheck::gate(
                &review,
                &allowed.text,
                sight(allowed.retry || allowed.shown_before),
                None,
            )
        }),
        Some(Body::CommitRefused(refused)) => review()?.map(|review| {
            let recorded = Some((refused.refusal, &*refused.questions));
            recheck::gate(&review, &refused.text, sight(refused.retry), recorded)
        }),
        Some(Body::FindingSettled(settled)) => review()?
            .zip(snapshot.review(settled.by_review)?)
            .and_then(|(earlier, later)| {
                let finding = Raised::of(earlier.finding(settled.finding)?);
                Some(recheck::settlement(&finding, &earlier, later, settled))
            }),
        Some(Body::ReasonCalled(called)) => called
            .evidence
            .as_ref()
            .map(|evidence| recheck_call::call(called, evidence)),
        Some(Body::FeedbackGiven(given)) => match given.update {
            Some(cited) => snapshot
                .call(cited.call)?
                .and_then(|call| Some(recheck_call::applying(call.update(cited.id)?, given))),
            None => None,
        },
        _ => None,
    })
}
