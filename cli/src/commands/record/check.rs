use std::path::PathBuf;

use docket_engine::internal::MAX_REPORT_BYTES;
use docket_engine::{Check, Result};

use super::reason::ProvenanceArgs;
use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render::review::recorded;

/// Record a linter's, a scanner's or a bot's report as findings
///
/// It reads SARIF, rdjson, rdjsonl, GitLab Code Quality and GitHub's review comments. Each result
/// goes to the commit that last changed its line. What an earlier run of the same tool reported,
/// and this one does not, becomes fixed. A check never stands in for a review.
#[derive(clap::Args)]
#[command(after_help = "Example:
  ruff check --output-format sarif | docket record check origin/main..HEAD -")]
pub struct Args {
    /// The commit that the tool ran on, or a range that ends in it
    #[arg(value_name = "REV|RANGE")]
    revision: String,

    /// The report, or - for standard input
    file: PathBuf,

    /// Also keep the results on lines that these commits did not change
    #[arg(long)]
    all_lines: bool,

    /// What to call the tool [default: the name in the report]
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,

    #[command(flatten)]
    provenance: ProvenanceArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let provenance = args.provenance.read()?;
    let mut check = Check::new(args.revision, "");
    (check.reviewer, check.all_lines) = (args.reviewer, args.all_lines);
    (check.reference, check.at) = (provenance.reference, provenance.at);
    let read = || read_input(&args.file, MAX_REPORT_BYTES);
    for check in context.open()?.record_check_from(check, read)? {
        context.result(&check, |text| recorded(text, &check));
    }
    Ok(Exit::Done)
}
