//! What people say after a review: dispositions, rulings and waivers.

use docket_events::log::Draft;
use docket_events::{
    Actor, Body, CommitWaived, Disposition, DispositionRecorded, FindingRuled, Ruling, make,
};
use docket_projections::{Finding, Review, Snapshot};

use super::coverage::Assessor;
use super::decide::verdict::Policy;
use crate::git::CommitObject;
use crate::review::message::MESSAGE_BYTES_MAX;
use crate::{Docket, Error, Result, lookup};

/// Answers a finding outside a commit.
pub fn respond(
    docket: &Docket,
    typed: &str,
    disposition: Disposition,
    reason: &str,
) -> Result<Finding> {
    let reason = checked_reason(reason)?;
    amend_finding(docket, typed, |_, review, finding| {
        Ok(make!(DispositionRecorded {
            review: review.id,
            finding: finding.id,
            disposition,
            text.reason: reason.clone(),
        })
        .into())
    })
}

/// Judges a finding that is not the actor's own.
pub fn rule(docket: &Docket, typed: &str, ruling: Ruling, reason: &str) -> Result<Finding> {
    let (actor, reason) = (
        person(docket, "rule on a finding")?,
        checked_reason(reason)?,
    );
    amend_finding(docket, typed, |snapshot, review, finding| {
        if is_own(actor, review, finding, is_agents_change(snapshot, review)?) {
            return Err(Error::refused(format!(
                "{} cannot rule on their own finding",
                actor.email
            ))
            .with_hint("ask someone else to rule; `docket respond` records your own answer"));
        }
        Ok(make!(FindingRuled {
            review: review.id,
            finding: finding.id,
            ruling,
            text.reason: reason.clone(),
        })
        .into())
    })
}

/// An agent may ask for a review of a commit that a person made, so its landing has the last word.
fn is_agents_change(snapshot: &Snapshot, review: &Review) -> Result<bool> {
    let record = review
        .record
        .started
        .commit
        .as_ref()
        .map(|commit| snapshot.commit(commit))
        .transpose()?;
    let landing = record.as_ref().and_then(|record| record.landing());
    Ok(landing
        .map_or(&review.agent, |landing| &landing.agent)
        .is_some())
}

/// A finding is a person's own if they wrote the change or its answer, and not through an agent.
fn is_own(actor: &Actor, review: &Review, finding: &Finding, is_agents_change: bool) -> bool {
    let is_actor = |email: &str| email.eq_ignore_ascii_case(&actor.email);
    let made_it = is_actor(&review.author)
        || (review.record.started.commit.is_none() && is_actor(&review.record.actor));
    let answered_it = finding.answered_by.as_deref().is_some_and(is_actor);
    (made_it && !is_agents_change) || (answered_it && finding.answered_by_agent.is_none())
}

/// Vouches for commits, optionally only one author's. Returns those that needed it.
pub fn waive(
    docket: &Docket,
    mut commits: Vec<CommitObject>,
    author: Option<&str>,
    reason: &str,
) -> Result<Vec<String>> {
    let (actor, reason) = (person(docket, "waive a commit")?, checked_reason(reason)?);
    let repo = docket.repo()?;
    if let Some(author) = author {
        // A whole name or address only: part of one would also waive the commits of others.
        commits.retain(|commit| {
            let (name, email) = (&commit.author_name, &commit.author);
            [name, email, &format!("{name} <{email}>")]
                .iter()
                .any(|known| known.to_lowercase() == author.trim().to_lowercase())
        });
        if commits.is_empty() {
            return Err(
                Error::input(format!("none of those commits is by `{author}`")).with_hint(
                    "give the whole name or address, as `git log --format='%an <%ae>'` prints it",
                ),
            );
        }
    }
    let failing = docket.read(|snapshot| {
        Assessor::new(snapshot, Some(repo)).assess_all(&commits, |commit, evidence| {
            // A commit that passes by the built-in rules may still fail an audit for another reviewer.
            let is_named = commits.len() == 1 && evidence.record.waivers.is_empty();
            Ok((is_named || !Policy::default().judge(&evidence).is_empty())
                .then(|| commit.id.clone()))
        })
    })?;
    let failing: Vec<String> = failing.into_iter().flatten().collect();
    let waiver = |commit: &String| {
        Draft::new(make!(CommitWaived { commit: commit.clone(), text.reason: reason.clone() }))
    };
    if !failing.is_empty() {
        docket.store.append(actor, failing.iter().map(waiver))?;
    }
    Ok(failing)
}

/// A reason must say something, though nobody judges what.
pub fn checked_reason(reason: &str) -> Result<String> {
    match reason.trim() {
        "" => Err(Error::input("the reason is empty").with_hint("say why, with -m")),
        long if long.len() > MESSAGE_BYTES_MAX => Err(Error::input(format!(
            "the reason is over {} MiB",
            MESSAGE_BYTES_MAX >> 20
        ))),
        reason => Ok(reason.to_owned()),
    }
}

fn person<'a>(docket: &'a Docket, deed: &str) -> Result<&'a Actor> {
    let actor = docket.actor()?;
    match &actor.agent {
        Some(agent) => Err(Error::refused(format!("an agent ({agent}) may not {deed}"))
            .with_hint("ask a person to do it")),
        None => Ok(actor),
    }
}

fn amend_finding(
    docket: &Docket,
    typed: &str,
    event: impl Fn(&Snapshot, &Review, &Finding) -> Result<Body>,
) -> Result<Finding> {
    let id = docket.store.write(docket.actor()?, |snapshot| {
        let (review, finding) = lookup::finding(snapshot, typed)?;
        Ok((
            [Draft::new(event(snapshot, &review, &finding)?)],
            finding.id,
        ))
    })?;
    docket.read(|snapshot| Ok(lookup::finding(snapshot, &id.to_string())?.1))
}
