//! Runs a reviewer's shell command so that nothing it does can outlast the review.

use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use docket_events::FailureCause;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

/// Set for the reviewer, so that a commit which it makes does not start another review.
pub const GUARD_VARIABLE: &str = "DOCKET_REVIEWING";
/// The longest review.
pub const STDOUT_BYTES_MAX: usize = 1 << 20;
/// Clients log their progress and echo the prompt here, so it gets more room.
pub const STDERR_BYTES_MAX: usize = 16 << 20;
/// How much is kept of a flood, and of the end of standard error.
const EXCERPT_BYTES: usize = 2_000;
const PAUSE_MAX: Duration = Duration::from_millis(10);

/// Leads the reviewer's process group. Its input closes when Docket dies, however that happens.
const WATCHDOG: &str = r#"trap '' HUP INT TERM TTIN TTOU; read -r _; rm -rf "$1"; kill -s KILL 0"#;

/// Why a run gave no text to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunError {
    /// The caller asked to stop.
    Stopped,
    Failed(FailedRun),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedRun {
    pub cause: FailureCause,
    /// The cause in a sentence, then the end of standard error.
    pub detail: String,
    /// What the reviewer printed.
    pub output: String,
    /// Whether another attempt could only fail in the same way.
    pub is_lasting: bool,
}

impl From<FailedRun> for RunError {
    fn from(run: FailedRun) -> Self {
        Self::Failed(run)
    }
}

impl FailedRun {
    /// Whether the shell, or `env` in a script's first line, found no such program.
    pub fn lacks_program(&self) -> bool {
        self.detail
            .starts_with("The reviewer exited with status 127")
    }
}

enum End {
    Exited(ExitStatus),
    Stopped,
    TimedOut,
    Flooded,
}

/// Runs `command` with `prompt` as its input, and returns what it printed.
pub fn run(
    command: &str,
    prompt: &str,
    timeout: Duration,
    stop: &AtomicBool,
) -> Result<String, RunError> {
    if stop.load(Ordering::Relaxed) {
        return Err(RunError::Stopped);
    }
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let end = Process::start(command, prompt, &env::temp_dir())
        .and_then(|running| running.watch(timeout, stop, &mut stdout, &mut stderr));
    let (cause, what) = match end {
        Ok(End::Stopped) => return Err(RunError::Stopped),
        Ok(End::Exited(status)) => match (status.code(), status.signal()) {
            (Some(0), _) if stdout.trim_ascii().is_empty() => {
                (FailureCause::NoAnswer, "printed nothing".to_owned())
            }
            (Some(0), _) => return Ok(String::from_utf8_lossy(&stdout).into_owned()),
            (Some(code), _) => (FailureCause::Exit, format!("exited with status {code}")),
            (None, signal) => (
                FailureCause::Exit,
                format!("was ended by signal {}", signal.unwrap_or_default()),
            ),
        },
        Ok(End::TimedOut) => (
            FailureCause::Timeout,
            format!("did not finish in {} s", timeout.as_secs_f64()),
        ),
        Ok(End::Flooded) if stdout.len() > STDOUT_BYTES_MAX => {
            stdout.truncate(EXCERPT_BYTES);
            (
                FailureCause::TooLong,
                format!("printed more than {} MiB", STDOUT_BYTES_MAX >> 20),
            )
        }
        Ok(End::Flooded) => (
            FailureCause::TooLong,
            format!(
                "printed more than {} MiB on standard error",
                STDERR_BYTES_MAX >> 20
            ),
        ),
        Err(error) => (
            FailureCause::NotStarted,
            format!("could not be run: {error}"),
        ),
    };
    let detail = format!("The reviewer {what}.\n{}", ending(&stderr));
    Err(RunError::Failed(FailedRun {
        cause,
        detail: detail.trim_end().to_owned(),
        output: String::from_utf8_lossy(&stdout).into_owned(),
        is_lasting: false,
    }))
}

/// The last lines of standard error. It is masked first, since a cut could hide what a secret is.
fn ending(stderr: &[u8]) -> String {
    let near = stderr
        .get(stderr.len().saturating_sub(16 * EXCERPT_BYTES)..)
        .unwrap_or_default();
    let near = String::from_utf8_lossy(near);
    let masked = crate::text::mask(near.trim());
    let start = masked.ceil_char_boundary(masked.len().saturating_sub(EXCERPT_BYTES));
    masked.get(start..).unwrap_or_default().to_owned()
}

/// A reviewer under way. The fields are dropped in order: the processes, then their directory.
struct Process {
    reviewer: GroupMember,
    _watchdog: GroupMember,
    _scratch: TempDir,
}

/// A process whose whole group ends when it is dropped.
struct GroupMember {
    child: Child,
    /// The watchdog's id. It is reaped last, so the id cannot pass to a stranger before then.
    group: Pid,
}

impl GroupMember {
    fn end_group(&self) {
        // The only failure is that the group is gone already.
        let _ = kill_process_group(self.group, Signal::KILL);
    }
}

impl Drop for GroupMember {
    fn drop(&mut self) {
        self.end_group();
        // It may have left the group.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Process {
    fn start(command: &str, prompt: &str, temp_dir: &Path) -> io::Result<Self> {
        let (scratch, directory) = scratch(&[temp_dir, Path::new("/tmp"), Path::new("/var/tmp")])?;
        // A file, unlike a pipe, cannot fill up when the reviewer does not read it.
        let mut input = tempfile::tempfile_in(scratch.path())?;
        input.write_all(prompt.as_bytes())?;
        input.rewind()?;

        let child = shell(WATCHDOG, Path::new("/"))
            .arg("docket-watchdog")
            .arg(scratch.path())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let group = Pid::from_child(&child);
        let watchdog = GroupMember { child, group };
        let child = shell(command, &directory)
            .process_group(group.as_raw_nonzero().get())
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        Ok(Self {
            reviewer: GroupMember { child, group },
            _watchdog: watchdog,
            _scratch: scratch,
        })
    }

    fn watch(
        mut self,
        timeout: Duration,
        stop: &AtomicBool,
        stdout: &mut Vec<u8>,
        stderr: &mut Vec<u8>,
    ) -> io::Result<End> {
        let started = Instant::now();
        let mut pause = Duration::ZERO;
        loop {
            // The exit, not the end of the pipes, ends a review: a stray child may hold them open.
            let status = self.reviewer.child.try_wait()?;
            if status.is_some() {
                self.reviewer.end_group();
            }
            let child = &mut self.reviewer.child;
            let read = drain(&mut child.stdout, stdout, STDOUT_BYTES_MAX)?
                + drain(&mut child.stderr, stderr, STDERR_BYTES_MAX)?;
            if stdout.len() > STDOUT_BYTES_MAX || stderr.len() > STDERR_BYTES_MAX {
                return Ok(End::Flooded);
            } else if stop.load(Ordering::Relaxed) {
                return Ok(End::Stopped);
            } else if let Some(status) = status {
                return Ok(End::Exited(status));
            } else if started.elapsed() >= timeout {
                return Ok(End::TimedOut);
            }
            pause = if read > 0 {
                Duration::ZERO
            } else {
                PAUSE_MAX.min(pause + Duration::from_micros(200))
            };
            thread::sleep(pause);
        }
    }
}

/// Reads what the pipe holds now, up to one byte past `bytes_max` in all.
fn drain(
    pipe: &mut Option<impl Read + AsFd>,
    kept: &mut Vec<u8>,
    bytes_max: usize,
) -> io::Result<usize> {
    let Some(pipe) = pipe else { return Ok(0) };
    rustix::io::ioctl_fionbio(&*pipe, true)?;
    let before = kept.len();
    let room = (bytes_max + 1).saturating_sub(before);
    match pipe.take(room as u64).read_to_end(kept) {
        Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
        _ => Ok(kept.len() - before),
    }
}

fn shell(script: &str, directory: &Path) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(script).current_dir(directory);
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        shell.env_remove(name);
    }
    shell
        .env_remove("DOCKET_DIR")
        .env_remove("OLDPWD")
        .env("PWD", directory)
        .env(GUARD_VARIABLE, "1");
    shell
}

/// A temporary directory under one of `roots`, and inside it an empty one in which git finds no
/// repository.
fn scratch(roots: &[&Path]) -> io::Result<(TempDir, PathBuf)> {
    let is_repository = |dir: &Path| {
        dir.join(".git").exists() || (dir.join("HEAD").is_file() && dir.join("objects").is_dir())
    };
    let is_enclosed = |root: &PathBuf| root.ancestors().any(is_repository);
    let mut roots: Vec<PathBuf> = roots
        .iter()
        .filter_map(|root| root.canonicalize().ok())
        .collect();
    roots.sort_by_cached_key(is_enclosed);
    let mut error = io::Error::other("there is no temporary directory");
    for root in roots {
        match tempfile::Builder::new()
            .prefix("docket-review-")
            .tempdir_in(&root)
        {
            Ok(scratch) => {
                if is_enclosed(&root) {
                    // Git gives up its search at a `.git` file that names no repository.
                    fs::write(scratch.path().join(".git"), "")?;
                }
                let directory = scratch.path().join("empty");
                fs::create_dir(&directory)?;
                return Ok((scratch, directory));
            }
            Err(cause) => error = cause,
        }
    }
    Err(error)
}

#[cfg(test)]
#[path = "command_tests.rs"]
mod tests;
