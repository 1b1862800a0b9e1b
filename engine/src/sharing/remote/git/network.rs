//! Runs a git command that talks to a server, and gives up if the server falls silent.
//!
//! Git has such a limit for HTTP alone, so it is watched from outside. It is alive while it traces
//! packets, reports progress or computes, however long that takes.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsRawFd;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::fs::{OFlags, fcntl_setfl};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, Signal, System};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// How long git has to remove its locks and restore the terminal.
const GRACE: Duration = Duration::from_millis(200);

pub enum Outcome {
    Done,
    /// With git's complaint.
    Failed(String),
    Silent,
}

pub fn run(mut command: Command, patience: Duration) -> io::Result<Outcome> {
    // Files, since a process that git leaves behind would hold a pipe open.
    let (mut said, trace) = (tempfile::tempfile()?, tempfile::tempfile()?);
    fcntl_setfl(&trace, OFlags::APPEND)?;
    // Unlike the original, this descriptor is inherited.
    let inherited = rustix::io::dup(&trace)?;
    let path = format!("/dev/fd/{}", inherited.as_raw_fd());
    command
        .env("GIT_TRACE_PACKET", &path)
        .env("GIT_TRACE_PACKFILE", &path);
    let mut child = (command.stdout(Stdio::null()).stderr(said.try_clone()?)).spawn()?;
    drop(inherited);
    let (id, (sender, exit)) = (child.id(), mpsc::channel());
    std::thread::Builder::new().spawn(move || sender.send(child.wait()))?;
    let (mut work, mut since) = (None, Instant::now());
    let status = loop {
        match exit.recv_timeout(LOOK_EVERY) {
            Ok(status) => break status?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(error) => return Err(io::Error::other(error)),
        }
        let now = (length(&trace) == 0).then(|| (length(&said), computing_time(id)));
        let _ = trace.set_len(0);
        if now.is_none() || now != work {
            (work, since) = (now, Instant::now());
        } else if since.elapsed() >= patience {
            end_family(id);
            return Ok(Outcome::Silent);
        }
    };
    if status.success() {
        return Ok(Outcome::Done);
    }
    let mut bytes = Vec::new();
    said.rewind().and_then(|()| said.read_to_end(&mut bytes))?;
    Ok(Outcome::Failed(complaint(&String::from_utf8_lossy(&bytes))))
}

fn length(file: &File) -> u64 {
    file.metadata().map_or(0, |it| it.len())
}

/// What git said, without its progress.
fn complaint(said: &str) -> String {
    let is_progress = |line: &str| {
        let starts = ["Total ", "Delta compression "];
        line.contains('\r')
            || line.trim_end().ends_with(", done.")
            || starts.iter().any(|start| line.starts_with(start))
    };
    let lines: Vec<_> = said.lines().filter(|line| !is_progress(line)).collect();
    lines
        .join("\n")
        .trim()
        .trim_start_matches("fatal: ")
        .to_owned()
}

/// Only git's own counts: ssh and the HTTP helper also compute while they wait.
fn computing_time(id: u32) -> u64 {
    let system = processes();
    let gits = family(&system, id)
        .into_iter()
        .filter(|it| it.name() == "git");
    gits.map(Process::accumulated_cpu_time).sum()
}

/// Ends a child process and all that it started.
///
/// They cannot be given a process group of their own, since git may ask for a password.
pub fn end_family(id: u32) {
    let system = processes();
    let family = family(&system, id);
    let send = |signal| family.iter().for_each(|it| _ = it.kill_with(signal));
    send(Signal::Term);
    std::thread::sleep(GRACE);
    send(Signal::Kill);
}

fn processes() -> System {
    let mut system = System::new();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, wanted);
    system
}

fn family(system: &System, id: u32) -> Vec<&Process> {
    let mut family = Vec::from_iter(system.process(Pid::from_u32(id)));
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|it| it.pid()) {
        family.extend((system.processes().values()).filter(|it| it.parent() == Some(parent)));
        next += 1;
    }
    family
}
