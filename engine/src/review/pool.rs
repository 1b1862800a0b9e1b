//! Runs a reviewer on several prompts at once. Nothing here knows of the log.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::Scope;
use std::time::{Duration, Instant};

use docket_events::{QuestionId, Usage};

use super::Reviewer;
use super::reviewer::{FailedRun, RunError};

/// One part of one review.
pub struct Job {
    pub review: usize,
    /// From 0.
    pub part: usize,
    pub prompt: String,
    pub asked: Vec<QuestionId>,
    pub attempts: u32,
}

/// What has become of a job.
pub struct News {
    pub review: usize,
    pub part: usize,
    pub step: Step,
    pub used: Vec<Usage>,
}

pub enum Step {
    /// One attempt, counted from 1. Another step follows.
    Failed(u32, FailedRun, Duration),
    Answered(String),
    GaveUp,
    Stopped,
}

pub struct Pool<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    reviewer: &'env Reviewer,
    stop: &'env AtomicBool,
    waiting: VecDeque<Job>,
    running: u32,
    channel: (Sender<News>, Receiver<News>),
}

impl<'scope, 'env> Pool<'scope, 'env> {
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        reviewer: &'env Reviewer,
        stop: &'env AtomicBool,
    ) -> Self {
        Self {
            scope,
            reviewer,
            stop,
            waiting: VecDeque::new(),
            running: 0,
            channel: mpsc::channel(),
        }
    }

    /// Whether another job would start at once.
    pub fn has_room(&self) -> bool {
        self.running < self.reviewer.jobs
    }

    pub fn add(&mut self, jobs: impl IntoIterator<Item = Job>) {
        self.waiting.extend(jobs);
        while self.has_room()
            && let Some(job) = self.waiting.pop_front()
        {
            let (reviewer, stop, sender) = (self.reviewer, self.stop, self.channel.0.clone());
            self.scope
                .spawn(move || work(&job, reviewer, stop, &sender));
            self.running += 1;
        }
    }

    /// Waits for the next news. `None` once every job has ended.
    pub fn next(&mut self) -> Option<News> {
        let news = (self.running > 0).then(|| self.channel.1.recv().ok())??;
        self.running -= u32::from(!matches!(news.step, Step::Failed(..)));
        self.add([]);
        Some(news)
    }
}

fn work(job: &Job, reviewer: &Reviewer, stop: &AtomicBool, sender: &Sender<News>) {
    let tell = |step, used| {
        sender
            .send(News {
                review: job.review,
                part: job.part,
                step,
                used,
            })
            .is_ok()
    };
    for attempt in 1..=job.attempts {
        let (began, mut used) = (Instant::now(), Vec::new());
        let step = match stop.load(std::sync::atomic::Ordering::SeqCst) {
            true => Err(RunError::Stopped),
            false => reviewer.review(&job.prompt, &job.asked, stop, &mut used),
        };
        let step = match step {
            Ok(text) => Step::Answered(text),
            Err(RunError::Stopped) => Step::Stopped,
            Err(RunError::Failed(run)) => Step::Failed(attempt, run, began.elapsed()),
        };
        let is_last = !matches!(step, Step::Failed(..));
        let is_hopeless = matches!(&step, Step::Failed(_, run, _) if run.is_lasting);
        // If nobody listens, the caller has failed, and another attempt would be paid for in vain.
        if !tell(step, used) || is_last {
            return;
        } else if is_hopeless {
            break;
        }
    }
    tell(Step::GaveUp, Vec::new());
}
