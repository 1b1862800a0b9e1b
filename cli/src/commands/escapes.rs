use docket_engine::{Filter, Result};
use docket_events::{How, QuestionId};

use crate::args::{AsOf, Listing, PageArgs, Period, paths_from_top};
use crate::context::{Context, Exit};

/// List the defects that got through, and how each one did
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket escapes --how disputed,accepted        a finding had named the defect
  docket escapes --path src/billing --since 2026-01-01
  docket escapes --suggest v1.4..main")]
pub struct Args {
    /// missed, disputed, accepted, open, waived or ungated
    #[arg(long, value_delimiter = ',')]
    how: Vec<How>,

    /// The question that named the defect or should have, such as J4
    #[arg(long, value_delimiter = ',')]
    question: Vec<QuestionId>,

    /// Part of the email address of the commit's author
    #[arg(long)]
    author: Option<String>,

    /// A file, a folder above one, or a glob
    #[arg(long)]
    path: Vec<String>,

    /// List the escapes that were withdrawn too
    #[arg(long)]
    all: bool,

    /// List the commits that the `Fixes:` trailers and reverts in RANGE name, and that have no escape yet
    #[arg(long, value_name = "RANGE", num_args = 1..,
          conflicts_with_all = ["how", "question", "author", "path", "all", "since", "until", "limit", "reverse"])]
    suggest: Vec<String>,

    #[command(flatten)]
    period: Period,

    #[command(flatten)]
    page: PageArgs,

    #[command(flatten)]
    as_of: AsOf,

    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = args.as_of.open(context)?;
    if !args.suggest.is_empty() {
        let suspects = docket.suggest_escapes(&args.suggest)?;
        return Ok(args.listing.print_rows(context, "suggestions", &suspects));
    }
    let mut filter = Filter::default();
    (filter.hows, filter.questions, filter.author) = (args.how, args.question, args.author);
    (filter.paths, filter.with_withdrawn) = (paths_from_top(&docket, args.path), args.all);
    (filter.since, filter.until) = (args.period.since()?, args.period.until()?);
    (filter.limit, filter.newest_first) = (args.page.limit, args.page.reverse);
    args.listing
        .print(context, &docket, "escapes", |snapshot, each| {
            Ok(snapshot.escapes(&filter, each)?)
        })
}
