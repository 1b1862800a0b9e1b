use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use crate::{Error, Result};

/// Runs git in one directory.
#[derive(Clone, Debug)]
pub struct Git {
    dir: PathBuf,
    /// A variable without a value is unset.
    variables: Vec<(OsString, Option<OsString>)>,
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
            .push((name.into(), Some(value.as_ref().to_owned())));
        self
    }

    /// The same git, deaf to the user's settings and to variables that lead to another repository.
    pub fn isolated(mut self) -> Self {
        let names = std::env::vars_os().map(|(name, _)| name);
        let is_ours = |name: &OsString| {
            let bytes = name.as_encoded_bytes();
            name != "GIT_EXEC_PATH" && (bytes.starts_with(b"GIT_") || bytes.starts_with(b"DOCKET_"))
        };
        self.variables
            .extend(names.filter(is_ours).map(|name| (name, None)));
        self.with_variable("GIT_CONFIG_GLOBAL", "/dev/null")
            .with_variable("GIT_CONFIG_NOSYSTEM", "1")
    }

    /// Any program, in git's directory and with its variables.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.current_dir(&self.dir).stdin(Stdio::null());
        command
    }

    /// A command that sees history as it is: no replaced objects and no grafts.
    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.program("git");
        command
            .arg("--no-replace-objects")
            .args(args)
            .env("GIT_GRAFT_FILE", "");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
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
            Err(error) => Err(Error::caused_by(error)
                .at("cannot run git")
                .with_hint("install git 2.39 or later, and put it on PATH")),
        }
    }
}

impl Running {
    /// Gives each line of standard output as it comes.
    pub fn each_line(mut self, mut each: impl FnMut(&str)) -> Result<()> {
        for line in self
            .child
            .stdout
            .take()
            .into_iter()
            .flat_map(|output| BufReader::new(output).lines())
        {
            each(&line.map_err(Error::caused_by)?);
        }
        self.finish().map(drop)
    }

    /// Waits for git, whatever its exit status.
    pub fn output(self) -> Result<Output> {
        let failed = |error| Error::caused_by(error).at(format!("git {}", self.name));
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

/// Whether `path` is a file that this user may run.
pub fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}
