use docket_engine::Result;
use docket_events::Disposition;

use crate::context::{Context, Exit};
use crate::ui::Row;

/// Answer a finding outside a commit
///
/// This closes the finding for the audit. It never satisfies the gate, which reads only the
/// commit's message.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  docket respond 3f2a91c0 disputed -m 'The parser test covers it'"
)]
pub struct Args {
    /// The finding's id, or the start of it
    finding: String,

    /// disputed or accepted
    disposition: Disposition,

    /// Why
    #[arg(
        short = 'm',
        long = "message",
        visible_alias = "reason",
        allow_hyphen_values = true
    )]
    reason: String,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let finding = context
        .open()?
        .respond(&args.finding, args.disposition, &args.reason)?;
    Ok(context.result(&finding, |text| finding.write(text)))
}
