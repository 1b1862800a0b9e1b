//! Tells the assessor what judges the commit at hand: the policy and the questions of its line.

use std::rc::Rc;

use docket_events::{Change, Coverage};
use docket_projections::Review;

use super::Assessor;
use super::decide::demands::{shortfalls, void_waivers};
use super::decide::parts::parts;
use super::decide::{Assessment, Judged};
use crate::Result;
use crate::git::CommitObject;
use crate::review::policy::TeamFile;

impl Assessor<'_> {
    /// Makes `commit` the one at hand. Its `change` must come from git.
    pub(super) fn turn_to(&mut self, commit: &CommitObject, change: &Change) -> Result<()> {
        let Some(policies) = self.questions.as_mut().map(|it| &mut it.policies) else {
            return Ok(());
        };
        let (by, before) = (
            policies.at(self.lines.before(commit))?,
            policies.at(commit.parents.first())?,
        );
        policies.learn(&commit.id, change);
        // A commit may mend a policy by adding the file that it names.
        let is_touched = before.is_touched_by(change) || before.broken.is_some();
        let after = is_touched
            .then(|| policies.at(Some(&commit.id)))
            .transpose()?;
        let onto = self.lines.onto.as_ref();
        let new_path = |path: &str| Some((path.to_owned(), onto?.renamed.get(path)?.clone()));
        let judged = Judged {
            by,
            change: after.map(|after| [before, after]),
            into: onto.map(|it| it.name.clone()),
            renamed: change.paths().filter_map(new_path).collect(),
        };
        // Which sources were taken for the best depends on the policy.
        let is_alike = |(_, last): &(_, Judged)| {
            Rc::ptr_eq(&last.by, &judged.by) || last.by.file.rules == judged.by.file.rules
        };
        if !self.judged.as_ref().is_none_or(is_alike) {
            self.covered.clear();
        }
        self.judged = Some((commit.id.clone(), judged));
        Ok(())
    }

    pub(super) fn policy(&self) -> Option<&TeamFile> {
        let (_, judged) = self.judged.as_ref()?;
        Some(&*judged.by.file).filter(|it| it.has_policy())
    }

    /// Whether `commit` would lack something that the policy demands, with these sources.
    pub(super) fn falls_short(&self, commit: &Assessment, sources: &[Rc<Assessment>]) -> bool {
        self.policy().is_some_and(|file| {
            let void = void_waivers(commit);
            let is_waived = |it: &Assessment| it.waivers.iter().any(|id| !void.contains_key(id));
            !shortfalls(file, (commit, sources), &is_waived, false).is_empty()
        })
    }

    /// Whether these sources meet the policy, unless there is none or the commit meets it alone.
    pub(super) fn is_enough(
        &self,
        commit: &Assessment,
        sources: &[Rc<Assessment>],
    ) -> Option<bool> {
        let needs_none = || commit.coverage == Coverage::Reviewed && !self.falls_short(commit, &[]);
        self.policy()
            .filter(|_| !needs_none())
            .map(|_| !self.falls_short(commit, sources))
    }

    pub(super) fn check_questions(
        &mut self,
        commit: &CommitObject,
        assessment: &mut Assessment,
    ) -> Result<()> {
        let mut reviews = assessment.covering_reviews();
        if self.policy().is_some() {
            reviews.extend(
                parts(assessment, &assessment.same_as)
                    .iter()
                    .flat_map(|it| it.reviews()),
            );
        }
        let (Some(questions), Some(line)) = (&mut self.questions, self.lines.before(commit)) else {
            return Ok(());
        };
        let mut dropped = Vec::new();
        // Another tool's report is no answer to anyone's questions.
        let has_format =
            |review: &&Review| review.record.concluded.iter().any(|it| it.format.is_some());
        for review in reviews.into_iter().filter(|it| !has_format(it)) {
            let lacked = questions.lacked_by(&review.record.started, line)?;
            dropped.extend((!lacked.is_empty()).then_some((review.id, lacked)));
        }
        assessment.dropped_questions.extend(dropped);
        assessment.merged_by = self.lines.merged_by(&commit.id).map(|it| it.merge.clone());
        Ok(())
    }
}
