//! Runs sled on a thread of its own, since on damaged files it may panic or never return.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, Once};
use std::time::Duration;
use std::{io, panic, thread};

/// Sled's own threads are named `sled-io-N`.
pub(super) const THREAD_PREFIX: &str = "sled-";

#[derive(Debug)]
pub(super) enum CallError {
    Panicked,
    Stalled,
    NoThread(io::Error),
}

type Job = Box<dyn FnOnce() + Send>;

/// The threads that have answered their last call. One that panics or stalls never comes back.
static IDLE: Mutex<Vec<Sender<Job>>> = Mutex::new(Vec::new());

pub(super) fn run<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, CallError> {
    let idle = IDLE.lock().ok().and_then(|mut idle| idle.pop());
    let worker = idle.map_or_else(start, Ok).map_err(CallError::NoThread)?;
    let (sender, result) = mpsc::channel();
    // A job that is not taken drops its sender, like one that panics.
    let _ = worker.send(Box::new(move || drop(sender.send(work()))));
    let value = result.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Disconnected => CallError::Panicked,
        RecvTimeoutError::Timeout => CallError::Stalled,
    })?;
    if let Ok(mut idle) = IDLE.lock() {
        idle.push(worker);
    }
    Ok(value)
}

fn start() -> io::Result<Sender<Job>> {
    silence_sled_panics();
    let (worker, jobs) = mpsc::channel::<Job>();
    thread::Builder::new()
        .name(format!("{THREAD_PREFIX}call"))
        .spawn(move || jobs.into_iter().for_each(|job| job()))?;
    Ok(worker)
}

/// Every other thread's panics still reach the hook that was set before.
fn silence_sled_panics() {
    static INSTALLED: Once = Once::new();
    if thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| match thread::current().name() {
            Some(name) if name.starts_with(THREAD_PREFIX) => tracing::debug!(%info),
            _ => earlier(info),
        }));
    });
}
