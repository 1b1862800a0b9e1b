//! One review, from its start to the events that conclude it.

use std::time::Instant;

use docket_events::log::Draft;
use docket_events::{
    AttemptFailed, Digest, FailureCause, FindingRaised, Outcome, QuestionId, ReviewConcluded,
    ReviewStarted, make,
};
use docket_projections::Snapshot;
use uuid::Uuid;

use super::classify::classify;
use super::reading::read;
use super::reviewer::command::{self, Failure};
use super::reviewer::{Reviewer, Stop};
use crate::progress::Task;
use crate::store::KeyLock;
use crate::text::mask::mask;
use crate::{Docket, Result};

/// A review under way.
pub struct Session {
    id: Uuid,
    started: ReviewStarted,
    /// The start of the review, if it is not in the log yet.
    unrecorded: Option<Draft>,
    began: Instant,
    pub concluded: ReviewConcluded,
}

/// A review that has ended, with the events that are still to be appended.
#[derive(Clone, Debug)]
pub struct Finished {
    pub id: Uuid,
    pub started: ReviewStarted,
    pub concluded: ReviewConcluded,
    /// The id and question of each finding.
    pub findings: Vec<(Uuid, Option<QuestionId>)>,
    pub drafts: Vec<Draft>,
}

impl Session {
    pub fn new(started: ReviewStarted) -> Self {
        let draft = Draft::new(started.clone());
        let concluded = make!(ReviewConcluded { review: draft.id });
        Self {
            id: draft.id,
            started,
            unrecorded: Some(draft),
            began: Instant::now(),
            concluded,
        }
    }

    /// Puts each prompt to a command reviewer. `paths` go unread if their prompt gets no review.
    ///
    /// The start is recorded first, so that a review that dies leaves a trace.
    pub fn ask(
        &mut self,
        docket: &Docket,
        reviewer: &Reviewer,
        held: &KeyLock,
        prompts: &[(String, Vec<String>)],
    ) -> Result<()> {
        let start = self.unrecorded.take();
        docket.store.write(docket.actor()?, |snapshot| {
            let interrupted = conclude_abandoned(docket, snapshot, held, None)?;
            Ok((interrupted.into_iter().chain(start.clone()), ()))
        })?;
        self.began = Instant::now();
        let stop = Stop::arm();
        for (part, (prompt, paths)) in (1..).zip(prompts) {
            let of_parts = if prompts.len() > 1 {
                format!(", part {part} of {}", prompts.len())
            } else {
                String::new()
            };
            let label = format!("asking {}{of_parts}", mask(&reviewer.name));
            let _task = Task::begin(&*docket.store.progress, &label, None);
            self.concluded.prompts.push(Digest::of(prompt));
            match self.ask_part(docket, reviewer, part, prompt, &stop)? {
                Ok(text) => self.concluded.text.parts.push(text),
                Err(Outcome::Interrupted) => {
                    self.concluded.outcome = Outcome::Interrupted;
                    break;
                }
                Err(_) => self.concluded.unread.extend_from_slice(paths),
            }
        }
        Ok(())
    }

    /// The review of one part, or the outcome of getting none.
    fn ask_part(
        &self,
        docket: &Docket,
        reviewer: &Reviewer,
        part: u32,
        prompt: &str,
        stop: &Stop,
    ) -> Result<Result<String, Outcome>> {
        let attempts = if self.started.retry_of.is_some() {
            1
        } else {
            reviewer.attempts
        };
        for attempt in 1..=attempts {
            let began = Instant::now();
            let shell = reviewer.command.as_deref().unwrap_or_default();
            let left = docket
                .deadline
                .map(|deadline| deadline.saturating_duration_since(began));
            let timeout = left.map_or(reviewer.timeout, |left| left.min(reviewer.timeout));
            let (cause, detail, output) = match command::run(shell, prompt, timeout, stop.flag()) {
                Ok(text) if read(&text, &self.started.asked).is_review() => {
                    return Ok(Ok(text));
                }
                Ok(text) => (FailureCause::NoAnswer, no_answer(&text), text),
                Err(Failure::Failed {
                    cause,
                    detail,
                    output,
                }) => (cause, detail, output),
                Err(Failure::Stopped) => return Ok(Err(Outcome::Interrupted)),
            };
            let failed = make!(AttemptFailed {
                review: self.id,
                part,
                attempt,
                cause,
                duration_ms: elapsed_ms(began),
                text.detail: detail,
                text.output: output,
            });
            docket.store.append(docket.actor()?, [Draft::new(failed)])?;
        }
        Ok(Err(Outcome::Unreviewed))
    }

    /// Classifies the texts gathered, and drafts the conclusion and the findings.
    pub fn finish(mut self) -> Finished {
        self.concluded.duration_ms = Some(elapsed_ms(self.began));
        self.finish_untimed()
    }

    /// Like [`Session::finish`], for a review whose time is not ours to measure.
    pub fn finish_untimed(self) -> Finished {
        let Self {
            id,
            started,
            unrecorded,
            mut concluded,
            ..
        } = self;
        concluded.unread.sort();
        concluded.unread.dedup();
        let mut flagged = Vec::new();
        if concluded.outcome != Outcome::Interrupted {
            let readings: Vec<_> = concluded
                .text
                .parts
                .iter()
                .map(|text| read(text, &started.asked))
                .collect();
            let classified = classify(&started.asked, &readings, !concluded.unread.is_empty());
            concluded.outcome = classified.outcome;
            concluded.answers = classified.answers;
            concluded.verdict = classified.verdict;
            concluded.declared = classified.declared;
            concluded.unsettled = classified.unsettled;
            flagged = classified.findings;
        }
        let mut drafts: Vec<Draft> = unrecorded
            .into_iter()
            .chain([Draft::new(concluded.clone())])
            .collect();
        let mut findings = Vec::new();
        for (question, text) in flagged {
            let draft =
                Draft::new(make!(FindingRaised { review: id, question, text.finding: text }));
            findings.push((draft.id, question));
            drafts.push(draft);
        }
        Finished {
            id,
            started,
            concluded,
            findings,
            drafts,
        }
    }
}

/// Concludes as `interrupted` each review of ours whose process is gone.
///
/// This runs under the log's lock. A live reviewer keeps its key until it has appended, so a
/// review that is still running while its key is free, or is `held` for the `current` one, is dead.
pub fn conclude_abandoned(
    docket: &Docket,
    snapshot: &Snapshot,
    held: &KeyLock,
    current: Option<Uuid>,
) -> Result<Vec<Draft>> {
    let Some(origin) = docket.store.origin()? else {
        return Ok(Vec::new());
    };
    let mut drafts = Vec::new();
    for review in snapshot.running_reviews(origin)? {
        let is_free = review.key == held.key || docket.store.try_lock_key(&review.key)?.is_some();
        if is_free && Some(review.id) != current {
            drafts.push(Draft::new(make!(ReviewConcluded {
                review: review.id,
                outcome: Outcome::Interrupted
            })));
        }
    }
    Ok(drafts)
}

fn no_answer(text: &str) -> String {
    match mask(text)
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty())
    {
        Some(line) => format!(
            "the reviewer gave no answer; it said: {}",
            line.chars().take(200).collect::<String>()
        ),
        None => "the reviewer printed nothing".to_owned(),
    }
}

fn elapsed_ms(since: Instant) -> u64 {
    since.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
}
