//! Gathers the facts that decide a commit's coverage, and those of the commits that it was made from.
//!
//! Git is the truth, and the log only claims. An audited commit's change always comes from git, and
//! each link to a source is proven again. A source needs no git: its review says what was reviewed.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::slice;

use docket_events::{Change, Coverage, Status};
use docket_projections::{Commit, Snapshot};

use super::ancestry::Ancestry;
use super::decide::proof;
use super::decide::{Assessment, Facts, Judged, Lines, Tie, claims};
use super::flagged::Flagged;
use super::questions::Questions;
use super::runs::Runs;
use crate::git::{CommitId, CommitObject, Delta, Repo};
use crate::review::subject::objects_read;
use crate::text::Censor;
use crate::{Error, Result};

/// How many commits' records and diffs are held at once.
const BATCH_COMMITS: usize = 2000;
const PREFETCHED_COMMITS: usize = 500;
/// How many rewrites deep a commit's sources are followed.
const DEPTH_MAX: usize = 200;
/// Searching from sources at any depth would fan out without bound.
const SEARCH_DEPTH_MAX: usize = 3;

pub type InGit<'a> = Option<(&'a CommitObject, &'a Delta)>;

/// Assesses commits, remembering what it has learnt of their sources.
pub struct Assessor<'a> {
    pub(super) snapshot: &'a Snapshot<'a>,
    pub(super) repo: Option<&'a Repo>,
    pub(super) lines: &'a Lines,
    pub censor: Rc<Censor>,
    /// It is read only if a finding has a fix outside the range.
    pub(super) ancestry: Option<Ancestry>,
    pub(super) held: HashMap<(CommitId, Tie), bool>,
    /// Only a strict audit has a use for a commit's earlier attempts.
    pub(super) reads_attempts: bool,
    pub(super) runs: Runs<'a>,
    flagged: Option<Flagged<'a>>,
    pub(super) questions: Option<Questions<'a>>,
    /// The commit at hand, and what judges it.
    pub(super) judged: Option<(CommitId, Judged)>,
    pub(super) covered: HashMap<CommitId, Rc<Assessment>>,
    /// Sources of the commit at hand that are not covered, by the depth that they were sought at.
    uncovered: HashMap<(CommitId, usize), Rc<Assessment>>,
    /// The commit at hand and the chain of its sources. None can be its own source.
    pub(super) under_way: HashSet<CommitId>,
    measures_each: bool,
}

impl<'a> Assessor<'a> {
    /// `lines` is of the whole range. A commit outside it is taken to be on a line of its own.
    pub fn new(
        snapshot: &'a Snapshot<'a>,
        repo: Option<&'a Repo>,
        lines: &'a Lines,
    ) -> Result<Self> {
        Ok(Self {
            snapshot,
            repo,
            lines,
            censor: Censor::of(snapshot)?.into(),
            ancestry: None,
            held: HashMap::new(),
            reads_attempts: false,
            runs: Runs::new(snapshot),
            flagged: repo.map(|repo| Flagged::read(snapshot, repo)).transpose()?,
            questions: repo.map(|repo| Questions::new(snapshot, repo)),
            judged: None,
            covered: HashMap::new(),
            uncovered: HashMap::new(),
            under_way: HashSet::new(),
            measures_each: false,
        })
    }

    /// Has [`Assessor::each`] give every change its line sum, so that it can be recorded.
    pub fn measuring(mut self) -> Self {
        self.measures_each = true;
        self
    }

    /// Assesses commits of the repository, with a few git processes for all of them.
    pub fn each<'c, T>(
        &mut self,
        commits: &'c [CommitObject],
        mut take: impl FnMut(&'c CommitObject, Assessment) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut taken = Vec::with_capacity(commits.len());
        for batch in commits.chunks(BATCH_COMMITS) {
            let repo = self
                .repo
                .ok_or_else(|| Error::bug("a commit came from no repository"))?;
            let deltas = repo.deltas(&Vec::from_iter(batch))?;
            for part in Vec::from_iter(batch.iter().zip(&deltas)).chunks(PREFETCHED_COMMITS) {
                let (mut records, mut to_read) = (Vec::new(), Vec::new());
                for (commit, delta) in part {
                    let record = self.snapshot.commit(&commit.id)?;
                    // A commit with no record is going to be measured and proven.
                    if record.changes.is_empty() && self.runs.may_exist(&delta.change)? {
                        to_read.extend(objects_read(delta));
                    }
                    records.push(record);
                }
                repo.objects.with_prefetched(to_read, || {
                    for (&(commit, delta), record) in part.iter().zip(records) {
                        self.turn_to(commit, &delta.change)?;
                        let mut assessment = self.assess(record, Some((commit, delta)))?;
                        self.check_questions(commit, &mut assessment)?;
                        self.check_fixes(&mut assessment)?;
                        if self.measures_each {
                            self.measure(&mut assessment, Some((commit, delta)))?;
                        }
                        taken.push(take(commit, assessment)?);
                    }
                    Result::<_>::Ok(())
                })?;
            }
        }
        Ok(taken)
    }

    pub fn one(&mut self, commit: &CommitObject) -> Result<Assessment> {
        let mut all = self.each(slice::from_ref(commit), |_, assessment| Ok(assessment))?;
        all.pop()
            .ok_or_else(|| Error::bug("a commit was not assessed"))
    }

    /// Assesses a commit from its record, or from git where the record does not say what it changes.
    pub fn recorded(&mut self, id: &CommitId) -> Result<Assessment> {
        let record = self.snapshot.commit(id)?;
        let is_told =
            record.changes.len() == 1 && record.waivers.iter().all(|it| it.change.is_some());
        if let Some(repo) = self.repo.filter(|_| !is_told)
            && let Some(commit) = repo.objects.recorded_commit(id)?
            && !repo.is_cut_off(&commit)
        {
            let mut delta = repo.delta(&commit)?;
            delta.change = repo.measure(&delta)?;
            return self.assess(record, Some((&commit, &delta)));
        }
        self.assess(record, None)
    }

    /// Assesses a commit that another was made from. It may be pruned.
    pub fn source(&mut self, id: &CommitId) -> Result<Rc<Assessment>> {
        let depth = self.under_way.len();
        let sought = (id.clone(), depth.min(SEARCH_DEPTH_MAX));
        if let Some(known) = self.covered.get(id).or(self.uncovered.get(&sought)) {
            return Ok(Rc::clone(known));
        }
        if self.under_way.contains(id) || depth > DEPTH_MAX {
            let mut unknown = Assessment::default();
            unknown.record = self.snapshot.commit(id)?;
            return Ok(Rc::new(unknown));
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

    pub(super) fn sources(
        &mut self,
        ids: impl Iterator<Item = CommitId>,
    ) -> Result<Vec<Rc<Assessment>>> {
        ids.map(|id| self.source(&id)).collect()
    }

    /// After an error the assessor is not used again, so it may be left in mid-chain.
    fn assess(&mut self, record: Commit, in_git: InGit) -> Result<Assessment> {
        let actual = in_git.map(|(_, delta)| &delta.change);
        let differs = |change: &&Change| actual.is_none_or(|actual| actual.diff != change.diff);
        let mut reviews = Vec::new();
        for change in actual
            .into_iter()
            .chain(record.changes.iter().filter(differs))
        {
            reviews.extend(self.snapshot.reviews_of_diff(change)?);
        }
        let (id, depth) = (CommitId::new(&record.id), self.under_way.len());
        let mut commit = Assessment::of(Facts {
            record,
            in_git,
            reviews,
        });
        commit.judged = self
            .judged
            .clone()
            .filter(|(judged, _)| *judged == id)
            .map(|(_, it)| it);
        if let Some(actual) = actual.filter(|_| self.policy().is_some()) {
            // A review that does not count must not be the one to say which lines are its sources'.
            commit.change = actual.clone();
        }
        if commit.coverage == Coverage::Merge {
            return Ok(commit);
        }
        let landings = commit
            .record
            .landings
            .iter()
            .filter(|_| self.reads_attempts);
        for attempt in landings.flat_map(|landing| &landing.attempts) {
            let findings = self
                .snapshot
                .review(*attempt)?
                .into_iter()
                .flat_map(|it| it.findings);
            commit
                .reworded
                .extend(findings.filter(|it| it.status == Status::Reworded));
        }
        self.under_way.insert(id.clone());
        self.follow_claims(&mut commit, in_git)?;
        if depth < SEARCH_DEPTH_MAX && !commit.change.entries.is_empty() {
            self.search(&mut commit, in_git)?;
            self.try_pull_request(&mut commit, in_git)?;
            self.seek_findings(&mut commit, in_git)?;
        }
        self.under_way.remove(&id);
        if depth == 0 {
            self.uncovered.clear();
        }
        Ok(commit)
    }

    /// Takes in the commits that the record, a pull request or the message names as its sources.
    fn follow_claims(&mut self, commit: &mut Assessment, in_git: InGit) -> Result<()> {
        let mut is_settled = false;
        for link in commit.record.rewritten.clone() {
            let sources = self.sources(link.sources.iter().map(CommitId::new))?;
            sources
                .iter()
                .for_each(|source| commit.take_rewrite(source));
            if link.same_patch && !is_settled {
                let proof = self.prove(
                    proof::prove,
                    sources.iter().map(|it| &it.change),
                    commit,
                    false,
                )?;
                let found = self.weighed(sources, proof, commit, in_git)?;
                is_settled = commit.take_witnessed(found).is_break();
            }
        }
        for id in claims::named_sources(&commit.record, in_git.unzip().0) {
            commit.take_claim(&self.source(&id)?);
        }
        Ok(())
    }

    /// Takes in the commits with open findings that it seems to be made from.
    fn seek_findings(&mut self, commit: &mut Assessment, in_git: InGit) -> Result<()> {
        let near = self
            .flagged
            .as_ref()
            .map(|it| it.near(commit, in_git.unzip().0));
        for id in near.transpose()?.unwrap_or_default() {
            self.measure(commit, in_git)?;
            let is_known = commit.claimed.iter().any(|it| it.record.id == id);
            let (landed, graph) = ((&*commit, in_git.unzip().0), &mut self.runs.graph);
            if let Some(flagged) = self.flagged.as_mut().filter(|_| !is_known)
                && flagged.is_source(&id, landed, graph, self.lines)?
            {
                commit.take_claim(&self.source(&id)?);
            }
        }
        Ok(())
    }

    pub(super) fn measure(&self, commit: &mut Assessment, in_git: InGit) -> Result<()> {
        if let Some((repo, (_, delta))) = self.repo.zip(in_git)
            && commit.change.line_sum.is_empty()
        {
            commit.change = repo.measure(delta)?;
        }
        Ok(())
    }
}
