use docket_engine::Result;
use docket_engine::internal::waive;
use serde_json::json;

use crate::args::Reason;
use crate::context::{Context, Exit};
use crate::render::{count, short_commit};
use crate::say;

/// Vouch for commits that no review covers, such as old history or a bot's
///
/// In a range, only the commits that fail the audit are waived. An agent may not waive.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket waive --all v1.0 -m 'History from before Docket'
  docket waive v1.0..main --author 'updater[bot]' -m 'Dependency bumps'")]
pub struct Args {
    /// A commit, or a range such as v1.0..main
    #[arg(value_name = "REV|RANGE", required = true)]
    revisions: Vec<String>,

    /// Waive the commit's whole history too
    #[arg(long)]
    all: bool,

    /// Only the commits of this author: a whole name or email address
    #[arg(long)]
    author: Option<String>,

    #[command(flatten)]
    reason: Reason,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let repo = docket.repo()?;
    let commits = if args.all {
        repo.range(&args.revisions)?
    } else {
        repo.commits(&args.revisions)?
    };
    let waived = waive(&docket, commits, args.author.as_deref(), &args.reason.words)?;
    Ok(context.result(&json!({ "waived": waived }), |text| {
        waived
            .iter()
            .for_each(|commit| say!(text, short_commit(commit)));
        text.say(format!("Waived {}.", count(waived.len(), "commit")));
    }))
}
