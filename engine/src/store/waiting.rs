//! Takes locks, and says what holds one that is slow to come.

use std::fs::File;

use docket_events::log::{Reader, Writer};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::Store;
use crate::Result;

impl Store {
    /// Waits for the log's lock.
    pub fn lock(&self) -> Result<Writer> {
        Ok(self.log.lock_telling(&|holder| self.tell_of(holder))?)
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

    pub(super) fn tell_of(&self, holder: Option<u32>) {
        let holder = holder.map_or_else(|| "another process".to_owned(), described);
        let lock = self.dir().join("lock");
        self.progress.warn(&format!(
            "waiting for {}, which is held by {holder}",
            lock.display()
        ));
    }
}

fn described(id: u32) -> String {
    let (mut system, pid) = (System::new(), Pid::from_u32(id));
    let wanted = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    let Some(process) = system.process(pid) else {
        return format!("process {id}");
    };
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
