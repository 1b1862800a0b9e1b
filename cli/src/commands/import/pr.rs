use std::path::PathBuf;

use docket_engine::Result;
use docket_engine::internal::{PULL_REQUESTS_BYTES_MAX, import_pull_requests};

use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render::count;

/// Add pull requests' threads to the stories of their commits
///
/// They change no commit's coverage.
#[derive(clap::Args)]
#[command(after_help = "Example:
  gh pr view 214 --json number,title,url,state,body,author,headRefOid,additions,deletions,\\
changedFiles,commits,comments,reviews,mergedAt,mergedBy,mergeCommit | docket import pr -")]
pub struct Args {
    /// What `gh pr view --json` or `gh pr list --json` printed, or - for standard input
    file: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let imported = import_pull_requests(
        &context.open()?,
        &read_input(&args.file, PULL_REQUESTS_BYTES_MAX)?,
    )?;
    Ok(context.result(&imported, |text| {
        text.say(format!(
            "Imported {}; {} already on record.",
            count(imported.added, "pull request"),
            imported.known
        ));
    }))
}
