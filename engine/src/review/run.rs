//! Has a review made. The caller appends what is returned, while it still holds the review's key.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use docket_events::{Digest, Purpose, ReviewStarted};
use docket_projections::{Review, Snapshot};
use uuid::Uuid;

use super::decide::{self, Replies, Subject};
use super::policy::TeamFile;
use super::pool::{Job, News, Pool, Step};
use super::present::{Prompt, present};
use super::reports::read_replies;
use super::reviewer::Stop;
use super::{NewReview, Reviewer, builtin, plan};
use crate::git::Delta;
use crate::store::KeyLock;
use crate::text::mask;
use crate::{Docket, Error, Result};

/// Each method needs the lock on the key of what it reviews.
pub struct Run<'a> {
    pub docket: &'a Docket,
    pub reviewer: &'a Reviewer,
}

/// A review that has begun, and the prompts that its reviewer has yet to answer.
pub struct Begun {
    /// None if there is nobody to wait for, and so nothing is in the log yet.
    id: Option<Uuid>,
    started: ReviewStarted,
    prompts: Vec<Prompt>,
    answers: BTreeMap<usize, Option<String>>,
    replies: Replies,
    at: Instant,
}

impl Run<'_> {
    /// Reviews the change that `started` describes.
    pub fn change(
        &self,
        started: ReviewStarted,
        delta: &Delta,
        file: &TeamFile,
        lock: &KeyLock,
    ) -> Result<NewReview> {
        self.alone(self.begin_change(started, delta, file, lock)?, Some(delta))
    }

    /// Reviews the plan that `started` holds.
    pub fn plan(&self, started: ReviewStarted, lock: &KeyLock) -> Result<NewReview> {
        let (text, mut replies, mut prompts) =
            (&started.text.message, Replies::default(), Vec::new());
        match self.reviewer.is_builtin() {
            true => replies.texts.extend(builtin::review_plan(text)),
            false => prompts.push((plan::prompt(text), Vec::new())),
        }
        self.alone(
            self.begin(started, (prompts, replies), Instant::now(), lock)?,
            None,
        )
    }

    pub fn begin_change(
        &self,
        mut started: ReviewStarted,
        delta: &Delta,
        file: &TeamFile,
        lock: &KeyLock,
    ) -> Result<Begun> {
        let repo = self.docket.repo()?;
        started.change = repo.measure(delta)?;
        let (at, presented) = (
            Instant::now(),
            present(repo, &started, delta, self.reviewer, file)?,
        );
        self.begin(started, presented, at, lock)
    }

    /// Has the reviewer answer several reviews at once, and hands each to `end` as soon as it can end.
    ///
    /// `next` gives another when there is room, or none for now. It may block only if told that no
    /// review is under way. Once a signal has come, it is not asked again.
    pub fn together<T>(
        &self,
        mut next: impl FnMut(bool) -> Result<Option<(Begun, T)>>,
        mut end: impl FnMut(Begun, T) -> Result<()>,
    ) -> Result<()> {
        let (mut under_way, mut count, mut armed) = (BTreeMap::new(), 0, None);
        let stop = if self.reviewer.is_builtin() {
            &AtomicBool::new(false)
        } else {
            Stop::asked()
        };
        std::thread::scope(|scope| {
            let mut pool = Pool::new(scope, self.reviewer, stop);
            loop {
                while pool.has_room()
                    && !stop.load(Ordering::SeqCst)
                    && let Some((mut begun, tag)) = next(under_way.is_empty())?
                {
                    if begun.prompts.is_empty() {
                        end(begun, tag)?;
                        continue;
                    }
                    armed.get_or_insert_with(Stop::arm);
                    count += 1;
                    pool.add(begun.jobs(count, self.reviewer));
                    under_way.insert(count, (begun, tag));
                }
                let Some(news) = pool.next() else {
                    return Ok(());
                };
                if let Entry::Occupied(mut held) = under_way.entry(news.review)
                    && self.hear(&mut held.get_mut().0, news)?
                {
                    let (begun, tag) = held.remove();
                    end(begun, tag)?;
                }
                armed.take_if(|_| under_way.is_empty());
            }
        })
    }

    /// What the answers come to. A plan has no `delta`.
    pub fn conclude(&self, begun: Begun, delta: Option<&Delta>) -> Result<NewReview> {
        let Begun {
            id,
            started,
            mut replies,
            ..
        } = begun;
        replies.duration_ms = Some(elapsed_ms(begun.at));
        let Some(id) = id else {
            return Ok(traced(decide::begin_and_conclude(started, replies)));
        };
        let scanned = std::mem::take(&mut replies.texts);
        for ((_, paths), answer) in begun.prompts.into_iter().zip(begun.answers.into_values()) {
            match answer {
                Some(text) => replies.texts.push(text),
                None => replies.unread.extend(paths),
            }
        }
        replies.texts.extend(scanned);
        if let Some(delta) = delta {
            read_replies(self.docket.repo()?, delta, &mut replies)?;
        }
        Ok(traced(decide::conclude(id, started, replies)))
    }

    fn alone(&self, begun: Begun, delta: Option<&Delta>) -> Result<NewReview> {
        let label = format!("asking {}", mask(&self.reviewer.name));
        let parts = Some(begun.prompts.len() as u64).filter(|count| *count > 1);
        let _task = begun.id.map(|_| self.docket.task(&label, parts));
        let (mut next, mut ended) = (Some((begun, ())), None);
        self.together(
            |_| Ok(next.take()),
            |begun, ()| {
                ended = Some(begun);
                Ok(())
            },
        )?;
        let stopped = next.map(|(mut begun, ())| {
            begun.replies.is_interrupted = true;
            begun
        });
        self.conclude(
            ended
                .or(stopped)
                .ok_or_else(|| Error::bug("a review did not end"))?,
            delta,
        )
    }

    /// The start is appended at once, so that a review that dies leaves a trace.
    fn begin(
        &self,
        started: ReviewStarted,
        (prompts, mut replies): (Vec<Prompt>, Replies),
        at: Instant,
        lock: &KeyLock,
    ) -> Result<Begun> {
        let start = |snapshot: &Snapshot| {
            let abandoned = abandoned(self.docket, snapshot, lock)?.into_iter();
            let start = decide::begin(&started);
            let id = start.id;
            Ok((abandoned.map(decide::abandon).chain([start]), id))
        };
        let id = (!prompts.is_empty())
            .then(|| self.docket.write(start))
            .transpose()?;
        replies
            .prompts
            .extend(prompts.iter().map(|(prompt, _)| Digest::of(prompt)));
        Ok(Begun {
            id,
            started,
            prompts,
            answers: BTreeMap::new(),
            replies,
            at,
        })
    }

    /// Takes in news of one part, and says whether that was the review's last.
    fn hear(&self, begun: &mut Begun, news: News) -> Result<bool> {
        begun.replies.used.extend(news.used);
        begun.replies.is_interrupted |= matches!(news.step, Step::Stopped);
        let answer = match news.step {
            Step::Failed(attempt, run, took) => {
                let (id, part) = (begun.id.unwrap_or_default(), news.part as u32 + 1);
                self.docket.append(vec![decide::fail(
                    id,
                    part,
                    attempt,
                    run,
                    took.as_millis() as u64,
                )])?;
                return Ok(false);
            }
            Step::Answered(text) => Some(text),
            Step::GaveUp | Step::Stopped => None,
        };
        begun.answers.insert(news.part, answer);
        if begun.started.purpose == Purpose::Gate {
            self.docket.store.progress.reach(begun.answers.len() as u64);
        }
        Ok(begun.answers.len() == begun.prompts.len())
    }
}

impl Begun {
    fn jobs(&mut self, review: usize, reviewer: &Reviewer) -> Vec<Job> {
        let (asked, attempts) = (
            &self.started.asked,
            self.started.retry_of.map_or(reviewer.attempts, |_| 1),
        );
        let job = |(part, (prompt, _)): (usize, &mut Prompt)| Job {
            review,
            part,
            prompt: std::mem::take(prompt),
            asked: asked.clone(),
            attempts,
        };
        self.prompts.iter_mut().enumerate().map(job).collect()
    }
}

fn traced(new: NewReview) -> NewReview {
    let (outcome, purpose) = (new.review.concluded.outcome, new.review.started.purpose);
    if purpose != Purpose::Plan {
        tracing::info!(%outcome, %purpose, review = %new.review.id, "git_guard.reflection_done");
    }
    new
}

/// Says, before anyone waits for a review, how it will fall short of the team's policy.
pub fn warn_of_policy(docket: &Docket, subject: &Subject, reviewer: &Reviewer) -> Result<()> {
    let (file, paths) = (&subject.file, Vec::from_iter(subject.change.paths()));
    let objection = file.objection(&paths, &mask(&reviewer.name), &docket.actor()?.email);
    objection
        .iter()
        .chain(&file.lacks_key(docket.repo()?.config()?))
        .for_each(|it| docket.warn(it));
    for path in file
        .context()
        .iter()
        .filter(|path| subject.context.iter().all(|it| it.path != **path))
    {
        docket.warn(&format!("the policy's context file {path} is missing, too large or not text, so the reviewer does not get it"));
    }
    Ok(())
}

/// This store's running reviews whose process is gone, and any that the caller runs under `held`.
///
/// Call it under the log's lock. A live process keeps its key until it has appended its
/// conclusion, so a review that is still running while no other process has its key is dead.
pub fn abandoned(docket: &Docket, snapshot: &Snapshot, held: &KeyLock) -> Result<Vec<Uuid>> {
    let Some(origin) = docket.store.origin()? else {
        return Ok(Vec::new());
    };
    let mut ids = Vec::new();
    for review in snapshot.running_reviews(origin)? {
        let is_free = review.key == held.key || docket.store.try_lock_key(&review.key)?.is_some();
        ids.extend(is_free.then_some(review.id));
    }
    Ok(ids)
}

/// A review that is known to be in the log.
pub fn recorded(snapshot: &Snapshot, id: Uuid) -> Result<Review> {
    let review = snapshot.review(id)?;
    review.ok_or_else(|| Error::bug(format!("review {id} is recorded, but cannot be found")))
}

pub fn elapsed_ms(since: Instant) -> u64 {
    since.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
}
