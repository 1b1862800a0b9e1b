//! Runs sled on a thread of its own, since on damaged files it may panic or never return.

use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError};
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

pub(super) fn run<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, CallError> {
    silence_sled_panics();
    let (sender, result) = mpsc::channel();
    thread::Builder::new()
        .name(format!("{THREAD_PREFIX}call"))
        .spawn(move || drop(sender.send(work())))
        .map_err(CallError::NoThread)?;
    result.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Disconnected => CallError::Panicked,
        RecvTimeoutError::Timeout => CallError::Stalled,
    })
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
