use docket_engine::Result;
use docket_projections::EventFilter;
use uuid::Uuid;

use crate::args::{Listing, PageArgs, Period};
use crate::context::{Context, Exit};
use crate::render::event::Logged;

/// List the events, oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket log --type commit_refused -n 10")]
pub struct Args {
    /// The event's type, such as review_concluded
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    kinds: Vec<String>,

    /// Part of the email address of whoever wrote it
    #[arg(long, visible_alias = "author")]
    actor: Option<String>,

    /// The coding agent's name
    #[arg(long)]
    agent: Option<String>,

    /// The id of the store that wrote it
    #[arg(long)]
    origin: Option<Uuid>,

    #[command(flatten)]
    period: Period,

    #[command(flatten)]
    page: PageArgs,

    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut filter = EventFilter::default();
    filter.kinds = args.kinds;
    filter.actor = args.actor;
    filter.agent = args.agent;
    filter.origin = args.origin;
    filter.since = args.period.since()?;
    filter.until = args.period.until()?;
    filter.limit = args.page.limit;
    filter.newest_first = args.page.reverse;
    args.listing
        .print(context, &context.open()?, "events", |snapshot, each| {
            Ok(snapshot.events(&filter, |stored| each(Logged(stored.event)))?)
        })
}
