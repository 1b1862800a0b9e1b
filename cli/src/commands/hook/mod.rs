mod agent;
mod push;

use std::path::{Path, PathBuf};

use docket_engine::internal::{Gated, commit_msg, hooks, post_commit, post_merge, post_rewrite};
use docket_engine::{Docket, Error, ErrorKind, Result};
use docket_events::Rewrite;
use serde_json::json;

use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render::refusal::{how_to_retry, refusal};
use crate::ui::{self, Text};

const REWRITTEN_LIST_BYTES_MAX: usize = 64 << 20;

/// What git and coding agents call; `docket init` sets this up
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    hook: Hook,
}

#[derive(clap::Subcommand)]
enum Hook {
    /// Gate the tool call that a coding agent gives on standard input
    Agent(agent::Args),
    /// Gate the commit whose message is in FILE
    CommitMsg { file: PathBuf },
    /// Sync the log, if this push is to the remote that it is shared through
    PrePush { remote: String, url: Option<String> },
    /// Record that a commit has landed
    PostCommit,
    /// Record a commit that `git am` made
    PostApplypatch,
    /// Record a commit that `git merge` made
    PostMerge {
        /// 1 after `merge --squash`
        squash: Option<String>,
    },
    /// Link rewritten commits to their sources, which are read from standard input
    PostRewrite {
        /// amend or rebase
        operation: Option<Rewrite>,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let recorded = match args.hook {
        Hook::Agent(args) => return Ok(agent::run(&args, context)),
        Hook::PrePush { remote, .. } => return Ok(push::run(&remote, context)),
        Hook::CommitMsg { file } => return gate(&mut context.open()?, &file, context),
        Hook::PostCommit | Hook::PostApplypatch => post_commit(&mut context.open()?),
        Hook::PostMerge { .. } => post_merge(&mut context.open()?),
        Hook::PostRewrite { operation } => {
            let pairs = read_input(Path::new("-"), REWRITTEN_LIST_BYTES_MAX)?;
            post_rewrite(&context.open()?, operation.unwrap_or_default(), &pairs)
        }
    };
    recorded.map_err(|error| error.at("git made the commit, but docket could not record it"))?;
    Ok(context.result(&json!({ "ok": true }), |_| {}))
}

fn gate(docket: &mut Docket, file: &Path, context: &Context) -> Result<Exit> {
    hooks::probe::answer()?;
    let (gated, retry) = commit_msg(docket, file);
    let gated = gated.map_err(|error| {
        let saved = retry
            .as_ref()
            .map(|retry| Text::of(|text| how_to_retry(text, retry)).unstyled());
        with_way_out(error, saved)
    })?;
    if let Gated::Refused(refused) = &gated {
        ui::tell(&refusal(refused, retry.as_ref()));
    }
    let is_allowed = !matches!(gated, Gated::Refused(_));
    context.result(&json!({ "ok": is_allowed }), |_| {});
    Ok(Exit::done_if(is_allowed))
}

fn with_way_out(error: Error, saved: Option<String>) -> Error {
    let way_out = (error.kind() == ErrorKind::Store).then(|| {
        "Docket passes nothing that it cannot record. To commit now, use `git commit --no-verify`,\n\
         and run `docket review` on that commit once the store works."
            .to_owned()
    });
    let lines: Vec<String> = [error.hint().map(str::to_owned), way_out, saved]
        .into_iter()
        .flatten()
        .collect();
    if lines.is_empty() {
        error
    } else {
        error.with_hint(lines.join("\n"))
    }
}
