mod events;

use docket_engine::Result;

use crate::context::{Context, Exit};

/// Bring records in. It is all or nothing, and twice adds nothing
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    Events(events::Args),
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.what {
        What::Events(args) => events::run(args, context),
    }
}
