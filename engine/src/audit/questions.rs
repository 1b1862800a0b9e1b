//! Which questions count: a branch cannot spare itself one that the line it lands on still asks.

use docket_events::{QuestionId, ReviewStarted, ReviewerKind};
use docket_projections::Snapshot;

use super::prove::latest_in_git;
use crate::Result;
use crate::git::{CommitId, Repo};
use crate::review::policy::Policies;
use crate::review::questions::{self, Question};

/// Reads the questions at any commit, once.
pub struct Questions<'a> {
    snapshot: &'a Snapshot<'a>,
    repo: &'a Repo,
    pub policies: Policies<'a>,
}

impl<'a> Questions<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, repo: &'a Repo) -> Self {
        let policies = Policies::new(repo);
        Self {
            snapshot,
            repo,
            policies,
        }
    }

    /// The questions of `line` that a review lacks because its own branch had dropped them.
    pub fn lacked_by(
        &mut self,
        review: &ReviewStarted,
        line: &CommitId,
    ) -> Result<Vec<QuestionId>> {
        let parent = review.change.parent().map(CommitId::new);
        // The built-in reviewer brings its own.
        let parent =
            parent.filter(|it| it != line && review.reviewer_kind != ReviewerKind::Builtin);
        let Some(parent) = parent else {
            return Ok(Vec::new());
        };
        let paths = Vec::from_iter(review.change.paths());
        let missing = questions::not_asked(&self.at(line, &paths)?, review);
        self.dropped_on_branch(missing, parent, line, &paths)
    }

    /// What to ask of a child of `parent`, if its parent's questions would not count on `line`.
    pub fn in_place_of(
        &mut self,
        parent: &CommitId,
        line: &CommitId,
        paths: &[&str],
    ) -> Result<Option<Vec<Question>>> {
        if parent == line {
            return Ok(None);
        }
        let (own, wanted) = (self.at(parent, paths)?, self.at(line, paths)?);
        let missing = wanted
            .iter()
            .filter(|it| !it.is_among(&own))
            .cloned()
            .collect();
        let dropped = self.dropped_on_branch(missing, parent.clone(), line, paths)?;
        Ok((!dropped.is_empty()).then_some(wanted))
    }

    /// Those of the `missing` questions that were asked where the branch of `tip` began.
    ///
    /// The trunk is a line too, so a backport from it keeps its review.
    fn dropped_on_branch(
        &mut self,
        mut missing: Vec<Question>,
        tip: CommitId,
        line: &CommitId,
        paths: &[&str],
    ) -> Result<Vec<QuestionId>> {
        // If the branch cannot be followed, nothing shows that it kept them.
        if !missing.is_empty()
            && let Some(known) = latest_in_git(self.repo, self.snapshot, &tip)?
        {
            let lines = Vec::from_iter(
                self.repo
                    .start_on_trunk(&known, line)?
                    .into_iter()
                    .chain([line.clone()]),
            );
            let at_fork = match self.repo.fork_point(&known, &lines) {
                Some(fork) if fork == tip => return Ok(Vec::new()),
                Some(fork) => self.at(&fork, paths)?,
                None => questions::defaults(),
            };
            missing.retain(|question| question.is_among(&at_fork));
        }
        Ok(questions::ids(&missing))
    }

    fn at(&mut self, commit: &CommitId, paths: &[&str]) -> Result<Vec<Question>> {
        let in_force = self.policies.at(Some(commit))?;
        Ok(questions::for_paths(&in_force.file.questions, paths))
    }
}
