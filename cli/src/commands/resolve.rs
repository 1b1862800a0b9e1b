use docket_engine::Result;
use docket_events::{FollowUp, Status};

use crate::context::{Context, Exit};
use crate::ui::Row;

/// Say that a later commit fixes a finding
///
/// The reviewer is asked whether it does. If it cannot say, the finding is still owed until a person
/// other than that commit's author runs this too. Exits 1 if the reviewer says that it is not fixed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket resolve 3f2a91c0 --by HEAD")]
pub struct Args {
    /// The finding's id, or the start of it
    finding: String,

    /// The commit that fixes it [default: the one that claims to, or else HEAD]
    #[arg(long, value_name = "REV")]
    by: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let finding = context.open()?.resolve(&args.finding, args.by.as_deref())?;
    let last_word = finding.record.followed.last().map(|word| word.follow_up);
    let is_refuted = finding.resolved_by.is_none() || last_word == Some(FollowUp::Refuted);
    context.result(&finding, |text| {
        finding.write(text);
        if is_refuted {
            text.say("The review says that the commit does not fix it, so it stays as it was.");
        } else if finding.status != Status::Fixed {
            text.say("No review has said that it is fixed. Someone other than the fix's author can confirm it with this command.");
        }
    });
    Ok(Exit::done_if(!is_refuted))
}
