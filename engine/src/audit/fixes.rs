//! A later commit's fix counts only in a history that has it, as it is or rewritten.

use std::collections::{BTreeSet, HashSet};

use docket_events::Status;
use docket_projections::Finding;

use super::Assessor;
use super::ancestry::Ancestry;
use super::decide::{Assessment, Tie};
use crate::Result;
use crate::git::CommitId;

impl Assessor<'_> {
    /// Notes which of the fixes of a commit's findings the audited history lacks.
    pub(super) fn check_fixes(&mut self, commit: &mut Assessment) -> Result<()> {
        let lineage = commit.lineage(|_| true);
        let findings = lineage
            .iter()
            .flat_map(|(it, _)| &it.reviews)
            .flat_map(|it| &it.findings);
        // An accepted finding passes whether or not its promise is kept.
        let mut fixes = fixes_of(findings.filter(|it| it.record.own_status != Status::Accepted));
        // A squash holds its own fixes.
        for (source, _) in lineage.iter().filter(|(_, tie)| *tie == Tie::SamePatch) {
            fixes.remove(&*source.record.id);
        }
        // `why` has no range, and may be asked about a commit that `HEAD` lacks.
        if !fixes.is_empty() && self.is_ancestor(&CommitId::new(&commit.record.id))? {
            commit.absent_fixes = self.absent(fixes)?;
        }
        Ok(())
    }

    /// The later commits that bear on these findings, but are not in the history.
    pub fn absent_fixes(&mut self, findings: &[Finding]) -> Result<HashSet<String>> {
        self.absent(fixes_of(findings))
    }

    pub fn is_ancestor(&mut self, commit: &CommitId) -> Result<bool> {
        if self.lines.contains(commit) {
            return Ok(true);
        }
        if let (None, Some(repo)) = (&self.ancestry, self.repo) {
            self.ancestry = Some(Ancestry::of(repo, &self.lines.tips)?);
        }
        let ancestry = self.ancestry.as_mut().zip(self.repo);
        ancestry.map_or(Ok(false), |(it, repo)| it.contains(repo, commit))
    }

    /// Whether the history has `commit`, or one that is made from it by no looser a tie than this.
    pub fn holds(&mut self, commit: &CommitId, loosest: Tie) -> Result<bool> {
        if self.is_ancestor(commit)? {
            return Ok(true);
        }
        let sought = (commit.clone(), loosest);
        if let Some(known) = self.held.get(&sought) {
            return Ok(*known);
        }
        let near = self.ancestry.as_mut().zip(self.repo);
        let near = near.map(|(ancestry, repo)| ancestry.near(repo, self.snapshot, commit));
        let mut is_held = false;
        for id in near.transpose()?.unwrap_or_default() {
            let is_sought = |(it, tie): &(&Assessment, Tie)| {
                it.record.id == *commit && [Tie::SamePatch, loosest].contains(tie)
            };
            is_held = is_held || self.source(&id)?.lineage(|_| true).iter().any(is_sought);
        }
        self.held.insert(sought, is_held);
        Ok(is_held)
    }

    fn absent(&mut self, fixes: BTreeSet<&str>) -> Result<HashSet<String>> {
        let mut absent = HashSet::new();
        for fix in fixes {
            absent.extend(
                (!self.holds(&CommitId::new(fix), Tie::SamePatch)?).then(|| fix.to_owned()),
            );
        }
        Ok(absent)
    }
}

fn fixes_of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> BTreeSet<&'a str> {
    let words = findings.into_iter().flat_map(|it| &it.record.followed);
    words.map(|word| &*word.commit).collect()
}
