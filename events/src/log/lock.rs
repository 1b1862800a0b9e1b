//! The lock file that writers queue on. The system frees it when its holder dies.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::LogError;
use super::error::At;

/// Long enough to wait out an import of millions of events.
pub(super) const WAIT: Duration = Duration::from_secs(600);

/// A wait that is longer than this is told of.
const PATIENCE: Duration = Duration::from_secs(1);
/// The file holds its holder's process id, padded to this width, or else spaces.
const HOLDER_BYTES: usize = 10;

/// Hears, once, that the lock is slow to come, and which process has it if that is known.
pub type OnWait<'a> = &'a (dyn Fn(Option<u32>) + Sync);

pub(super) struct Lock(File);

impl Lock {
    pub fn take(store: &Path, wait: Duration, on_wait: OnWait) -> Result<Self, LogError> {
        let path = store.join("lock");
        let file = open_to_lock(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => return Ok(Self::held(file)),
            Err(TryLockError::Error(error)) => return Err(error).at(&path),
            Err(TryLockError::WouldBlock) => tracing::debug!("waiting for the store's lock"),
        }
        // Blocking keeps a place in the kernel's queue, which polling would not. A thread that
        // gets the lock too late finds nobody listening, and drops it.
        let (sender, taken) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || drop(sender.send(file.lock().map(|()| Self::held(file)))))
            .at(&path)?;
        let lock = taken.recv_timeout(wait.min(PATIENCE)).or_else(|_| {
            on_wait(
                fs::read_to_string(&path)
                    .ok()
                    .and_then(|it| it.trim().parse().ok()),
            );
            taken.recv_timeout(wait.saturating_sub(PATIENCE))
        });
        match lock {
            Ok(lock) => lock.at(&path),
            Err(_) => {
                let waited_s = wait.as_secs();
                Err(LogError::Busy { path, waited_s })
            }
        }
    }

    fn held(file: File) -> Self {
        let lock = Self(file);
        lock.name(std::process::id());
        lock
    }

    /// The name is only for those who wait, so failing to write it stops nothing.
    fn name(&self, holder: impl Display) {
        let _ = self
            .0
            .write_all_at(format!("{holder:HOLDER_BYTES$}").as_bytes(), 0);
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.name("");
        // Closing is not enough while a child that another thread forked shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Opens a file to take a lock on, which may be another user's.
pub fn open_to_lock(path: &Path) -> io::Result<File> {
    let writable = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path);
    writable.or_else(|refusal| File::open(path).map_err(|_| refusal))
}
