//! Sends one worker to each of a call's impasses. Nothing that a worker says is run.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use docket_events::log::Draft;
use docket_events::{Digest, WorkerFinished, make};
use docket_projections::Call;

use super::prompt;
use crate::git::{Config, Git};
use crate::progress::Task;
use crate::review::reviewer::command::{self, Failure, GUARD_VARIABLE};
use crate::review::reviewer::{Reviewer, Stop};
use crate::{Docket, Error, Result};

/// How many workers run at once, unless the caller says otherwise.
pub const JOBS: u8 = 4;

/// The configured reviewer, if it can act as a worker.
pub fn worker(docket: &Docket) -> Result<Reviewer> {
    if std::env::var_os(GUARD_VARIABLE).is_some() {
        return Err(
            Error::refused("a reviewer or a worker may not dispatch workers of its own")
                .with_hint("ask again without --dispatch"),
        );
    }
    let reviewer = match docket.repo_if_any() {
        Some(repo) => Reviewer::configured(repo.config()?, None)?,
        None => Reviewer::configured(&Config::read(&Git::at("."))?, None)?,
    };
    if reviewer.command.is_none() {
        return Err(Error::input("--dispatch needs a model, and the built-in reviewer has none").with_hint(
            "run `git config docket.reviewer COMMAND`, with a preset or a command that reads a prompt \
             on standard input; or run the workers yourself and use `docket record answer`",
        ));
    }
    Ok(reviewer)
}

/// Runs a call's workers, `jobs` at a time. Each attempt is recorded as soon as it ends.
pub fn dispatch(docket: &Docket, worker: &Reviewer, call: &Call, jobs: u8) -> Result<Call> {
    let (actor, rows) = (docket.actor()?, call.payload.dispatch.len());
    let task = Task::begin(
        &*docket.store.progress,
        "asking the workers",
        Some(rows as u64),
    );
    let (stop, taken) = (Stop::arm(), AtomicUsize::new(0));
    let (sender, attempts) = mpsc::channel();
    let mut recorded = Ok(());
    thread::scope(|scope| {
        for sender in vec![sender; usize::from(jobs.max(1)).min(rows)] {
            let (stop, taken) = (stop.flag(), &taken);
            scope.spawn(move || {
                while !stop.load(Ordering::Relaxed) {
                    let index = taken.fetch_add(1, Ordering::Relaxed);
                    let Some(row) = call.payload.dispatch.get(index) else {
                        break;
                    };
                    let asked = make!(WorkerFinished {
                        call: call.id,
                        row: index as u32 + 1
                    });
                    ask(worker, &asked, &prompt::render(call, row), stop, &sender);
                }
            });
        }
        let mut done = 0;
        for (finished, is_last) in attempts {
            if let Err(error) = docket.store.append(actor, [Draft::new(finished)]) {
                // There is no use in starting workers whose answers would be lost.
                taken.store(rows, Ordering::Relaxed);
                recorded = Err(error);
            }
            done += u64::from(is_last);
            task.reach(done);
        }
    });
    recorded.and_then(|()| docket.recorded_call(call.id))
}

/// Sends each attempt at one row, and whether it is the last.
fn ask(
    worker: &Reviewer,
    asked: &WorkerFinished,
    prompt: &str,
    stop: &AtomicBool,
    ended: &mpsc::Sender<(WorkerFinished, bool)>,
) {
    let shell = worker.command.as_deref().unwrap_or_default();
    for attempt in 1..=worker.attempts {
        let (began, mut finished) = (Instant::now(), asked.clone());
        match command::run(shell, prompt, worker.timeout, stop) {
            Ok(answer) => finished.text.answer = answer,
            Err(Failure::Stopped) => {
                finished.interrupted = true;
                finished.text.detail =
                    Some("Docket was stopped before the worker answered.".to_owned());
            }
            Err(Failure::Failed {
                cause,
                detail,
                output,
            }) => {
                (finished.failure, finished.text.detail, finished.text.answer) =
                    (Some(cause), Some(detail), output);
            }
        }
        finished.prompt = Some(Digest::of(prompt));
        finished.duration_ms = began.elapsed().as_millis().try_into().ok();
        finished.text.worker.clone_from(&worker.name);
        let is_last = finished.failure.is_none() || attempt == worker.attempts;
        if ended.send((finished, is_last)).is_err() || is_last {
            return;
        }
    }
}
