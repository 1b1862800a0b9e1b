use docket_engine::Result;

use crate::args::AsOf;
use crate::context::{Context, Exit};
use crate::render;

/// Tell why a commit landed
///
/// Given a line, it follows that through any squash or rebase to the commit that wrote it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket why
  docket why src/upload.rs:40
  docket why v1.5 --as-of 2026-09-30")]
pub struct Args {
    /// A commit, or a line of a file
    #[arg(value_name = "REV|FILE:LINE", default_value = "HEAD")]
    target: String,

    #[command(flatten)]
    as_of: AsOf,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let why = args.as_of.open(context)?.why(&args.target)?;
    Ok(context.result(&why, |text| render::why::why(text, &why)))
}
