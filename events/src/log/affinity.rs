//! Spares a process's first sled open several milliseconds.
//!
//! Sled starts seven threads while it holds a spin lock that each of them needs. With few cores
//! they crowd out the thread that holds it, for whole time slices. Started on that thread's own
//! core, early in its own time slice, they do not run until it has let go.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use ::log::{LevelFilter, Log, Metadata, Record};

/// Has sled begin a new time slice just before it starts its threads.
///
/// A trace is the only sign that sled gives of that moment. Listening for it takes the process's
/// one logger, so this is only for the binary.
pub fn pace_sled() {
    if ::log::set_logger(&Pacer).is_ok() {
        ::log::set_max_level(LevelFilter::Trace);
    }
}

/// Waits a moment for another thread's first open to start sled's threads. Any other work of this
/// process could take the core from it just then.
pub fn give_way_to_sled() {
    if let Ok(has_threads) = HAS_THREADS.lock() {
        drop(STARTED.wait_timeout_while(has_threads, Duration::from_millis(3), |it| !*it));
    }
}

static HAS_THREADS: Mutex<bool> = Mutex::new(false);
static STARTED: Condvar = Condvar::new();

/// Sled's first trace comes just before it starts its threads, and the second just after.
struct Pacer;

impl Log for Pacer {
    fn enabled(&self, trace: &Metadata) -> bool {
        trace.target() == "sled::pagecache::iterator"
    }

    fn log(&self, trace: &Record) {
        static HAS_HEARD: AtomicBool = AtomicBool::new(false);
        if !self.enabled(trace.metadata()) {
            return;
        } else if !HAS_HEARD.swap(true, Ordering::Relaxed) {
            // A thread that wakes gets a whole slice.
            return std::thread::sleep(Duration::from_micros(1));
        }
        ::log::set_max_level(LevelFilter::Off);
        if let Ok(mut has_threads) = HAS_THREADS.lock() {
            *has_threads = true;
            STARTED.notify_all();
        }
    }

    fn flush(&self) {}
}

/// Runs `open`, which may start sled's threads.
#[cfg(target_os = "linux")]
pub(super) fn pinned_if_first<T>(open: impl FnOnce() -> T) -> T {
    use std::fs;

    use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};

    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    let is_first = !HAS_STARTED.swap(true, Ordering::Relaxed);
    let (core, allowed) = (sched_getcpu(), sched_getaffinity(None));
    let Some(allowed) = allowed.ok().filter(|_| is_first && core < CpuSet::MAX_CPU) else {
        return open();
    };
    let mut here = CpuSet::new();
    here.set(core);
    // Any failure here costs only time.
    let _ = sched_setaffinity(None, &here);
    let opened = open();
    for thread in fs::read_dir("/proc/self/task")
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = fs::read(thread.path().join("comm")).unwrap_or_default();
        let id = thread
            .file_name()
            .to_str()
            .and_then(|id| Pid::from_raw(id.parse().ok()?));
        if name.starts_with(super::watchdog::THREAD_PREFIX.as_bytes()) {
            let _ = sched_setaffinity(id, &allowed);
        }
    }
    opened
}

#[cfg(not(target_os = "linux"))]
pub(super) fn pinned_if_first<T>(open: impl FnOnce() -> T) -> T {
    open()
}
