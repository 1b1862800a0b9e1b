//! What people say after the fact: rulings on findings, and waivers for commits.

use docket_events::Ruling;
use docket_projections::Finding;

use super::{Assessor, Lines, decide, witness};
use crate::git::{CommitId, CommitObject};
use crate::person::Person;
use crate::text::checked_reason;
use crate::{Docket, Error, Result, lookup};

/// More commits than this are old history, which nobody will squash. Their files are not read.
const FOLLOWED_COMMITS_MAX: usize = 1000;

pub fn rule(docket: &Docket, typed: &str, ruling: Ruling, reason: &str) -> Result<Finding> {
    let judge = Person::of(docket.actor()?, "rule on a finding")?;
    let reason = checked_reason(reason)?;
    let id = docket.write(|snapshot| {
        let (review, finding) = lookup::finding(snapshot, typed)?;
        let commit = review.record.started.commit.as_ref();
        let commit = commit.map(|id| snapshot.commit(id)).transpose()?;
        let landing = commit.as_ref().and_then(|commit| commit.landing());
        let event = decide::ruling(&judge, (&review, &finding), landing, ruling, reason.clone())?;
        Ok(([event], finding.id.to_string()))
    })?;
    docket.read(|snapshot| Ok(lookup::finding(snapshot, &id)?.1))
}

/// Waives commits, optionally only one author's. Returns those that needed it.
pub fn waive(
    docket: &Docket,
    mut commits: Vec<CommitObject>,
    author: Option<&str>,
    reason: &str,
) -> Result<Vec<CommitId>> {
    let person = Person::of(docket.actor()?, "waive a commit")?;
    let (reason, repo) = (checked_reason(reason)?, docket.repo()?);
    let lines = Lines::of(&commits);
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
    let waived = docket.read(|snapshot| {
        let mut assessor = Assessor::new(snapshot, Some(repo), &lines)?;
        if commits.len() <= FOLLOWED_COMMITS_MAX {
            assessor = assessor.measuring();
        }
        assessor.each(&commits, |commit, assessment| {
            let event = decide::waiver(&person, &assessment, commits.len(), &reason);
            Ok(event.map(|event| (commit, event)))
        })
    })?;
    let (waived, events): (Vec<_>, _) = waived.into_iter().flatten().unzip();
    docket.append(events)?;
    if commits.len() <= FOLLOWED_COMMITS_MAX {
        witness(
            docket,
            waived.iter().filter_map(|it| it.parents.first().cloned()),
        );
    }
    Ok(waived.into_iter().map(|commit| commit.id.clone()).collect())
}
