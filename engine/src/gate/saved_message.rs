//! Keeps the message of a refused commit, and gathers what the command to try again must repeat.

use std::path::PathBuf;
use std::{env, fs};

use super::retry_command::Refused;
use crate::git::{Cleanup, GitCall, Invocation, Repo};

const SAVED_MESSAGE_FILE: &str = "DOCKET_MSG";

/// How to try again without typing the message anew.
#[derive(Debug)]
pub struct Retry {
    pub saved_message: PathBuf,
    pub command: String,
}

/// `None` if the disk refuses; git's own copy of the message is then the only one.
pub fn save(repo: &Repo, message: &[u8], git: Option<&Invocation>) -> Option<Retry> {
    let args = git.and_then(Invocation::commit_args);
    let mode = (repo.config().ok()).and_then(|config| Cleanup::of(config, args.as_ref()).mode);
    let message = match mode {
        Some("verbatim") => message.to_vec(),
        _ => [message.trim_ascii_end(), b"\n"].concat(),
    };
    let saved_message = repo.git_dir.join(SAVED_MESSAGE_FILE);
    fs::write(&saved_message, message).ok()?;

    let lines = git.map(Invocation::with_callers).unwrap_or_default();
    let variables = git.map(Invocation::variables).unwrap_or_default();
    // Git gives an alias the user's folder, and its hook its own, each from the top.
    let own = env::var("GIT_PREFIX").unwrap_or_default();
    let is_moved = variables
        .get("GIT_PREFIX")
        .is_some_and(|it| !it.is_empty() && *it != own);
    let top = is_moved.then(|| repo.top().ok()).flatten();
    let refused = Refused {
        moved_to: top.map(|top| top.join(own).to_string_lossy().into_owned()),
        calls: Vec::from_iter(lines.iter().filter_map(|words| GitCall::split(words))),
        variables,
        author: author(),
        is_picking: repo.state_file("CHERRY_PICK_HEAD").is_some(),
    };
    Some(Retry {
        command: refused.retry(&saved_message.to_string_lossy())?,
        saved_message,
    })
}

/// Git tells its hooks whom it will credit, and with what date.
fn author() -> Option<(String, String)> {
    let part = |part| env::var(format!("GIT_AUTHOR_{part}")).ok();
    let author = format!("{} <{}>", part("NAME")?, part("EMAIL")?);
    Some((author, part("DATE")?))
}

/// The saved message has served, and may hold what the log would have masked.
pub fn discard(repo: &Repo) {
    let _ = fs::remove_file(repo.git_dir.join(SAVED_MESSAGE_FILE));
}
