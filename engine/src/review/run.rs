//! Has a review made. The caller appends what is returned, while it still holds the review's key.

use std::time::Instant;

use docket_events::{Digest, NotShown, NotShownCause, ReviewStarted, new};
use docket_projections::{Review, Snapshot};
use uuid::Uuid;

use super::builtin::{self, Builtin};
use super::decide::{self, Replies};
use super::parts::Parts;
use super::patch::TextPatch;
use super::prompt::CommitPrompt;
use super::reviewer::{RunError, Stop};
use super::shown::{self, Decoded};
use super::{NewReview, Reviewer, plan, questions};
use crate::git::{BlobId, Content, Delta, Repo};
use crate::store::KeyLock;
use crate::text::mask;
use crate::{Docket, Error, Result};

/// A prompt, and the paths that go unread if it gets no review.
type Prompt = (String, Vec<String>);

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
        lock: &KeyLock,
    ) -> Result<NewReview> {
        let repo = self.docket.repo()?;
        started.change = repo.measure(delta)?;
        let (began, mut replies) = (Instant::now(), Replies::default());
        let (mut rules, mut parts, mut left_out) =
            (Builtin::default(), Parts::default(), Vec::new());
        let moved = shown::only_moved(&delta.change.entries);
        for entry in &delta.change.entries {
            let (old, new) = repo.objects.contents(entry)?;
            let (old, new) = (Decoded::of(&old), Decoded::of(&new));
            let mut is_shown = new.not_shown != Some(NotShownCause::Size);
            if is_shown {
                let patch = TextPatch::between(&entry.path, &old.text, &new.text);
                replies.lines_changed += patch.lines_changed();
                match self.reviewer.command {
                    Some(_) => is_shown = parts.add(entry, [&old, &new], &patch).is_ok(),
                    None => rules.inspect(&patch),
                }
            }
            let (path, too_large) = (
                entry.path.clone(),
                (!is_shown).then_some(NotShownCause::Size),
            );
            left_out.extend(too_large.map(|_| path.clone()));
            if !is_shown || (shown::is_unread(entry, &old, &new) && !moved.contains(&path)) {
                replies.unread.push(path.clone());
            }
            let cause = too_large.or(shown::cause(entry, &old, &new));
            (replies.not_shown).extend(cause.map(|cause| new!(NotShown { path, cause })));
        }
        let new = if self.reviewer.command.is_some() {
            let prompts = prompts(repo, &started, delta, parts, &left_out)?;
            self.ask(started, prompts, replies, lock)?
        } else {
            replies.texts.push(rules.finish());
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
            return self.ask(started, vec![prompt], replies, lock);
        }
        replies.texts.extend(builtin::review_plan(text));
        replies.duration_ms = Some(elapsed_ms(began));
        Ok(decide::begin_and_conclude(started, replies))
    }

    /// The start and each failure are appended at once, so that a review that dies leaves a trace.
    fn ask(
        &self,
        started: ReviewStarted,
        prompts: Vec<Prompt>,
        mut replies: Replies,
        lock: &KeyLock,
    ) -> Result<NewReview> {
        let (docket, reviewer) = (self.docket, self.reviewer);
        let id = docket.write(|snapshot| {
            let abandoned = abandoned(docket, snapshot, lock)?.into_iter();
            let start = decide::begin(&started);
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
        Ok(decide::conclude(id, started, replies))
    }
}

/// The reviewer is shown what the start of its review records, and the diff.
fn prompts(
    repo: &Repo,
    started: &ReviewStarted,
    delta: &Delta,
    parts: Parts,
    too_large: &[String],
) -> Result<Vec<Prompt>> {
    let mut context = Vec::new();
    for file in &started.context {
        let gone = || Error::input(format!("object {} of {} is missing", file.id, file.path));
        let bytes = repo.objects.blob(&BlobId::new(&file.id))?;
        let content = Content::of(bytes.ok_or_else(gone)?);
        context.push((file.path.clone(), Decoded::of(&content).text.into()));
    }
    let prompt = CommitPrompt {
        questions: &questions::of(started),
        message: &started.text.message,
        context: &context,
        paths: &Vec::from_iter(started.change.paths().map(str::to_owned)),
        unread: too_large,
        is_merge: delta.base.is_merge,
    };
    let (count, numbered) = (parts.parts.len(), (1..).zip(parts.parts));
    Ok(numbered
        .map(|(number, part)| (prompt.render(&part, number, count), part.paths))
        .collect())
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
