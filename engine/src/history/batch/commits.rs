//! Asks git about the commits that the lines of a batch review.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::thread;

use docket_events::Change;
use docket_projections::Horizon;

use super::lines::{Chunk, Line, on_line};
use crate::git::{CommitId, CommitObject, Delta, Repo};
use crate::review::policy::file_name;
use crate::review::questions::QUESTIONS_FILE;
use crate::review::{Subject, subject};
use crate::threads::ahead;
use crate::{Docket, Result};

/// A commit, with the name that a line gives to it.
type Listed = (String, CommitObject, Delta);
pub type Subjects = HashMap<String, (Subject, CommitObject, Delta)>;

/// What each name but a whole id stood for before any line was recorded, since `HEAD` may move.
pub struct Names(HashMap<String, CommitId>);

impl Names {
    pub fn pin(docket: &Docket, chunks: impl Iterator<Item = Result<Chunk>>) -> Result<Self> {
        let is_id = |name: &str| name.len() >= 40 && name.bytes().all(|it| it.is_ascii_hexdigit());
        let (mut seen, mut wanted) = (HashSet::new(), Vec::new());
        for chunk in chunks {
            let chunk = chunk?;
            let names = reviewed(&chunk).filter(|(_, name)| !is_id(name));
            let new = names.filter(|(_, name)| seen.insert(name.to_string()));
            wanted.extend(new.map(|(number, name)| (number, name.to_owned())));
        }
        let ids = read(docket, &wanted, |commit| commit.id)?;
        Ok(Self(wanted.into_iter().map(|it| it.1).zip(ids).collect()))
    }

    /// Gives `each` every chunk with its subjects. Returns the parents that no line names.
    ///
    /// Meanwhile git reads the files of the next chunk, and lists the changes of the one after.
    pub fn each_chunk(
        &self,
        docket: &Docket,
        chunks: impl Iterator<Item = Result<Chunk>> + Send,
        mut each: impl FnMut(Chunk, Subjects) -> Result<()>,
    ) -> Result<Vec<CommitId>> {
        let [lister, reader] = [(); 2].map(|()| docket.twin(Horizon::Now)());
        let listed = chunks
            .map(move |lines| lines.and_then(|lines| Ok((self.deltas(&lister, &lines)?, lines))));
        let mut measured = Measured::default();
        thread::scope(|scope| {
            let measured = &mut measured;
            let read = ahead(scope, listed).map(move |listed| {
                listed.and_then(|(deltas, lines)| Ok((lines, measured.subjects(&reader, deltas)?)))
            });
            ahead(scope, read)
                .try_for_each(|read| read.and_then(|(lines, subjects)| each(lines, subjects)))
        })?;
        Ok(measured.outside_parents())
    }

    /// What each commit that the lines name changes.
    fn deltas(&self, docket: &Docket, lines: &Chunk) -> Result<Vec<Listed>> {
        let mut seen = HashSet::new();
        let names = Vec::from_iter(reviewed(lines).filter(|(_, name)| seen.insert(*name)));
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let id = |name: &str| self.0.get(name).map_or(name, |id| id).to_owned();
        let ids = Vec::from_iter(names.iter().map(|(number, name)| (*number, id(name))));
        let commits = read(docket, &ids, |commit| commit)?;
        let deltas = docket.repo()?.deltas(&Vec::from_iter(&commits))?;
        let all = names.into_iter().zip(commits).zip(deltas);
        Ok(Vec::from_iter(all.map(|(((_, name), commit), delta)| {
            (name.to_owned(), commit, delta)
        })))
    }
}

/// The number of each line that is a review, and the name of its commit.
fn reviewed(lines: &Chunk) -> impl Iterator<Item = (u64, &str)> {
    lines.iter().filter_map(|(number, line)| match line {
        Line::Review(review) => Some((*number, review.commit.trim())),
        _ => None,
    })
}

fn read<T>(
    docket: &Docket,
    names: &[(u64, String)],
    keep: fn(CommitObject) -> T,
) -> Result<Vec<T>> {
    let Some((first, _)) = names.first() else {
        return Ok(Vec::new());
    };
    let repo = docket.repo().map_err(|error| on_line(error, *first))?;
    let one = |(number, name): &(u64, String)| {
        let commit = repo.objects.require_commit(name);
        commit.map(keep).map_err(|error| on_line(error, *number))
    };
    let all = names.iter().map(|(_, name)| name.clone()).collect();
    (repo.objects).with_prefetched(all, || names.iter().map(one).collect())
}

/// The change of each commit so far, without its entries, which are large and quick to read again.
///
/// Measuring a change reads every file in it, so that is done once however often it is reviewed.
#[derive(Default)]
struct Measured(HashMap<CommitId, Change>);

impl Measured {
    fn subjects(&mut self, docket: &Docket, deltas: Vec<Listed>) -> Result<Subjects> {
        if deltas.is_empty() {
            return Ok(Subjects::new());
        }
        let repo = docket.repo()?;
        let neighbours = deltas.iter().zip(deltas.iter().skip(1));
        let shares = neighbours.map(|(a, b)| hands_file_down(a, b) || hands_file_down(b, a));
        let shares = Vec::from_iter([false].into_iter().chain(shares));
        let mut names = Vec::new();
        for ((_, commit, delta), shares_file) in deltas.iter().zip(&shares) {
            if !self.0.contains_key(&commit.id) {
                names.extend(subject::blobs_measured(delta));
            }
            if !shares_file {
                names.extend(delta.change.parent().map(file_name));
            }
        }
        repo.objects.with_prefetched(names, || {
            let (mut subjects, mut file) = (Subjects::with_capacity(deltas.len()), None);
            for ((name, commit, delta), shares_file) in deltas.into_iter().zip(shares) {
                let mut subject = match file.filter(|_| shares_file) {
                    Some(file) => subject::of_commit_under(repo, file, &commit, &delta),
                    None => subject::of_commit(repo, &commit, &delta),
                }?;
                file = Some(Arc::clone(&subject.file));
                self.measure(repo, &commit.id, &delta, &mut subject.change)?;
                subjects.insert(name, (subject, commit, delta));
            }
            Ok(subjects)
        })
    }

    fn outside_parents(&self) -> Vec<CommitId> {
        let parents = self.0.values().filter_map(Change::parent);
        Vec::from_iter((parents.map(CommitId::new)).filter(|id| !self.0.contains_key(id)))
    }

    fn measure(
        &mut self,
        repo: &Repo,
        id: &CommitId,
        delta: &Delta,
        change: &mut Change,
    ) -> Result<()> {
        let mut measured = self.0.remove(id).map_or_else(|| repo.measure(delta), Ok)?;
        measured.entries = Vec::new();
        change.line_sum.clone_from(&measured.line_sum);
        change.both_sides.clone_from(&measured.both_sides);
        self.0.insert(id.clone(), measured);
        Ok(())
    }
}

/// Whether one team file judges both, since the first is the second's parent and leaves it alone.
fn hands_file_down((_, parent, delta): &Listed, (_, child, _): &Listed) -> bool {
    child.parents.first() == Some(&parent.id)
        && parent.parents.len() == 1
        && delta.change.paths().all(|path| path != QUESTIONS_FILE)
}
