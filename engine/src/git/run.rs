use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use crate::{Error, Result};

/// Runs git in one directory.
#[derive(Clone, Debug)]
pub struct Git {
    dir: PathBuf,
    variables: Vec<(OsString, OsString)>,
}

/// A git process that has started, so that others can run beside it.
#[derive(Debug)]
pub struct Running {
    child: Child,
    name: String,
}

impl Git {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            variables: Vec::new(),
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The same git, with one more environment variable.
    pub fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((name.into(), value.as_ref().to_owned()));
        self
    }

    /// A command that sees history as it is: no replaced objects and no grafts.
    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new("git");
        command
            .arg("--no-replace-objects")
            .args(args)
            .current_dir(&self.dir);
        command
            .env("GIT_GRAFT_FILE", "")
            .envs(self.variables.iter().cloned());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn start(&self, args: &[impl AsRef<OsStr>]) -> Result<Running> {
        self.spawn(self.command(args), args)
    }

    /// Standard output, or git's own complaint as an error.
    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.start(args)?.finish()
    }

    /// Standard output as text, without its last line ending.
    pub fn text(&self, args: &[impl AsRef<OsStr>]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args)?)
            .trim_end_matches('\n')
            .to_owned())
    }

    /// Like [`Git::run`], with `input` on standard input.
    pub fn feed(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = self.command(args);
        command.stdin(Stdio::piped());
        let mut running = self.spawn(command, args)?;
        let stdin = running.child.stdin.take();
        std::thread::scope(|scope| {
            // If git stops reading, its exit status tells why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            running.finish()
        })
    }

    pub(super) fn spawn(
        &self,
        mut command: Command,
        args: &[impl AsRef<OsStr>],
    ) -> Result<Running> {
        let mut words = args.iter().map(|arg| arg.as_ref().to_string_lossy());
        let name = words
            .find(|word| !word.contains('=') && !word.starts_with('-'))
            .unwrap_or_default();
        match command.spawn() {
            Ok(child) => Ok(Running {
                child,
                name: name.into_owned(),
            }),
            Err(error) if !self.dir.is_dir() => Err(Error::file(&self.dir, error)),
            Err(error) => Err(Error::input(format!("cannot run git: {error}"))
                .with_hint("install git 2.39 or later, and put it on PATH")),
        }
    }
}

impl Running {
    /// Waits for git, whatever its exit status.
    pub fn output(self) -> Result<Output> {
        let failed = |error| Error::input(format!("git {}: {error}", self.name));
        self.child.wait_with_output().map_err(failed)
    }

    /// Standard output, or git's own complaint as an error.
    pub fn finish(self) -> Result<Vec<u8>> {
        let name = self.name.clone();
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.trim().trim_start_matches("fatal: ");
        Err(Error::input(format!("git {name} failed: {complaint}")))
    }

    pub(super) fn into_child(self) -> Child {
        self.child
    }
}
