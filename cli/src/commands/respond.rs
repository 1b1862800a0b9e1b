use docket_engine::Result;
use docket_events::Disposition;

use crate::args::Reason;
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

    #[command(flatten)]
    reason: Reason,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let finding = context
        .open()?
        .respond(&args.finding, args.disposition, &args.reason.words)?;
    Ok(context.result(&finding, |text| finding.write(text)))
}
