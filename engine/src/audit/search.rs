//! Looks for the commits that one is the same patch as, and proves each match.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use docket_events::Change;

use super::assessor::{Assessor, InGit};
use super::decide::proof::{self, Proof, Prover, Unproven};
use super::decide::{Assessment, Match, Reach, reaches};
use super::prove::{prove_across_renames, prove_recorded};
use super::runs::pull_request_runs;
use crate::Result;
use crate::git::CommitId;

impl Assessor<'_> {
    /// Tries each run of recorded commits that has the same lines as the commit.
    pub(super) fn search(&mut self, commit: &mut Assessment, in_git: InGit) -> Result<()> {
        let reaches = reaches(
            commit,
            in_git.unzip().0,
            commit.judged.is_some() && self.falls_short(commit, &commit.same_as),
        );
        let is_measured = !commit.change.line_sum.is_empty();
        if reaches.is_empty() || !(is_measured || self.runs.may_exist(&commit.change)?) {
            return Ok(());
        }
        self.measure(commit, in_git)?;
        let (repo, id) = (self.repo, CommitId::new(&commit.record.id));
        let recent = LazyCell::new(|| {
            repo.map(|repo| repo.recent_ancestors(&id))
                .unwrap_or_default()
        });
        let has_landed = |other: &str| {
            recent.contains(other) || repo.is_some_and(|repo| repo.is_ancestor(other, &id))
        };
        // Changes that add no line all sum to nothing, so that likeness is not worth a mention.
        let has_lines = commit.change.line_sum.bytes().any(|digit| digit != b'0');
        let mut tried = HashSet::new();
        for reach in reaches {
            let prover = match reach {
                Reach::Merged(_) => proof::prove_branch,
                _ => proof::prove,
            };
            let runs =
                self.runs
                    .adding_up_to(&commit.change, reach, &self.under_way, &has_landed)?;
            for run in runs.into_iter().filter(|run| tried.insert(run.clone())) {
                // Assessing a source may search in turn, so a run is first tried as it is recorded.
                let (mut recorded, mut is_listed) = (Vec::new(), false);
                for id in &run {
                    let record = self.snapshot.commit(id)?;
                    is_listed |= !record.pull_requests.is_empty();
                    recorded.extend(record.changes.into_iter().next());
                }
                let mut proof = self.prove(prover, &recorded, commit, is_listed)?;
                if let Proof::Unproven(why) = &proof {
                    if has_lines {
                        commit.note_mismatch(&run, why);
                    }
                    continue;
                }
                let sources = self.sources(run.into_iter())?;
                let changes = sources.iter().map(|source| &source.change);
                if changes.clone().ne(&recorded) {
                    proof = self.prove(prover, changes, commit, is_listed)?;
                }
                let found = self.weighed(sources, proof, commit, in_git)?;
                if commit.take_match(found).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Tries the commits of its pull request, which the search may not find, as after a rename.
    pub(super) fn try_pull_request(
        &mut self,
        commit: &mut Assessment,
        in_git: InGit,
    ) -> Result<()> {
        if commit.is_covered() && !self.falls_short(commit, &commit.same_as) {
            return Ok(());
        }
        for run in pull_request_runs(self.snapshot, &commit.record, in_git.unzip().0)? {
            let sources = self.sources(run.into_iter())?;
            for prover in [proof::prove as Prover, proof::prove_branch] {
                let proof =
                    self.prove(prover, sources.iter().map(|it| &it.change), commit, true)?;
                if !matches!(proof, Proof::Unproven(_)) {
                    let found = self.weighed(sources.clone(), proof, commit, in_git)?;
                    if commit.take_match(found).is_break() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// Likeness alone is not followed through a rename, unless a policy or a pull request calls for it.
    pub(super) fn prove<'c>(
        &self,
        prover: Prover,
        sources: impl IntoIterator<Item = &'c Change>,
        commit: &Assessment,
        is_listed: bool,
    ) -> Result<Proof> {
        let (place, sources) = ((self.repo, self.snapshot), Vec::from_iter(sources));
        match is_listed || self.policy().is_some() {
            true => prove_across_renames(prover, place, &sources, &commit.change),
            false => prove_recorded(prover, place, &sources, &commit.change, &HashMap::new()),
        }
    }

    /// Where a match rests on the record, checks against git whatever else can be checked.
    pub(super) fn weighed(
        &self,
        sources: Vec<Rc<Assessment>>,
        proof: Proof,
        commit: &mut Assessment,
        in_git: InGit,
    ) -> Result<Match> {
        let is_enough = self.is_enough(commit, &sources);
        let mut found = Match {
            sources,
            proof,
            is_enough,
        };
        if found.rests_on_record() {
            self.measure(commit, in_git)?;
        }
        if let Some(originals) = found.originals().filter(|_| in_git.is_some())
            && let Proof::Unproven(why @ Unproven::Content(_)) =
                self.prove(proof::prove, originals, commit, true)?
        {
            found.proof = Proof::Unproven(why);
        }
        Ok(found)
    }
}
