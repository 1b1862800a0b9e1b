//! Works out each commit's coverage from the log and, where there is one, the repository.

mod recover;
mod runs;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use chrono::TimeDelta;
use docket_events::{Change, Coverage, Digest, Outcome, Purpose};
use docket_projections::{Review, Snapshot};

use super::decide::proof::{Unproven, prove};
use super::decide::verdict::{Evidence, Policy};
use crate::Result;
use crate::gate::landing::is_external_review_of;
use crate::git::{Changes, CommitObject, Delta, Repo};
use crate::review::message::Message;
use runs::{Reach, Runs};

/// How many rewrites deep a commit's sources are followed.
const DEPTH_MAX: usize = 200;
/// Searching from sources at any depth would fan out without bound.
const SEARCH_DEPTH_MAX: usize = 3;

/// Assesses commits, remembering what it has learnt of their sources.
pub struct Assessor<'a> {
    snapshot: &'a Snapshot<'a>,
    repo: Option<&'a Repo>,
    runs: Runs<'a>,
    deltas: Changes,
    sources: HashMap<String, Rc<Evidence>>,
    /// Sources of the commit at hand that are not covered, by the depth that they were sought at.
    uncovered: HashMap<(String, usize), Rc<Evidence>>,
    /// The commits being assessed, none of which can be its own source.
    under_way: HashSet<String>,
}

impl<'a> Assessor<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, repo: Option<&'a Repo>) -> Self {
        Self {
            snapshot,
            repo,
            runs: Runs::new(snapshot),
            deltas: Changes::new(),
            sources: HashMap::new(),
            uncovered: HashMap::new(),
            under_way: HashSet::new(),
        }
    }

    /// Assesses commits of the repository, with a few git processes for all of them.
    pub fn assess_all<T>(
        &mut self,
        commits: &[CommitObject],
        mut take: impl FnMut(&CommitObject, Evidence) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut taken = Vec::with_capacity(commits.len());
        for batch in commits.chunks(2000) {
            let records = batch
                .iter()
                .map(|commit| self.snapshot.commit(&commit.id))
                .collect::<Result<Vec<_>, _>>()?;
            // A merge is always recomputed; any other recorded commit needs nothing from git.
            let unknown = batch
                .iter()
                .zip(&records)
                .filter(|(commit, record)| record.change.is_none() || commit.parents.len() > 1);
            if let Some(repo) = self.repo {
                self.deltas =
                    repo.deltas(&unknown.map(|(commit, _)| commit).collect::<Vec<_>>())?;
            }
            for (commit, record) in batch.iter().zip(records) {
                let evidence = self.weigh(
                    Evidence {
                        record,
                        ..Evidence::default()
                    },
                    Some(commit),
                    true,
                )?;
                taken.push(take(commit, evidence)?);
            }
        }
        Ok(taken)
    }

    /// Assesses a commit from its record alone.
    pub fn assess_recorded(&mut self, id: &str) -> Result<Evidence> {
        self.weigh(
            Evidence {
                record: self.snapshot.commit(id)?,
                ..Evidence::default()
            },
            None,
            true,
        )
    }

    /// Assesses a commit that another was made from. It may be pruned, so only its record counts.
    pub fn source(&mut self, id: &str) -> Result<Rc<Evidence>> {
        let sought = (id.to_owned(), self.under_way.len().min(SEARCH_DEPTH_MAX));
        if let Some(known) = self.sources.get(id).or(self.uncovered.get(&sought)) {
            return Ok(Rc::clone(known));
        }
        let evidence = Evidence {
            record: self.snapshot.commit(id)?,
            ..Evidence::default()
        };
        if self.under_way.contains(id) || self.under_way.len() > DEPTH_MAX {
            return Ok(Rc::new(evidence));
        }
        let evidence = Rc::new(self.weigh(evidence, None, sought.1 < SEARCH_DEPTH_MAX)?);
        // A source that is not covered may only seem so because it leads back to a commit under way.
        if evidence.is_covered() {
            self.sources.insert(id.to_owned(), Rc::clone(&evidence));
        } else if !self.under_way.is_empty() {
            self.uncovered.insert(sought, Rc::clone(&evidence));
        }
        Ok(evidence)
    }

    fn weigh(
        &mut self,
        mut evidence: Evidence,
        object: Option<&CommitObject>,
        may_search: bool,
    ) -> Result<Evidence> {
        let id = evidence.record.id.clone();
        let delta = object.and_then(|_| self.deltas.remove(&id));
        self.under_way.insert(id.clone());
        let coverage = self.coverage(&mut evidence, object, delta, may_search);
        self.under_way.remove(&id);
        if self.under_way.is_empty() {
            self.uncovered.clear();
        }
        evidence.coverage = coverage?;
        Ok(evidence)
    }

    fn coverage(
        &mut self,
        evidence: &mut Evidence,
        object: Option<&CommitObject>,
        delta: Option<Delta>,
        may_search: bool,
    ) -> Result<Coverage> {
        let change = evidence
            .record
            .change
            .clone()
            .or_else(|| delta.as_ref().map(|delta| delta.change.clone()));
        if let Some(change) = &change {
            evidence.reviews = self.snapshot.reviews_of_diff(change)?;
            evidence
                .reviews
                .retain(|review| review.purpose.is_on_ledger() && review.outcome.is_some());
        }
        let is_rewritten = self.follow_links(evidence)?;
        let covering: Vec<_> = evidence
            .reviews
            .iter()
            .filter(|review| covers(review, evidence, object))
            .collect();
        if !covering.is_empty() {
            evidence.unseen_landings = covering
                .iter()
                .filter(|review| review.commit.is_none())
                .map(|review| review.id)
                .collect();
            // A second opinion on a rebased copy must not shed the findings of the original.
            let is_gated = evidence
                .record
                .landings
                .iter()
                .any(|landing| landing.review.is_some());
            if let Some(change) =
                change.filter(|_| !is_gated && may_search && evidence.same_as.is_empty())
            {
                self.search(evidence, change, delta.as_ref(), &[Reach::Single])?;
            }
            return Ok(Coverage::Reviewed);
        }
        let landed_as = evidence.record.landing().map(|landing| landing.coverage);
        if delta
            .as_ref()
            .map_or(landed_as == Some(Coverage::Merge), Delta::is_plain_merge)
        {
            return Ok(Coverage::Merge);
        }
        if !is_carried(&evidence.same_as)
            && may_search
            && let Some(change) = change
        {
            let reaches = reaches(evidence, object);
            self.search(evidence, change, delta.as_ref(), &reaches)?;
        }
        Ok(if is_carried(&evidence.same_as) {
            Coverage::Carried
        } else if !evidence.record.waivers.is_empty() {
            Coverage::Waived
        } else if is_rewritten {
            Coverage::Changed
        } else if landed_as.is_some() {
            Coverage::Ungated
        } else {
            Coverage::Unknown
        })
    }

    /// Takes the sources of a link that was proven in the hook.
    /// Returns whether any commit that it was made from goes back to a review.
    fn follow_links(&mut self, evidence: &mut Evidence) -> Result<bool> {
        let mut is_changed = false;
        // A fixup is first reported as an amend, which the rebase's own report then explains.
        let is_explained = evidence.record.rewritten.iter().any(|link| link.same_patch);
        for link in evidence
            .record
            .rewritten
            .iter()
            .filter(|link| link.same_patch == is_explained)
        {
            let sources = link
                .sources
                .iter()
                .map(|id| self.source(id))
                .collect::<Result<Vec<_>>>()?;
            is_changed |= sources
                .iter()
                .any(|source| source.is_covered() || source.coverage == Coverage::Changed);
            if link.same_patch && !is_carried(&evidence.same_as) {
                evidence.unproven = uncovered_source(&sources);
                evidence.same_as = sources;
            }
        }
        Ok(is_changed)
    }

    /// Looks for covered commits with the same patch, for rewrites that no hook saw.
    fn search(
        &mut self,
        evidence: &mut Evidence,
        mut change: Change,
        delta: Option<&Delta>,
        reaches: &[Reach],
    ) -> Result<()> {
        if change.entries.is_empty()
            || (change.line_sum.is_empty() && !self.runs.may_exist(&change)?)
        {
            return Ok(());
        }
        if let (Some(repo), Some(delta), true) = (self.repo, delta, change.line_sum.is_empty()) {
            change = repo.measure(delta)?;
        }
        let mut tried = HashSet::new();
        for &reach in reaches {
            for run in self.runs.adding_up_to(&change, reach, &self.under_way)? {
                if tried.insert(run.clone()) && self.try_run(evidence, &run, &change)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Notes what a run shows. Returns whether no other could show more.
    fn try_run(
        &mut self,
        evidence: &mut Evidence,
        run: &[String],
        landed: &Change,
    ) -> Result<bool> {
        let mut changes = Vec::new();
        for id in run {
            changes.extend(self.snapshot.commit(id)?.change);
        }
        if let Err(why) = self.prove(&changes, landed)? {
            // Changes that add no line all sum to nothing, so that match says nothing.
            if landed.line_sum.bytes().any(|digit| digit != b'0') {
                let names: Vec<_> = run.iter().map(|id| short(id)).collect();
                evidence.unproven.get_or_insert_with(|| {
                    format!("it has the same lines as {}, but {why}", names.join(" "))
                });
            }
            return Ok(false);
        }
        let sources = run
            .iter()
            .map(|id| self.source(id))
            .collect::<Result<Vec<_>>>()?;
        let is_complete = is_carried(&sources)
            && !sources
                .iter()
                .any(|source| Policy::default().needs_review(source));
        if is_complete || !is_carried(&evidence.same_as) {
            evidence.unproven = uncovered_source(&sources);
            evidence.same_as = sources;
        }
        Ok(is_complete)
    }

    fn prove(&self, run: &[Change], landed: &Change) -> Result<Result<(), Unproven>> {
        let mut remade = HashMap::new();
        loop {
            let load = |id: &str| {
                remade
                    .get(id)
                    .cloned()
                    .or_else(|| self.repo?.objects.blob(id))
            };
            let proof = prove(run, landed, &load, &|texts| self.repo?.merge_texts(texts));
            let (Err(Unproven::BlobGone(path)), Some(repo)) = (&proof, self.repo) else {
                return Ok(proof);
            };
            match recover::base_blob(repo, self.snapshot, path, run, landed)? {
                Some((id, bytes)) if !remade.contains_key(&id) => remade.insert(id, bytes),
                _ => return Ok(proof),
            };
        }
    }
}

/// A commit that a hook saw land was made here, from what had just been committed.
fn reaches(evidence: &Evidence, object: Option<&CommitObject>) -> Vec<Reach> {
    // Git's times are whole seconds, rounded down.
    let made_at = object.and_then(|commit| {
        commit
            .committed_at
            .checked_add_signed(TimeDelta::seconds(1))
    });
    match evidence.record.landing() {
        Some(landing) => vec![Reach::Single, Reach::JustBefore(landing.at)],
        None => [
            Some(Reach::Single),
            made_at.map(Reach::JustBefore),
            Some(Reach::Far),
        ]
        .into_iter()
        .flatten()
        .collect(),
    }
}

/// Whether `review`, which is of the commit's diff, is a review of this very commit.
fn covers(review: &Review, evidence: &Evidence, object: Option<&CommitObject>) -> bool {
    let (record, started) = (&evidence.record, &review.record.started);
    if record
        .landings
        .iter()
        .any(|landing| landing.review == Some(review.id))
    {
        return true;
    }
    let has_answers = !matches!(
        review.outcome,
        Some(Outcome::Unreviewed | Outcome::Interrupted)
    );
    match review.purpose {
        // The agent's hook can pass a commit where no git hook runs to see it land.
        Purpose::Gate => object.is_some_and(|commit| {
            record.landings.is_empty()
                && review.commit.is_none()
                && review
                    .decisions
                    .last()
                    .is_some_and(|decision| decision.refusal.is_none())
                && started.change.parents == commit.parents
                && started.message_digest == Digest::of(Message::parse(&commit.message).reviewed)
        }),
        _ => {
            has_answers
                && (review.commit.as_ref() == Some(&record.id)
                    || object.is_some_and(|commit| is_external_review_of(review, commit)))
        }
    }
}

fn is_carried(sources: &[Rc<Evidence>]) -> bool {
    sources.iter().all(|source| source.is_covered())
        && sources
            .iter()
            .any(|source| source.coverage != Coverage::Merge)
}

fn uncovered_source(sources: &[Rc<Evidence>]) -> Option<String> {
    let source = sources.iter().find(|source| !source.is_covered())?;
    Some(format!(
        "it holds the patch of {}, which is {}",
        short(&source.record.id),
        source.coverage
    ))
}

fn short(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}
