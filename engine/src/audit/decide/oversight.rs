//! Who may rule on a finding or confirm its fix, and which commits a waiver is for.

use docket_events::log::Draft;
use docket_events::{Actor, CommitWaived, FindingRuled, FollowUp, ReasonText, Ruling, new};
use docket_projections::{Finding, Landing, Review};

use super::{Assessment, AuditOptions};
use crate::git::CommitObject;
use crate::person::Person;
use crate::review::decide::{claim_verdict, follow};
use crate::{Error, Result};

/// Judges a finding, unless the judge wrote the change or its answer other than through an agent.
///
/// `landing` is that of the reviewed commit, if it existed before the review.
pub fn ruling(
    judge: &Person,
    (review, finding): (&Review, &Finding),
    landing: Option<&Landing>,
    ruling: Ruling,
    reason: String,
) -> Result<Draft> {
    let is_judge = |email: &str| email.eq_ignore_ascii_case(judge.email());
    let made_it = is_judge(&review.author)
        || (review.record.started.commit.is_none() && is_judge(&review.record.actor));
    // An agent may ask for a review of a commit that a person made, so its landing has the last word.
    let made_by_agent = landing.map_or(&review.agent, |landing| &landing.agent);
    let answered_it = finding.answered_by.as_deref().is_some_and(is_judge);
    if (made_it && made_by_agent.is_none()) || (answered_it && finding.answered_by_agent.is_none())
    {
        return Err(Error::refused(format!(
            "{} cannot rule on their own finding",
            judge.email()
        ))
        .with_hint("ask someone else to rule; `docket respond` records your own answer"));
    }
    Ok(Draft::new(new!(FindingRuled {
        review: review.id,
        finding: finding.id,
        ruling,
        text: new!(ReasonText { reason }),
    })))
}

/// Waives a commit if it fails the audit, or if it is the only one of `named` and has no waiver yet.
///
/// One that passes by the built-in rules may still fail an audit for another reviewer.
pub fn waiver(_: &Person, commit: &Assessment, named: usize, reason: &str) -> Option<Draft> {
    let is_singled_out = named == 1 && commit.record.waivers.is_empty();
    let reason = reason.to_owned();
    (is_singled_out || !AuditOptions::default().judge(commit).is_empty()).then(|| {
        Draft::new(new!(CommitWaived {
            commit: commit.record.id.clone(),
            change: Some(commit.change.clone()).filter(|it| !it.line_sum.is_empty()),
            text: new!(ReasonText { reason }),
        }))
    })
}

/// The actor, if their word is enough to show that `fix` fixes something.
pub fn confirmer<'a>(actor: &'a Actor, fix: &CommitObject) -> Option<Person<'a>> {
    let person = Person::of(actor, "confirm a fix").ok();
    person.filter(|it| !it.email().eq_ignore_ascii_case(&fix.author))
}

/// What `docket resolve` adds to the `review` that it has just had made and recorded, if any.
pub fn resolution(
    finding: &Finding,
    fix: &str,
    confirmer: Option<&Person>,
    review: Option<&Review>,
) -> Option<Draft> {
    let follow_up = match (
        review.map(|review| claim_verdict(finding, review)),
        confirmer,
    ) {
        (None | Some(FollowUp::Claimed), Some(_)) => FollowUp::Fixed,
        (None, None) => FollowUp::Claimed,
        _ => return None,
    };
    Some(follow(
        finding.review,
        vec![finding.id],
        follow_up,
        fix,
        None,
    ))
}
