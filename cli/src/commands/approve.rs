use docket_engine::Result;
use serde_json::json;

use crate::context::{Context, Exit};
use crate::render::{count, short_commit};
use crate::say;

/// Approve someone else's commits, for a policy that asks for approvals
///
/// An approval follows the change through a rebase or a squash, and does not cover what is added
/// later. An agent may not approve.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket approve main..topic
  docket approve --withdraw main..topic -m 'It breaks the upgrade'")]
pub struct Args {
    /// A commit, or a range such as main..topic
    #[arg(value_name = "REV|RANGE", required = true)]
    revisions: Vec<String>,

    /// Take your approval back
    #[arg(long)]
    withdraw: bool,

    /// What you have to say, if anything
    #[arg(
        short,
        long,
        visible_alias = "reason",
        value_name = "REASON",
        allow_hyphen_values = true
    )]
    message: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (docket, reason) = (context.open()?, args.message.unwrap_or_default());
    let (commits, key, verb) = match args.withdraw {
        true => (
            docket.withdraw_approval(&args.revisions, &reason)?,
            "withdrawn",
            "Withdrew your approval of",
        ),
        false => (
            docket.approve(&args.revisions, &reason)?,
            "approved",
            "Approved",
        ),
    };
    Ok(context.result(&json!({ key: commits }), |text| {
        commits
            .iter()
            .for_each(|commit| say!(text, short_commit(commit)));
        text.say(format!("{verb} {}.", count(commits.len(), "commit")));
    }))
}
