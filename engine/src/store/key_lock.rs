//! One lock per review key, held for as long as its reviewer runs.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use docket_events::Digest;
use docket_events::log::open_to_lock;

use super::Store;
use crate::{Error, Result};

/// The system releases it if the process dies, which is how an interrupted review is known.
#[derive(Debug)]
pub struct KeyLock {
    pub key: Digest,
    path: PathBuf,
    _file: File,
}

impl Store {
    /// Takes the lock for a key, unless another process has it.
    pub fn try_lock_key(&self, key: &Digest) -> Result<Option<KeyLock>> {
        self.take_key(key, |file| match file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        })
    }

    /// Waits for the lock. Its holder is bounded by the reviewer's time-out.
    pub fn lock_key(&self, key: &Digest) -> Result<KeyLock> {
        loop {
            if let Some(lock) = self.take_key(key, |file| file.lock().map(|()| true))? {
                return Ok(lock);
            }
        }
    }

    fn take_key(
        &self,
        key: &Digest,
        lock: impl Fn(&File) -> io::Result<bool>,
    ) -> Result<Option<KeyLock>> {
        let dir = self.dir().join("reviewing");
        let path = dir.join(key.to_string());
        let take = || loop {
            fs::create_dir_all(&dir)?;
            let file = open_to_lock(&path)?;
            if !lock(&file)? {
                return Ok(None);
            }
            // The last holder removes the file, so the one that we waited on may be gone.
            if file.metadata()?.nlink() > 0 {
                return Ok(Some(KeyLock {
                    key: *key,
                    path: path.clone(),
                    _file: file,
                }));
            }
        };
        take().map_err(|error: io::Error| Error::unwritable(&dir, error))
    }
}

impl Drop for KeyLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
