use docket_engine::Result;

use crate::args::{AsOf, FilterArgs, Listing};
use crate::context::{Context, Exit};

/// List the findings, and what was done about each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket findings --status open
  docket findings --question J6 --author agent@example.com -n 20")]
pub struct Args {
    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    as_of: AsOf,

    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = args.as_of.open(context)?;
    let filter = args.filter.resolve(&docket)?;
    args.listing
        .print(context, &docket, "findings", |snapshot, each| {
            Ok(snapshot.findings(&filter, each)?)
        })
}
