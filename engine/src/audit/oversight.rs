//! What people say after the fact: rulings on findings, and waivers and approvals for commits.

use docket_events::Ruling;
use docket_events::log::Draft;
use docket_projections::Finding;

use super::decide::Assessment;
use super::scope::lines_where_landed;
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
    let lines = lines_where_landed(repo, &commits)?;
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
    let is_followed = commits.len() <= FOLLOWED_COMMITS_MAX;
    record_each(docket, (&commits, &lines), is_followed, |commit| {
        Ok(Vec::from_iter(decide::waiver(
            &person,
            commit,
            commits.len(),
            &reason,
        )?))
    })
}

impl Docket {
    /// Approves a commit, or each commit of a range. Returns the ids of those that were not yet.
    ///
    /// The actor's own commits are passed over with a warning. If that leaves none, it is a refusal.
    pub fn approve(&self, revisions: &[impl ToString], reason: &str) -> Result<Vec<String>> {
        self.give_word(revisions, reason, |person, commit, reason| {
            Ok(Vec::from_iter(decide::approval(person, commit, reason)?))
        })
    }

    /// Takes back the actor's approvals of these commits. Returns the ids of those that had one.
    pub fn withdraw_approval(
        &self,
        revisions: &[impl ToString],
        reason: &str,
    ) -> Result<Vec<String>> {
        self.give_word(revisions, reason, |person, commit, reason| {
            Ok(decide::withdrawals(person, commit, reason))
        })
    }

    fn give_word(
        &self,
        revisions: &[impl ToString],
        reason: &str,
        decide: impl Fn(&Person, &Assessment, &str) -> Result<Vec<Draft>>,
    ) -> Result<Vec<String>> {
        let (person, repo) = (Person::of(self.actor()?, "approve a commit")?, self.repo()?);
        let reason = if reason.is_empty() {
            String::new()
        } else {
            checked_reason(reason)?
        };
        let commits = repo.commits(&Vec::from_iter(revisions.iter().map(ToString::to_string)))?;
        let lines = lines_where_landed(repo, &commits)?;
        let done = record_each(self, (&commits, &lines), true, |commit| {
            decide(&person, commit, &reason)
        })?;
        Ok(done.iter().map(CommitId::to_string).collect())
    }
}

/// Appends what `decide` makes of each commit, and returns the commits for which that is anything.
fn record_each(
    docket: &Docket,
    (commits, lines): (&[CommitObject], &Lines),
    is_followed: bool,
    decide: impl Fn(&Assessment) -> Result<Vec<Draft>>,
) -> Result<Vec<CommitId>> {
    let decided = docket.read(|snapshot| {
        let mut assessor = Assessor::new(snapshot, Some(docket.repo()?), lines)?;
        if is_followed {
            assessor = assessor.measuring();
        }
        assessor.each(commits, |commit, assessment| {
            Ok((commit, decide(&assessment)))
        })
    })?;
    let (mut done, mut events, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    for (commit, decided) in decided {
        match decided {
            Ok(drafts) if drafts.is_empty() => {}
            Ok(drafts) => {
                done.push(commit);
                events.extend(drafts);
            }
            Err(refusal) => refusals.push(refusal),
        }
    }
    if done.is_empty() && !refusals.is_empty() {
        return Err(refusals.swap_remove(0));
    }
    refusals
        .iter()
        .for_each(|it| docket.warn(&format!("passed over {it}")));
    docket.append(events)?;
    if is_followed {
        witness(
            docket,
            done.iter().filter_map(|it| it.parents.first().cloned()),
        );
    }
    Ok(done.into_iter().map(|commit| commit.id.clone()).collect())
}
