use docket_engine::Result;

use crate::context::{Context, Exit};
use crate::render::finding::{claim, is_refuted};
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
    context.result(&finding, |text| {
        finding.write(text);
        claim(text, &finding);
    });
    Ok(Exit::done_if(!is_refuted(&finding)))
}
