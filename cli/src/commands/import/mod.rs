mod aelfrice;
mod beliefs;
mod events;
mod history;
mod pr;

use docket_engine::Result;

use crate::context::{Context, Exit};

/// Bring records in, all or none. Importing them again adds nothing
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    Events(events::Args),
    Beliefs(beliefs::Args),
    Aelfrice(aelfrice::Args),
    History(history::Args),
    Pr(pr::Args),
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.what {
        What::Events(args) => events::run(args, context),
        What::Beliefs(args) => beliefs::run(args, context),
        What::Aelfrice(args) => aelfrice::run(args, context),
        What::History(args) => history::run(args, context),
        What::Pr(args) => pr::run(args, context),
    }
}
