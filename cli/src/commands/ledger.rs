use docket_engine::Result;

use crate::args::{AsOf, FilterArgs, Listing};
use crate::context::{Context, Exit};

/// List the reviews of commits
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket ledger --outcome flagged --since '2 weeks ago'
  docket ledger --path src/billing --format csv")]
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
        .print(context, &docket, "reviews", |snapshot, each| {
            Ok(snapshot.reviews(&filter, each)?)
        })
}
