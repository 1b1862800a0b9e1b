use docket_engine::Result;

use crate::args::{AsOf, FilterArgs, Format, Listing};
use crate::context::{Context, Exit};
use crate::render::sarif::sarif;

/// List the findings, and what was done about each
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket findings --status open
  docket findings --status accepted        what is still owed
  docket findings --unruled                the disputes that await a ruling
  docket findings --severity critical,high --format sarif > findings.sarif
  docket findings --question J6 --author agent@example.com -n 20")]
pub struct Args {
    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    as_of: AsOf,

    /// How to print the rows
    #[arg(long, value_enum, display_order = 800)]
    format: Option<FindingsFormat>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FindingsFormat {
    Text,
    Json,
    Csv,
    Sarif,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = args.as_of.open(context)?;
    let filter = args.filter.resolve(&docket)?;
    let format = match args.format {
        Some(FindingsFormat::Sarif) => {
            context.out.json(&sarif(&docket.findings(&filter)?));
            return Ok(Exit::Done);
        }
        Some(FindingsFormat::Text) => Some(Format::Text),
        Some(FindingsFormat::Json) => Some(Format::Json),
        Some(FindingsFormat::Csv) => Some(Format::Csv),
        None => None,
    };
    Listing { format }.print(context, &docket, "findings", |snapshot, each| {
        Ok(snapshot.findings(&filter, each)?)
    })
}
