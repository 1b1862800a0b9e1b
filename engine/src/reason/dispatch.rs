//! Sends one worker to each of a call's impasses. Nothing that a worker says is run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use docket_events::Digest;
use docket_projections::Call;

use super::decide::calls::{WorkerRun, worker_finished};
use super::prompt;
use crate::review::Reviewer;
use crate::review::reviewer::{GUARD_VARIABLE, RunError, Stop};
use crate::review::run::elapsed_ms;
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
    let reviewer = Reviewer::configured(&docket.git_and_config()?.1, None)?;
    if reviewer.is_builtin() {
        return Err(Error::input("--dispatch needs a model, and the built-in reviewer has none").with_hint(
            "run `git config docket.reviewer COMMAND`, with a preset or a command that reads a prompt \
             on standard input; or run the workers yourself and use `docket record answer`",
        ));
    }
    Ok(reviewer)
}

/// Runs a call's workers, `jobs` at a time. Each attempt is recorded as soon as it ends.
pub fn dispatch(docket: &Docket, worker: &Reviewer, call: &Call, jobs: u8) -> Result<Call> {
    let rows = call.payload.dispatch.len();
    let task = docket.task("asking the workers", Some(rows as u64));
    let (stop, taken) = (Stop::arm(), AtomicUsize::new(0));
    let (sender, runs) = mpsc::channel();
    let mut recorded = Ok(());
    let work = |sender: mpsc::Sender<_>| {
        while !stop.flag().load(Ordering::Relaxed) {
            let index = taken.fetch_add(1, Ordering::Relaxed);
            let row = call.payload.dispatch.get(index)?;
            let prompt = prompt::render(call, row);
            for attempt in 1..=worker.attempts {
                let (began, result) = (Instant::now(), worker.run(&prompt, stop.flag()));
                let is_last =
                    !matches!(result, Err(RunError::Failed(_))) || attempt == worker.attempts;
                let run = WorkerRun {
                    row: index as u32 + 1,
                    worker: worker.name.clone(),
                    result,
                    observed: Some((Digest::of(&prompt), elapsed_ms(began))),
                };
                let rows_done = u64::from(is_last);
                sender.send((run, rows_done)).ok()?;
                if is_last {
                    break;
                }
            }
        }
        Some(())
    };
    thread::scope(|scope| {
        for sender in vec![sender; usize::from(jobs.max(1)).min(rows)] {
            scope.spawn(|| work(sender));
        }
        let mut done = 0;
        for (run, rows_done) in runs {
            if let Err(error) = docket.append(vec![worker_finished(call.id, run, None)]) {
                // There is no use in starting workers whose answers would be lost.
                taken.store(rows, Ordering::Relaxed);
                recorded = Err(error);
            }
            done += rows_done;
            task.reach(done);
        }
    });
    recorded.and_then(|()| docket.recorded_call(call.id))
}
