use docket_engine::Result;
use docket_engine::internal::BRIEFING_ROWS;

use crate::args::{Listing, paths_from_top};
use crate::context::{Context, Exit};
use crate::ui;

/// Search what is on record, or get a briefing before a change
///
/// With TEXT, it searches findings, answers, rulings, escapes and beliefs, and lists the best match
/// first. Without, it lists unkept promises, open findings, escapes, rulings and beliefs.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket recall 'upload returns None'
  docket recall --path src/upload.py        what to know before changing this file
  docket recall --lessons                   what the reviewer keeps getting wrong")]
pub struct Args {
    /// What to search for. Its words are searched for; none is an operator
    text: Vec<String>,

    /// Only what is about this file, folder or glob. It can be repeated
    #[arg(long)]
    path: Vec<String>,

    /// List the findings that keep being overturned, as lines for the policy's context file
    #[arg(long, conflicts_with = "text")]
    lessons: bool,

    /// Only the best N rows
    #[arg(short = 'n', long, value_name = "N", default_value_t = BRIEFING_ROWS)]
    limit: usize,

    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let paths = paths_from_top(&docket, args.path);
    let (rows, noun) = match (args.lessons, args.text.join(" ")) {
        (true, _) => (docket.lessons(&paths)?, "finding keeps being overturned"),
        (_, text) => (
            docket.recall(Some(&text), &paths, args.limit)?,
            "record matches",
        ),
    };
    (args.listing).print_rows(context, noun, rows.get(..args.limit).unwrap_or(&rows));
    if args.lessons && !rows.is_empty() && !context.json {
        context.out.flush();
        ui::hint(
            "add the lines that you agree with to a file that `context` in .docket.toml names",
        );
    }
    Ok(Exit::Done)
}
