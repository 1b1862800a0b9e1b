//! Which questions count: a branch cannot spare itself one that the line it lands on still asks.

use std::collections::HashMap;
use std::rc::Rc;

use docket_events::{QuestionId, ReviewStarted, ReviewerKind};
use docket_projections::Snapshot;

use crate::Result;
use crate::git::{CommitId, Repo};
use crate::review::questions::{self, Question};
use crate::review::subject::questions_at;

/// How many pruned commits of a branch are followed to find where it began.
const BRANCH_COMMITS_MAX: usize = 4000;

/// Reads the questions at any commit, once.
pub struct Questions<'a> {
    snapshot: &'a Snapshot<'a>,
    repo: &'a Repo,
    by_commit: HashMap<CommitId, Rc<[Question]>>,
}

impl<'a> Questions<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, repo: &'a Repo) -> Self {
        let by_commit = HashMap::new();
        Self {
            snapshot,
            repo,
            by_commit,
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
        let missing = questions::not_asked(&self.at(line)?, review);
        self.dropped_on_branch(missing, parent, line)
    }

    /// What to ask of a child of `parent`, if its parent's questions would not count on `line`.
    pub fn in_place_of(
        &mut self,
        parent: &CommitId,
        line: &CommitId,
    ) -> Result<Option<Vec<Question>>> {
        if parent == line {
            return Ok(None);
        }
        let (own, wanted) = (self.at(parent)?, self.at(line)?);
        let missing = wanted
            .iter()
            .filter(|it| !it.is_among(&own))
            .cloned()
            .collect();
        let dropped = self.dropped_on_branch(missing, parent.clone(), line)?;
        Ok((!dropped.is_empty()).then(|| wanted.to_vec()))
    }

    /// Those of the `missing` questions that were asked where the branch of `tip` began.
    ///
    /// The trunk is a line too, so a backport from it keeps its review.
    fn dropped_on_branch(
        &mut self,
        mut missing: Vec<Question>,
        tip: CommitId,
        line: &CommitId,
    ) -> Result<Vec<QuestionId>> {
        // If the branch cannot be followed, nothing shows that it kept them.
        if !missing.is_empty()
            && let Some(known) = self.latest_in_git(tip.clone())?
        {
            let lines = Vec::from_iter(
                self.repo
                    .start_on_trunk(&known, line)?
                    .into_iter()
                    .chain([line.clone()]),
            );
            let at_fork = match self.repo.fork_point(&known, &lines) {
                Some(fork) if fork == tip => return Ok(Vec::new()),
                Some(fork) => self.at(&fork)?,
                None => questions::defaults().into(),
            };
            missing.retain(|question| question.is_among(&at_fork));
        }
        Ok(questions::ids(&missing))
    }

    /// The nearest of a commit and its recorded ancestors that the repository has.
    fn latest_in_git(&self, tip: CommitId) -> Result<Option<CommitId>> {
        let mut parents = vec![tip.to_string()];
        for _ in 0..BRANCH_COMMITS_MAX {
            // What a branch merged in is later than where it began.
            for id in parents.iter().rev() {
                if let Some(commit) = self.repo.objects.recorded_commit(id)? {
                    return Ok(Some(commit.id));
                }
            }
            let Some(first) = parents.first() else { break };
            let change = self.snapshot.commit(first)?.changes.into_iter().next();
            parents = change.unwrap_or_default().parents;
        }
        Ok(None)
    }

    fn at(&mut self, commit: &CommitId) -> Result<Rc<[Question]>> {
        if let Some(known) = self.by_commit.get(commit) {
            return Ok(Rc::clone(known));
        }
        let read: Rc<[_]> = questions_at(self.repo, commit)?.into();
        self.by_commit.insert(commit.clone(), Rc::clone(&read));
        Ok(read)
    }
}
