mod agent;
mod deferred;
mod push;

use std::path::{Path, PathBuf};

use docket_engine::internal::{Gated, background, commit_msg, hooks, post_commit, post_rewrite};
use docket_engine::{Docket, Error, ErrorKind, Result};
use docket_events::Rewrite;
use serde_json::json;

use crate::args::read_input;
use crate::context::{Context, Exit, adopt};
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
    /// Gate the tool call that a coding agent gives on standard input, or brief it as it starts
    Agent(agent::Args),
    /// Gate the commit whose message is in FILE
    CommitMsg {
        /// The file that holds the message
        file: PathBuf,
    },
    /// Sync the log, if this push is to the remote that it is shared through
    PrePush {
        /// The remote's name
        remote: String,
        /// The remote's URL
        url: Option<String>,
    },
    /// Gate the push whose refs are on standard input, under `init --when push`
    GatePush {
        /// The remote's name
        remote: String,
        /// The remote's URL
        url: Option<String>,
    },
    /// Review the commits that are queued, and end when none is left
    Background,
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
    if let Hook::Agent(args) = &args.hook {
        return Ok(agent::run(args, context));
    } else if let Hook::PrePush { remote, .. } = &args.hook {
        return Ok(push::run(remote, context));
    } else if let Hook::GatePush { remote, .. } = &args.hook {
        return deferred::push(remote, context);
    } else if let Hook::Background = args.hook {
        // It must leave the commit's terminal before it starts any git that it keeps.
        return background::work(&context.open()?).map(|()| Exit::Done);
    }
    let mut docket = adopt(Docket::open_in_hook(".")?, context.progress.clone());
    let mut pairs = String::new();
    let (recorded, ends_rebase) = match args.hook {
        Hook::CommitMsg { file } => return gate(&mut docket, &file, context),
        Hook::PostMerge { .. } if docket.repo()?.state_file("MERGE_HEAD").is_none() => {
            // A fast-forward and a squash make no commit.
            return Ok(context.result(&json!({ "ok": true }), |_| {}));
        }
        Hook::PostRewrite { operation } => {
            pairs = read_input(Path::new("-"), REWRITTEN_LIST_BYTES_MAX)?;
            let via = operation.unwrap_or_default();
            (
                post_rewrite(&docket, via, &pairs).map(|()| false),
                via == Rewrite::Rebase,
            )
        }
        _ => (post_commit(&mut docket), false),
    };
    let was_gated = recorded
        .map_err(|error| error.at("git made the commit, but docket could not record it"))?;
    let rewritten = pairs.lines().filter_map(|line| line.split(' ').nth(1));
    let new = Vec::from_iter(rewritten.chain(pairs.is_empty().then_some("HEAD")));
    if !was_gated {
        deferred::review_later(&docket, &new, ends_rebase, context);
    }
    Ok(context.result(&json!({ "ok": true }), |_| {}))
}

fn gate(docket: &mut Docket, file: &Path, context: &Context) -> Result<Exit> {
    hooks::probe::answer()?;
    let (gated, retry) = commit_msg(docket, file, |repo| {
        hooks::push::does(repo, hooks::push::Duty::Gate)
    });
    if let Ok(Gated::Deferred) = gated {
        deferred::tell_news(docket)?;
    }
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
