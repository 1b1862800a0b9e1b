//! Puts several commits to one reviewer, as many at once as it allows.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use docket_events::Purpose;
use docket_events::log::Draft;
use docket_projections::Review;

use crate::git::{CommitObject, Delta};
use crate::review::decide::{NewReview, judge_claim};
use crate::review::run::{Run, recorded};
use crate::review::{Reviewer, Subject, subject};
use crate::{Docket, Result};

/// How many commits' diffs are held at once.
const BATCH_COMMITS: usize = 200;

/// What a caller may add to the reviews of commits.
pub struct Each<'a> {
    pub reviewer: &'a Reviewer,
    pub purpose: Purpose,
    /// Runs at a commit's turn. It may change what is asked, or say that no review is wanted after all.
    pub adjust: &'a dyn Fn(&mut Subject) -> Result<bool>,
    /// Runs as a review ends, and gives more events to append with it.
    pub settle: &'a dyn Fn(&CommitObject, &mut NewReview) -> Result<Vec<Draft>>,
}

impl<'a> Each<'a> {
    pub fn new(
        reviewer: &'a Reviewer,
        purpose: Purpose,
        adjust: &'a dyn Fn(&mut Subject) -> Result<bool>,
    ) -> Self {
        Self {
            reviewer,
            purpose,
            adjust,
            settle: &|_, _| Ok(Vec::new()),
        }
    }

    /// Each review is recorded as it ends, and given to `take` in the order of `commits`.
    pub fn review(
        &self,
        docket: &Docket,
        commits: &[&CommitObject],
        mut take: impl FnMut(Review),
    ) -> Result<()> {
        let (repo, run) = (
            docket.repo()?,
            Run {
                docket,
                reviewer: self.reviewer,
            },
        );
        let task = docket.task("reviewing", Some(commits.len() as u64));
        let (mut batches, mut waiting) = (
            commits.chunks(BATCH_COMMITS),
            VecDeque::<(&CommitObject, Delta)>::new(),
        );
        let (mut begun, mut taken, mut ended) = (0, 0, BTreeMap::new());
        let next = |may_block: bool| loop {
            let Some((commit, delta)) = waiting.pop_front() else {
                let Some(batch) = batches.next() else {
                    return Ok(None);
                };
                waiting.extend(batch.iter().copied().zip(repo.deltas(batch)?));
                continue;
            };
            let mut subject = subject::of_commit(repo, commit, &delta)?;
            if delta.is_plain_merge() || !(self.adjust)(&mut subject)? {
                continue;
            }
            let (claims, file) = (subject.claims.clone(), Arc::clone(&subject.file));
            let mut asked = subject.start(self.purpose, self.reviewer);
            asked.committer = Some(commit.committer.clone()).filter(|it| *it != commit.author);
            // The key's holder may be one of the reviews that this very thread has yet to end.
            let lock = match docket.store.try_lock_key(&asked.key)? {
                Some(lock) => lock,
                None if may_block => docket.store.lock_key(&asked.key)?,
                None => {
                    waiting.push_front((commit, delta));
                    return Ok(None);
                }
            };
            begun += 1;
            return Ok(Some((
                run.begin_change(asked, &delta, &file, &lock)?,
                (begun, commit, delta, claims, lock),
            )));
        };
        run.together(next, |answered, (number, commit, delta, claims, _lock)| {
            let mut new = run.conclude(answered, Some(&delta))?;
            let settled = (self.settle)(commit, &mut new)?;
            docket.append(new.events().chain(settled).collect())?;
            let review = docket.read(|snapshot| recorded(snapshot, new.review.id))?;
            docket.append(
                claims
                    .iter()
                    .map(|it| judge_claim(it, &commit.id, Some(&review)))
                    .collect(),
            )?;
            ended.insert(number, review);
            task.reach(taken + ended.len() as u64);
            while let Some(review) = ended.remove(&(taken + 1)) {
                taken += 1;
                take(review);
            }
            Ok(())
        })
    }
}
