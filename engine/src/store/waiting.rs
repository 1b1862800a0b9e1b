//! Takes locks, and says what holds one that is slow to come.

use std::fs::File;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use docket_events::log::{LogError, Reader, Writer, give_way_to_sled};
use docket_projections::Views;
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, UpdateKind};

use super::Store;
use crate::Result;
use crate::git::about_process;

/// A log that was opened ahead is closed again if nobody wants it this soon, so that slow work
/// holds nobody up.
const UNCLAIMED_MAX: Duration = Duration::from_millis(100);

/// How to claim a log that is being opened, and the thread that then gives it.
pub(super) type Ahead = (Sender<()>, JoinHandle<Option<Result<Writer, LogError>>>);

impl Store {
    /// Waits for the log's lock.
    pub fn lock(&self) -> Result<Writer> {
        Ok(self.writer()?)
    }

    /// Starts to open the log for the next [`Store::lock`], which takes about as long as asking git.
    pub fn open_ahead(&self) {
        let (store, (claim, claimed)) = (self.clone(), mpsc::channel());
        let open = move || {
            let writer = store.log.lock_telling(&|holder| store.tell_of(holder));
            claimed.recv_timeout(UNCLAIMED_MAX).ok().map(|()| writer)
        };
        if let (Ok(mut ahead), Ok(thread)) = (self.ahead.lock(), thread::Builder::new().spawn(open))
        {
            *ahead = Some((claim, thread));
            give_way_to_sled();
        }
    }

    /// Opens the views once, for each read up to the next write.
    pub fn open_views_ahead(&self) {
        self.keep_views(Views::open(self.dir()).ok().flatten());
    }

    pub(super) fn keep_views(&self, views: Option<Views>) {
        if let Ok(mut kept) = self.views_ahead.lock() {
            *kept = views;
        }
    }

    pub(super) fn take_views(&self) -> Option<Views> {
        self.views_ahead.lock().ok()?.take().filter(Views::is_live)
    }

    pub(super) fn writer(&self) -> Result<Writer, LogError> {
        let ahead = self.ahead.lock().ok().and_then(|mut ahead| ahead.take());
        let opened = ahead.and_then(|(claim, thread)| {
            let _ = claim.send(());
            thread.join().ok()?
        });
        opened.unwrap_or_else(|| self.log.lock_telling(&|holder| self.tell_of(holder)))
    }

    /// Reads the log at length, without keeping its lock.
    pub(super) fn with_reader<T>(&self, read: impl FnOnce(Reader) -> Result<T>) -> Result<T> {
        read(self.log.reader(&|holder| self.tell_of(holder))?)
    }

    /// Locks a file of the store, which `other_work` may be holding.
    pub fn wait_for(&self, name: &str, other_work: &str) -> Result<File> {
        let file = self
            .lock_file(name)
            .map_err(|error| self.unwritable(error))?;
        if file.try_lock().is_err() {
            self.progress.warn(&format!("waiting for {other_work}"));
            file.lock().map_err(|error| self.unwritable(error))?;
        }
        Ok(file)
    }

    fn tell_of(&self, holder: Option<u32>) {
        let holder = holder.map_or_else(|| "another process".to_owned(), described);
        let lock = self.dir().join("lock");
        self.progress.warn(&format!(
            "waiting for {}, which is held by {holder}",
            lock.display()
        ));
    }
}

fn described(id: u32) -> String {
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    about_process(id, wanted, |process| Some(with_command(id, process)))
        .unwrap_or_else(|| format!("process {id}"))
}

fn with_command(id: u32, process: &Process) -> String {
    // Its other arguments may hold a password.
    let words = process
        .cmd()
        .iter()
        .skip(1)
        .filter_map(|word| word.to_str());
    let words = words.filter(|word| {
        !word.starts_with('-') && word.bytes().all(|it| it.is_ascii_lowercase() || it == b'-')
    });
    let command = Vec::from_iter(
        [&*process.name().to_string_lossy()]
            .into_iter()
            .chain(words.take(2)),
    )
    .join(" ");
    match process.status() {
        ProcessStatus::Stop => format!(
            "`{command}` (process {id}); that is stopped, so let it go on with `kill -CONT {id}`"
        ),
        _ => format!("`{command}` (process {id})"),
    }
}
