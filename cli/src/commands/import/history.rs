use docket_engine::Result;
use docket_engine::internal::import_history;

use crate::context::{Context, Exit};
use crate::render::count;

/// Read the Review-Response lines of commits from before Docket
///
/// They are shown as known from the message only, and never make a commit reviewed.
#[derive(clap::Args)]
pub struct Args {
    /// The commits, as `git log` takes them
    #[arg(default_value = "HEAD")]
    range: Vec<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let imported = import_history(&context.open()?, &args.range)?;
    if imported.malformed > 0 {
        context.progress.warn(&format!(
            "left out {} that could not be read",
            count(imported.malformed, "response")
        ));
    }
    Ok(context.result(&imported, |text| {
        let (responses, commits) = (
            count(imported.responses, "response"),
            count(imported.commits, "commit"),
        );
        text.say(format!(
            "Imported {responses} from {commits}; {} already on record.",
            count(imported.known, "commit")
        ));
    }))
}
