mod answer;
mod batch;
mod check;
mod reason;
mod review;

use docket_engine::Result;

use crate::context::{Context, Exit};

/// Record work that was done elsewhere
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    Review(review::Args),
    Check(check::Args),
    Reason(reason::Args),
    Answer(answer::Args),
    Batch(batch::Args),
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.what {
        What::Review(args) => review::run(args, context),
        What::Check(args) => check::run(args, context),
        What::Reason(args) => reason::run(args, context),
        What::Answer(args) => answer::run(args, context),
        What::Batch(args) => batch::run(&args, context),
    }
}
