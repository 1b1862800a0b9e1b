//! Proof that the gate runs: git runs the real `commit-msg` hook, and Docket must refuse.

use std::{env, fs};

use super::GATE;
use crate::git::Repo;
use crate::{Error, Result};

/// Names the file that the gate writes to when a probe reaches it.
pub const PROBE_VARIABLE: &str = "DOCKET_PROBE";
const MESSAGE: &str = "chore: check that the gate runs\n";

#[derive(Debug, PartialEq, Eq)]
pub enum Probed {
    /// The gate ran, and its refusal reached git.
    Refused,
    /// The gate ran, but the hook passed all the same.
    Ignored,
    /// The hook passed without running the gate.
    Skipped,
    /// The hook failed before it came to the gate, with these words.
    Stopped(String),
}

/// The gate's side. A probe is always refused, so the variable can never let a commit through.
pub fn answer() -> Result<()> {
    let Some(path) = env::var_os(PROBE_VARIABLE).filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    // Opened without `create`: only a file that the prober made is written to.
    if let Ok(file) = fs::OpenOptions::new().append(true).open(path) {
        let _ = std::io::Write::write_all(&mut &file, b"\n");
    }
    Err(Error::refused(format!(
        "{PROBE_VARIABLE} is set, so this is a probe and not a commit"
    )))
}

/// Runs the hook. The other hooks are never probed: they may push or deploy.
pub fn run(repo: &Repo) -> Result<Probed> {
    let probed = attempt(repo, MESSAGE)?;
    // A linter that comes first may dislike our message, but it has accepted the last one.
    match (&probed, repo.objects.require_commit("HEAD")) {
        (Probed::Stopped(_), Ok(head)) => attempt(repo, &head.message),
        _ => Ok(probed),
    }
}

fn attempt(repo: &Repo, message: &str) -> Result<Probed> {
    let unwritable = |error| Error::unwritable(&repo.git_dir, error);
    let dir = tempfile::tempdir_in(&repo.git_dir).map_err(unwritable)?;
    let (file, mark) = (
        dir.path().join("COMMIT_EDITMSG"),
        dir.path().join("reached"),
    );
    fs::write(&file, message)
        .and_then(|()| fs::write(&mark, ""))
        .map_err(unwritable)?;
    let args = ["hook", "run", "--ignore-missing", GATE, "--"].map(std::ffi::OsStr::new);
    let git = repo.git.clone().with_variable(PROBE_VARIABLE, &mark);
    let output = git
        .start(&[&args[..], &[file.as_os_str()]].concat())?
        .output()?;
    let is_reached = fs::metadata(&mark).is_ok_and(|mark| mark.len() > 0);
    Ok(match (is_reached, output.status.success()) {
        (true, false) => Probed::Refused,
        (true, true) => Probed::Ignored,
        (false, true) => Probed::Skipped,
        (false, false) => {
            Probed::Stopped(String::from_utf8_lossy(&output.stderr).trim().to_owned())
        }
    })
}
