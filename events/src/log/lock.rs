//! The lock file that writers queue on. The system frees it when its holder dies.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::LogError;
use super::error::At;

/// Long enough to wait out an import or a rebuild of millions of events.
pub(super) const WAIT: Duration = Duration::from_secs(600);

pub(super) struct Lock(File);

impl Lock {
    pub fn take(store: &Path, wait: Duration) -> Result<Self, LogError> {
        let path = store.join("lock");
        let file = File::options().append(true).create(true).open(&path);
        let file = file.at(&path)?;
        match file.try_lock() {
            Ok(()) => return Ok(Self(file)),
            Err(TryLockError::Error(error)) => return Err(error).at(&path),
            Err(TryLockError::WouldBlock) => tracing::debug!("waiting for the store's lock"),
        }
        // Blocking keeps a place in the kernel's queue, which polling would not. A thread that
        // gets the lock too late finds nobody listening, and drops it.
        let (sender, taken) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || drop(sender.send(file.lock().map(|()| Self(file)))))
            .at(&path)?;
        match taken.recv_timeout(wait) {
            Ok(lock) => lock.at(&path),
            Err(_) => {
                let waited_s = wait.as_secs();
                Err(LogError::Busy { path, waited_s })
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread forked shares the descriptor.
        let _ = self.0.unlock();
    }
}
