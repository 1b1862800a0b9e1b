//! Has a review made. The caller appends what is returned, while it still holds the review's key.

use std::time::Instant;

use docket_events::{Digest, ReviewStarted};
use docket_projections::{Review, Snapshot};
use uuid::Uuid;

use super::decide::{self, Replies, Subject};
use super::policy::TeamFile;
use super::present::{Prompt, present};
use super::reports::read_replies;
use super::reviewer::{RunError, Stop};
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

impl Run<'_> {
    /// Reviews the change that `started` describes.
    pub fn change(
        &self,
        mut started: ReviewStarted,
        delta: &Delta,
        file: &TeamFile,
        lock: &KeyLock,
    ) -> Result<NewReview> {
        let repo = self.docket.repo()?;
        started.change = repo.measure(delta)?;
        let began = Instant::now();
        let (prompts, mut replies) = present(repo, &started, delta, self.reviewer, file)?;
        let new = if self.reviewer.command.is_some() {
            let scanned = std::mem::take(&mut replies.texts);
            let (id, mut replies) = self.ask(&started, prompts, replies, lock)?;
            replies.texts.extend(scanned);
            read_replies(repo, delta, &mut replies)?;
            decide::conclude(id, started, replies)
        } else {
            replies.duration_ms = Some(elapsed_ms(began));
            decide::begin_and_conclude(started, replies)
        };
        let (outcome, purpose) = (new.review.concluded.outcome, new.review.started.purpose);
        tracing::info!(%outcome, %purpose, review = %new.review.id, "git_guard.reflection_done");
        Ok(new)
    }

    /// Reviews the plan that `started` holds.
    pub fn plan(&self, started: ReviewStarted, lock: &KeyLock) -> Result<NewReview> {
        let (began, mut replies) = (Instant::now(), Replies::default());
        let text = &started.text.message;
        if self.reviewer.command.is_some() {
            let prompt = (plan::prompt(text), Vec::new());
            let (id, replies) = self.ask(&started, vec![prompt], replies, lock)?;
            return Ok(decide::conclude(id, started, replies));
        }
        replies.texts.extend(builtin::review_plan(text));
        replies.duration_ms = Some(elapsed_ms(began));
        Ok(decide::begin_and_conclude(started, replies))
    }

    /// The start and each failure are appended at once, so that a review that dies leaves a trace.
    fn ask(
        &self,
        started: &ReviewStarted,
        prompts: Vec<Prompt>,
        mut replies: Replies,
        lock: &KeyLock,
    ) -> Result<(Uuid, Replies)> {
        let (docket, reviewer) = (self.docket, self.reviewer);
        let id = docket.write(|snapshot| {
            let abandoned = abandoned(docket, snapshot, lock)?.into_iter();
            let start = decide::begin(started);
            let id = start.id;
            Ok((abandoned.map(decide::abandon).chain([start]), id))
        })?;
        let attempts = started.retry_of.map_or(reviewer.attempts, |_| 1);
        let (began, stop, count) = (Instant::now(), Stop::arm(), prompts.len());
        'parts: for (part, (prompt, paths)) in (1..).zip(prompts) {
            let mut label = format!("asking {}", mask(&reviewer.name));
            label.extend((count > 1).then(|| format!(", part {part} of {count}")));
            let _task = docket.task(&label, None);
            replies.prompts.push(Digest::of(&prompt));
            for attempt in 1..=attempts {
                let began = Instant::now();
                match reviewer.review(&prompt, &started.asked, stop.flag()) {
                    Ok(text) => {
                        replies.texts.push(text);
                        continue 'parts;
                    }
                    Err(RunError::Stopped) => {
                        replies.is_interrupted = true;
                        break 'parts;
                    }
                    Err(RunError::Failed(run)) => {
                        let failed = decide::fail(id, part, attempt, run, elapsed_ms(began));
                        docket.append(vec![failed])?;
                    }
                }
            }
            replies.unread.extend(paths);
        }
        replies.duration_ms = Some(elapsed_ms(began));
        Ok((id, replies))
    }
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
