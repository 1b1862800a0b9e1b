//! Who may rule on a finding or confirm its fix, and who may waive or approve a commit.

use docket_events::log::Draft;
use docket_events::{
    Actor, Change, CommitApproved, CommitWaived, FindingRuled, FollowUp, ReasonText, Ruling, new,
};
use docket_projections::{Finding, Landing, Review};

use super::demands::{objection_to_waiver, void_waivers};
use super::parts::{approvals, parts};
use super::{Assessment, AuditOptions, ProblemKind};
use crate::git::CommitObject;
use crate::person::Person;
use crate::review::decide::{claim_verdict, follow};
use crate::text::short_commit;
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
pub fn waiver(
    person: &Person,
    commit: &Assessment,
    named: usize,
    reason: &str,
) -> Result<Option<Draft>> {
    let void = void_waivers(commit);
    let has_one = commit
        .record
        .waivers
        .iter()
        .any(|it| !void.contains_key(&it.id));
    // A waiver replaces no approval.
    let problems = AuditOptions::default().judge(commit);
    let fails = problems.iter().any(|it| it.kind != ProblemKind::Approvals);
    if !fails && (named > 1 || (has_one && !is_signed(commit))) {
        return Ok(None);
    } else if let Some(why) = objection_to_waiver(commit, commit, person.email()) {
        return Err(Error::refused(why)
            .at(short_commit(&commit.record.id))
            .with_hint("ask someone else to waive it"));
    }
    Ok(Some(Draft::new(new!(CommitWaived {
        commit: commit.record.id.clone(),
        change: Some(commit.change.clone()).filter(|it| !it.line_sum.is_empty()),
        text: new!(ReasonText {
            reason: reason.to_owned()
        }),
    }))))
}

/// Where only signed events count, one that is on record in a person's name may not be theirs.
fn is_signed(commit: &Assessment) -> bool {
    commit
        .judged
        .as_ref()
        .is_some_and(|it| it.by.signers.is_some())
}

/// Approves a commit, which must be measured, unless it is a plain merge or the person has already.
pub fn approval(person: &Person, commit: &Assessment, reason: &str) -> Result<Option<Draft>> {
    let (email, parts) = (person.email(), parts(commit, &commit.same_as));
    let mut own = commit
        .record
        .approvals
        .iter()
        .filter(|it| it.by.eq_ignore_ascii_case(email));
    if parts.is_empty() || (own.next().is_some() && !is_signed(commit)) {
        return Ok(None);
    } else if parts.iter().all(|part| part.may_be_by(email, commit)) {
        let refusal = Error::refused(format!("{email} cannot approve their own commit"));
        return Err(refusal
            .at(short_commit(&commit.record.id))
            .with_hint("ask someone else to approve it"));
    }
    Ok(Some(approved(
        &commit.record.id,
        &commit.change,
        false,
        reason,
    )))
}

/// Takes back the person's approvals of a commit, and of those that it was made from.
pub fn withdrawals(person: &Person, commit: &Assessment, reason: &str) -> Vec<Draft> {
    let own = approvals(commit)
        .into_iter()
        .filter(|it| it.relayed_by.is_none() && it.by.eq_ignore_ascii_case(person.email()));
    own.map(|it| approved(&it.commit, &it.change, true, reason))
        .collect()
}

fn approved(commit: &str, change: &Change, withdrawn: bool, reason: &str) -> Draft {
    Draft::new(new!(CommitApproved {
        commit: commit.to_owned(),
        change: change.clone(),
        account: None,
        email: None,
        reference: None,
        withdrawn,
        text: new!(ReasonText {
            reason: reason.to_owned()
        }),
    }))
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
