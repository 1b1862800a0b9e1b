//! The `commit-msg` hook: work out what git is about to commit, and put it to the gate.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

use docket_events::{Digest, Rewrite};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::attempt::{Gated, Proposal, gate};
use super::ticket::Ticket;
use crate::git::args::CommitArgs;
use crate::git::cleanup::Cleanup;
use crate::git::{Config, Invocation, Repo};
use crate::review::message::Message;
use crate::review::questions::{self, QUESTIONS_BYTES_MAX, QUESTIONS_FILE};
use crate::{Docket, Error, Result};

const PENDING_FILE: &str = "DOCKET_PENDING";
const SAVED_MESSAGE_FILE: &str = "DOCKET_MSG";
/// A verbose commit has its whole diff below the message; only the start can matter.
const RAW_BYTES_MAX: u64 = 32 << 20;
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

/// What `commit-msg` leaves for the hook that runs once the commit exists.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    /// Ties this to one run of git, so that a later `--no-verify` cannot claim it.
    pub git_pid: Option<u32>,
    pub review: Uuid,
    pub diff: Digest,
    /// Git removes the files that name a squash's or a pick's sources before `post-commit`.
    pub made_from: Option<(Rewrite, Vec<String>)>,
    /// From the agent's door, if the commit came through one.
    pub ticket: Option<Ticket>,
}

/// How to try again without typing the message anew.
#[derive(Debug)]
pub struct Retry {
    pub saved_message: PathBuf,
    pub command: String,
}

/// Gates the commit whose message is in `file`. Unless it may land, the message is saved.
pub fn commit_msg(docket: &Docket, file: &Path) -> (Result<Gated>, Option<Retry>) {
    let mut retry = None;
    (gate_message(docket, file, &mut retry), retry)
}

fn gate_message(docket: &Docket, file: &Path, retry: &mut Option<Retry>) -> Result<Gated> {
    crate::setup::hooks::probe::answer()?;
    let repo = docket.repo()?;
    repo.expect_config()?;
    let invocation = Invocation::find();
    let args = invocation.as_ref().and_then(Invocation::commit_args);
    let is_amend = args.as_ref().is_some_and(|args| args.has("amend"));
    let delta = repo.staged_delta(repo.next_parents(is_amend)?)?;

    let mut raw = Vec::new();
    let read =
        fs::File::open(file).and_then(|opened| opened.take(RAW_BYTES_MAX).read_to_end(&mut raw));
    read.map_err(|error| Error::file(file, error))?;
    let cleaned = cleanup(repo.config()?, args.as_ref()).apply(&raw);
    let message = Message::parse(&String::from_utf8_lossy(&cleaned));
    if message.written.is_empty()
        && args
            .as_ref()
            .is_some_and(|args| !args.has("allow-empty-message"))
    {
        return Err(Error::refused(
            "the commit message is empty, so nothing was reviewed or committed",
        ));
    }

    let (diff, new_questions) = (delta.change.diff, staged_questions(&delta.change));
    let author =
        env::var("GIT_AUTHOR_EMAIL").unwrap_or_else(|_| repo.git.email_of("GIT_AUTHOR_IDENT"));
    let found = Ticket::find(repo, diff, Digest::of(&message.reviewed));
    let ticket = found.map(|ticket| docket.ticket.get_or_init(|| ticket));
    let proposal = Proposal {
        delta,
        message,
        author,
        reviewer: None,
        agent_run: env::var("DOCKET_AGENT_RUN")
            .ok()
            .or_else(|| ticket?.run.clone()),
    };
    let gated = gate(docket, proposal).and_then(|gated| {
        if let Gated::Allowed { review } = gated {
            let git_pid = invocation.map(|git| git.pid);
            Pending {
                git_pid,
                review,
                diff,
                made_from: made_from(repo),
                ticket: ticket.map(Ticket::spend),
            }
            .leave(repo)?;
            warn_of_broken_questions(docket, new_questions)?;
        }
        Ok(gated)
    });
    if !matches!(gated, Ok(Gated::Allowed { .. } | Gated::NothingToReview)) {
        *retry = save_message(repo, &cleaned, &args.unwrap_or_default());
    }
    gated
}

fn cleanup<'a>(config: &'a Config, args: Option<&'a CommitArgs>) -> Cleanup<'a> {
    Cleanup {
        mode: args
            .and_then(|args| args.value("cleanup"))
            .or(config.get("commit.cleanup")),
        // Git sets this to `:` when it opens no editor, but so do some users.
        uses_editor: args.map_or_else(
            || env::var_os("GIT_EDITOR").is_none_or(|editor| editor != ":"),
            CommitArgs::uses_editor,
        ),
        is_verbose: args
            .and_then(|args| args.switch("verbose"))
            .unwrap_or_else(|| config.is_on("commit.verbose")),
        comment: config.last_of(&["core.commentChar", "core.commentString"]),
    }
}

fn staged_questions(change: &docket_events::Change) -> Option<String> {
    let entry = change
        .entries
        .iter()
        .find(|entry| entry.path == QUESTIONS_FILE)?;
    Some(entry.new_id.clone())
}

fn warn_of_broken_questions(docket: &Docket, blob: Option<String>) -> Result<()> {
    let file = docket
        .repo()?
        .objects
        .read(&blob.unwrap_or_default(), QUESTIONS_BYTES_MAX + 1)?;
    if let Some(Err(cause)) = file.map(|file| questions::parse(&file.bytes)) {
        let warning =
            format!("this commit's {QUESTIONS_FILE} is broken, so the next must mend it: {cause}");
        docket.store.progress.warn(&warning);
    }
    Ok(())
}

/// The commits that git says the next or the latest commit is made from.
pub fn made_from(repo: &Repo) -> Option<(Rewrite, Vec<String>)> {
    if let Some(squashed) = repo.state_file("SQUASH_MSG") {
        let sources = squashed
            .lines()
            .rev()
            .filter_map(|line| line.strip_prefix("commit ")?.split(' ').next());
        return Some((Rewrite::Squash, sources.map(str::to_owned).collect()));
    }
    // A rebase picks too, but reports its work at the end.
    let picked = repo
        .state_file("CHERRY_PICK_HEAD")
        .filter(|_| !repo.git_dir.join("rebase-merge").exists())?;
    Some((Rewrite::CherryPick, vec![picked.trim().to_owned()]))
}

/// `None` if the disk refuses; git's own copy of the message is then the only one.
fn save_message(repo: &Repo, message: &[u8], args: &CommitArgs) -> Option<Retry> {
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

impl Pending {
    fn leave(&self, repo: &Repo) -> Result<()> {
        let path = repo.git_dir.join(PENDING_FILE);
        let written = serde_json::to_vec(self)
            .map_err(Into::into)
            .and_then(|json| fs::write(&path, json));
        written.map_err(|error| Error::unwritable(&path, error))
    }

    /// Removes the record, and returns it if this run of git left it.
    pub fn take(repo: &Repo) -> Option<Self> {
        let json = repo.state_file(PENDING_FILE)?;
        let _ = fs::remove_file(repo.git_dir.join(PENDING_FILE));
        let pending: Self = serde_json::from_str(&json).ok()?;
        let git_pid = Invocation::find().map(|git| git.pid);
        if pending.git_pid != git_pid {
            return None;
        }
        // The saved message has served, and may hold what the log would have masked.
        let _ = fs::remove_file(repo.git_dir.join(SAVED_MESSAGE_FILE));
        Some(pending)
    }
}
