//! Asks git about the commits that the lines of a batch review.

use std::collections::{HashMap, HashSet};

use docket_events::Change;

use super::lines::{Line, ReviewLine, on_line};
use crate::git::{CommitId, CommitObject, Delta, Repo};
use crate::review::policy::file_name;
use crate::review::{Subject, subject};
use crate::{Docket, Result};

/// By the name that a line gives to the commit.
pub type Subjects = HashMap<String, (Subject, CommitObject, Delta)>;

/// The change of each commit so far, without its entries, which are large and quick to read again.
///
/// Measuring a change reads every file in it, so that is done once however often it is reviewed.
#[derive(Default)]
pub struct Measured(HashMap<CommitId, Change>);

impl Measured {
    /// The subject of each commit that the lines name.
    pub fn subjects(&mut self, docket: &Docket, lines: &[(u64, Line)]) -> Result<Subjects> {
        let (mut wanted, mut seen) = (Vec::new(), HashSet::new());
        for (number, line) in lines {
            if let Line::Review(ReviewLine { commit: name, .. }) = line
                && seen.insert(name)
            {
                wanted.push((*number, name));
            }
        }
        let Some((first, _)) = wanted.first() else {
            return Ok(Subjects::new());
        };
        let repo = docket.repo().map_err(|error| on_line(error, *first))?;
        let names = wanted.iter().map(|(_, name)| name.trim().to_owned());
        let commits = repo.objects.with_prefetched(names.collect(), || {
            let commit = |(number, name): &(u64, &String)| {
                repo.objects
                    .require_commit(name.trim())
                    .map_err(|error| on_line(error, *number))
            };
            wanted.iter().map(commit).collect::<Result<Vec<_>>>()
        })?;
        let (deltas, mut names) = (repo.deltas(&Vec::from_iter(&commits))?, Vec::new());
        for (commit, delta) in commits.iter().zip(&deltas) {
            match self.0.contains_key(&commit.id) {
                true => names.extend(delta.change.parent().map(file_name)),
                false => names.extend(subject::objects_read(delta)),
            }
        }
        repo.objects.with_prefetched(names, || {
            let subject = |(((_, name), commit), delta): (((_, &String), _), _)| {
                let subject = self.subject(repo, &commit, &delta)?;
                Ok((name.clone(), (subject, commit, delta)))
            };
            let all = wanted.into_iter().zip(commits).zip(deltas);
            all.map(subject).collect()
        })
    }

    /// The first parents that are not among the commits themselves.
    pub fn outside_parents(&self) -> Vec<CommitId> {
        let parents = self.0.values().filter_map(Change::parent);
        Vec::from_iter((parents.map(CommitId::new)).filter(|id| !self.0.contains_key(id)))
    }

    fn subject(&mut self, repo: &Repo, commit: &CommitObject, delta: &Delta) -> Result<Subject> {
        let mut subject = subject::of_commit(repo, commit, delta)?;
        let mut measured = (self.0.remove(&commit.id)).map_or_else(|| repo.measure(delta), Ok)?;
        measured.entries = Vec::new();
        subject.change.line_sum.clone_from(&measured.line_sum);
        subject.change.both_sides.clone_from(&measured.both_sides);
        self.0.insert(commit.id.clone(), measured);
        Ok(subject)
    }
}
