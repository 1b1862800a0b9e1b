//! Gathers the facts that decide a commit's coverage, and those of the commits that it was made from.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::slice;

use docket_events::Change;
use docket_projections::{Commit, Snapshot};

use super::decide::proof::Proof;
use super::decide::{Assessment, Facts, Reach, counted_links};
use super::prove::prove_recorded;
use super::runs::Runs;
use crate::git::{CommitId, CommitObject, Delta, Repo};
use crate::{Error, Result};

/// How many commits' records and diffs are held at once.
const BATCH_COMMITS: usize = 2000;
/// How many rewrites deep a commit's sources are followed.
const DEPTH_MAX: usize = 200;
/// Searching from sources at any depth would fan out without bound.
const SEARCH_DEPTH_MAX: usize = 3;

/// Assesses commits, remembering what it has learnt of their sources.
pub struct Assessor<'a> {
    snapshot: &'a Snapshot<'a>,
    repo: Option<&'a Repo>,
    runs: Runs<'a>,
    covered: HashMap<CommitId, Rc<Assessment>>,
    /// Sources of the commit at hand that are not covered, by the depth that they were sought at.
    uncovered: HashMap<(CommitId, usize), Rc<Assessment>>,
    /// The commit at hand and the chain of its sources. None can be its own source.
    under_way: HashSet<CommitId>,
}

impl<'a> Assessor<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, repo: Option<&'a Repo>) -> Self {
        Self {
            snapshot,
            repo,
            runs: Runs::new(snapshot),
            covered: HashMap::new(),
            uncovered: HashMap::new(),
            under_way: HashSet::new(),
        }
    }

    /// Assesses commits of the repository, with a few git processes for all of them.
    pub fn each<'c, T>(
        &mut self,
        commits: &'c [CommitObject],
        mut take: impl FnMut(&'c CommitObject, Assessment) -> Result<T>,
    ) -> Result<Vec<T>> {
        // A merge is always recomputed; any other recorded commit needs nothing from git.
        let needs_git = |commit: &CommitObject, record: &Commit| {
            record.change.is_none() || commit.parents.len() > 1
        };
        let mut taken = Vec::with_capacity(commits.len());
        for batch in commits.chunks(BATCH_COMMITS) {
            let (mut records, mut unknown) = (Vec::new(), Vec::new());
            for commit in batch {
                let record = self.snapshot.commit(&commit.id)?;
                unknown.extend(needs_git(commit, &record).then_some(commit));
                records.push(record);
            }
            let deltas = self.repo.map(|repo| repo.deltas(&unknown)).transpose()?;
            let mut deltas = deltas.into_iter().flatten();
            for (commit, record) in batch.iter().zip(records) {
                let delta = needs_git(commit, &record).then(|| deltas.next()).flatten();
                taken.push(take(
                    commit,
                    self.assess(record, Some(commit), delta.as_ref())?,
                )?);
            }
        }
        Ok(taken)
    }

    pub fn one(&mut self, commit: &CommitObject) -> Result<Assessment> {
        let mut all = self.each(slice::from_ref(commit), |_, assessment| Ok(assessment))?;
        all.pop()
            .ok_or_else(|| Error::bug("a commit was not assessed"))
    }

    /// Assesses a commit from its record alone.
    pub fn recorded(&mut self, id: &CommitId) -> Result<Assessment> {
        self.assess(self.snapshot.commit(id)?, None, None)
    }

    /// Assesses a commit that another was made from. It may be pruned, so only its record counts.
    pub fn source(&mut self, id: &CommitId) -> Result<Rc<Assessment>> {
        let depth = self.under_way.len();
        let sought = (id.clone(), depth.min(SEARCH_DEPTH_MAX));
        if let Some(known) = self.covered.get(id).or(self.uncovered.get(&sought)) {
            return Ok(Rc::clone(known));
        }
        if self.under_way.contains(id) || depth > DEPTH_MAX {
            return Ok(Rc::new(Assessment {
                record: self.snapshot.commit(id)?,
                ..Assessment::default()
            }));
        }
        let assessment = Rc::new(self.recorded(id)?);
        // A source that is not covered may only seem so because it leads back to a commit under way.
        if assessment.is_covered() {
            self.covered.insert(id.clone(), Rc::clone(&assessment));
        } else if depth > 0 {
            self.uncovered.insert(sought, Rc::clone(&assessment));
        }
        Ok(assessment)
    }

    fn sources(&mut self, ids: impl Iterator<Item = CommitId>) -> Result<Vec<Rc<Assessment>>> {
        ids.map(|id| self.source(&id)).collect()
    }

    /// After an error the assessor is not used again, so it may be left in mid-chain.
    fn assess(
        &mut self,
        record: Commit,
        object: Option<&CommitObject>,
        delta: Option<&Delta>,
    ) -> Result<Assessment> {
        let (id, depth) = (CommitId::new(&record.id), self.under_way.len());
        self.under_way.insert(id.clone());
        let change = record.change.as_ref().or(delta.map(|delta| &delta.change));
        let reviews = change.map(|change| self.snapshot.reviews_of_diff(change));
        let linked =
            counted_links(&record).map(|link| self.sources(link.sources.iter().map(CommitId::new)));
        let mut assessment = Assessment::of(Facts {
            reviews: reviews.transpose()?.unwrap_or_default(),
            linked: linked.collect::<Result<_>>()?,
            record,
            object,
            delta,
        });
        let reaches = assessment.reaches(object);
        if !reaches.is_empty()
            && depth < SEARCH_DEPTH_MAX
            && let Some(change) = self.change_to_seek(&assessment.record, delta)?
        {
            self.search(&mut assessment, &change, &reaches)?;
        }
        self.under_way.remove(&id);
        if depth == 0 {
            self.uncovered.clear();
        }
        Ok(assessment)
    }

    /// The commit's change with its line sum, unless nothing on record could add up to it.
    fn change_to_seek(&self, record: &Commit, delta: Option<&Delta>) -> Result<Option<Change>> {
        let change = record.change.as_ref().or(delta.map(|delta| &delta.change));
        let Some(change) = change.filter(|change| !change.entries.is_empty()) else {
            return Ok(None);
        };
        let is_measured = !change.line_sum.is_empty();
        Ok(match self.repo.zip(delta) {
            _ if !is_measured && !self.runs.may_exist(change)? => None,
            Some((repo, delta)) if !is_measured => Some(repo.measure(delta)?),
            _ => Some(change.clone()),
        })
    }

    /// Tries each run of recorded commits that has the same lines as `change`.
    fn search(
        &mut self,
        assessment: &mut Assessment,
        change: &Change,
        reaches: &[Reach],
    ) -> Result<()> {
        // Changes that add no line all sum to nothing, so that likeness is not worth a mention.
        let has_lines = change.line_sum.bytes().any(|digit| digit != b'0');
        let mut tried = HashSet::new();
        for &reach in reaches {
            let runs = self.runs.adding_up_to(change, reach, &self.under_way)?;
            for run in runs.into_iter().filter(|run| tried.insert(run.clone())) {
                match prove_recorded(self.repo, self.snapshot, &run, change)? {
                    Proof::Unproven(why) if has_lines => assessment.note_mismatch(&run, &why),
                    Proof::Unproven(_) => {}
                    Proof::SamePatch => {
                        let sources = self.sources(run.into_iter())?;
                        if assessment.take_match(sources).is_break() {
                            return Ok(());
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
