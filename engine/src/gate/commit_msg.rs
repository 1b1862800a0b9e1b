//! The `commit-msg` hook: work out what git is about to commit, and put it to the gate.

use std::io::Read;
use std::path::Path;
use std::{env, fs};

use docket_events::Digest;

use super::decide::Allowed;
use super::pending::Pending;
use super::{Gated, Proposal, Requester, Retry, Ticket, gate, saved_message};
use crate::audit::rewrites::made_from;
use crate::git::{Cleanup, CommitArgs, Invocation, NextCommit, Repo};
use crate::review::Message;
use crate::review::policy::file_in;
use crate::review::questions::QUESTIONS_FILE;
use crate::review::when::When;
use crate::{Docket, Error, Result};

/// A verbose commit has its whole diff below the message; only the start can matter.
const RAW_BYTES_MAX: u64 = 32 << 20;

/// Gates the commit whose message is in `file`. Unless it may land, the message is saved.
///
/// A clone that reviews at the push is let through, but only while a hook `gates_push`.
pub fn commit_msg(
    docket: &mut Docket,
    file: &Path,
    gates_push: impl Fn(&Repo) -> Result<bool>,
) -> (Result<Gated>, Option<Retry>) {
    docket
        .repo_if_any()
        .inspect(|repo| repo.prefetch_for_gate());
    let git = Invocation::find();
    let args = git.as_ref().and_then(Invocation::commit_args);
    let is_deferred =
        |repo: &Repo| Ok(When::of(repo.config()?)? == When::Push && gates_push(repo)?);
    match docket.repo().and_then(is_deferred) {
        Ok(false) => docket.store.open_ahead(),
        deferred => return (deferred.map(|_| Gated::Deferred), None),
    }
    docket.store.open_views_ahead();
    let (proposal, cleaned) = match gather(docket, file, args.as_ref()) {
        Ok(gathered) => gathered,
        Err(error) => return (Err(error), None),
    };
    let gated = put_to_gate(docket, proposal, git.as_ref().map(|git| git.pid));
    let retry = match (&gated, docket.repo_if_any()) {
        (Ok(Gated::Allowed { .. } | Gated::NothingToReview), _) | (_, None) => None,
        (_, Some(repo)) => saved_message::save(repo, &cleaned, git.as_ref()),
    };
    (gated, retry)
}

/// The commit, and the bytes of its message as git will clean them.
fn gather(docket: &Docket, file: &Path, args: Option<&CommitArgs>) -> Result<(Proposal, Vec<u8>)> {
    let repo = docket.repo()?;
    let is_amend = args.is_some_and(|args| args.has("amend"));
    let delta = repo.staged_delta(NextCommit::amending_if(is_amend))?;
    let mut raw = Vec::new();
    fs::File::open(file)
        .and_then(|opened| opened.take(RAW_BYTES_MAX).read_to_end(&mut raw))
        .map_err(|error| Error::file(file, error))?;
    let cleaned = Cleanup::of(repo.config()?, args).apply(&raw);
    let message = Message::parse(&String::from_utf8_lossy(&cleaned));
    if message.written.is_empty() && args.is_some_and(|args| !args.has("allow-empty-message")) {
        return Err(Error::refused(
            "the commit message is empty, so nothing was reviewed or committed",
        ));
    }
    let author =
        env::var("GIT_AUTHOR_EMAIL").unwrap_or_else(|_| repo.git.email_of("GIT_AUTHOR_IDENT"));
    let proposal = Proposal {
        delta,
        message,
        author,
    };
    Ok((proposal, cleaned))
}

fn put_to_gate(docket: &mut Docket, proposal: Proposal, git_pid: Option<u32>) -> Result<Gated> {
    let (change, message) = (&proposal.delta.change, &proposal.message.reviewed);
    let questions = change.entries.iter().find(|it| it.path == QUESTIONS_FILE);
    let (diff, new_questions) = (change.diff, questions.map(|entry| entry.new_id.clone()));
    let ticket = Ticket::find(docket.repo()?, diff, Digest::of(message));
    if let Some(ticket) = &ticket {
        docket.act_through(&ticket.agent)?;
    }
    let run = env::var("DOCKET_AGENT_RUN").ok();
    let requester = Requester {
        agent_run: run.or_else(|| ticket.as_ref()?.run.clone()),
        ticket: ticket.as_ref(),
        ..Requester::default()
    };
    let made_from = made_from(docket.repo()?);
    let expected = docket.repo()?.expected_commit(&proposal.delta);
    let gated = gate(docket, proposal, &requester)?;
    if let Gated::Allowed { review } = gated {
        let repo = docket.repo()?;
        let pending = Pending {
            git_pid,
            allowed: Allowed { review, diff },
            made_from,
            ticket: ticket.inspect(Ticket::spend),
            email: Some(docket.actor()?.email.clone()),
            expected,
        };
        pending.leave(repo)?;
        match file_in(repo, &new_questions.unwrap_or_default())? {
            Some(Err(cause)) => docket.warn(&format!(
                "this commit's {QUESTIONS_FILE} is broken, so the next must mend it: {cause}"
            )),
            Some(Ok(file)) => file.warnings().for_each(|it| docket.warn(&it)),
            None => {}
        }
    }
    Ok(gated)
}
