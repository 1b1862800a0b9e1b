//! Keeps the message of a refused commit, and spells the command that tries again with it.

use std::fs;
use std::path::PathBuf;

use crate::git::{CommitArgs, Repo};

const SAVED_MESSAGE_FILE: &str = "DOCKET_MSG";
/// Options that made the message. The saved message has their effect already.
const MESSAGE_OPTIONS: [&str; 12] = [
    "message",
    "file",
    "reuse-message",
    "reedit-message",
    "fixup",
    "squash",
    "edit",
    "template",
    "trailer",
    "signoff",
    "verbose",
    "cleanup",
];

/// How to try again without typing the message anew.
#[derive(Debug)]
pub struct Retry {
    pub saved_message: PathBuf,
    pub command: String,
}

/// `None` if the disk refuses; git's own copy of the message is then the only one.
pub fn save(repo: &Repo, message: &[u8], args: &CommitArgs) -> Option<Retry> {
    let saved_message = repo.git_dir.join(SAVED_MESSAGE_FILE);
    fs::write(&saved_message, [message.trim_ascii_end(), b"\n"].concat()).ok()?;
    let mut words = vec!["git".to_owned(), "commit".to_owned()];
    for option in args
        .options
        .iter()
        .filter(|option| option.is_on && !MESSAGE_OPTIONS.contains(&option.name))
    {
        let value = option.value.as_deref().filter(|value| !value.is_empty());
        words.push(value.map_or_else(
            || format!("--{}", option.name),
            |value| format!("--{}={value}", option.name),
        ));
    }
    words.extend([
        "-F".to_owned(),
        saved_message.to_string_lossy().into_owned(),
    ]);
    if !args.paths.is_empty() {
        words.extend(std::iter::once("--".to_owned()).chain(args.paths.iter().cloned()));
    }
    Some(Retry {
        command: shlex::try_join(words.iter().map(String::as_str)).ok()?,
        saved_message,
    })
}

/// The saved message has served, and may hold what the log would have masked.
pub fn discard(repo: &Repo) {
    let _ = fs::remove_file(repo.git_dir.join(SAVED_MESSAGE_FILE));
}
