use docket_engine::Result;
use docket_engine::internal::rule;
use docket_events::Ruling;

use crate::args::Reason;
use crate::context::{Context, Exit};
use crate::ui::Row;

/// Judge, independently, whether a finding was right
///
/// You may rule on your agent's findings, but not on your own. An agent may not rule.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket rule 3f2a91c0 overturned -m 'The test is in parser.rs'")]
pub struct Args {
    /// The finding's id, or the start of it
    finding: String,

    /// upheld if the finding was right, overturned if it was wrong
    ruling: Ruling,

    #[command(flatten)]
    reason: Reason,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let finding = rule(
        &context.open()?,
        &args.finding,
        args.ruling,
        &args.reason.words,
    )?;
    Ok(context.result(&finding, |text| finding.write(text)))
}
