use std::path::PathBuf;

use docket_engine::Result;
use docket_engine::internal::import;
use serde_json::json;

use crate::args::open_input;
use crate::context::{Context, Exit};
use crate::render::count;

/// Add the events of an export, after checking every hash
#[derive(clap::Args)]
pub struct Args {
    /// What `docket export` printed, or - for standard input
    file: PathBuf,

    /// Where the export and the store have forked a chain, record the export's side again as this store's own
    #[arg(long)]
    reissue: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (docket, input) = (context.open()?, open_input(&args.file)?);
    let (imported, reissued) = match args.reissue {
        true => import::import_reissuing(&docket, input)?,
        false => (import::import(&docket, input)?, 0),
    };
    Ok(context.result(
        &json!({ "added": imported.added, "known": imported.known, "reissued": reissued }),
        |text| {
            text.say(format!(
                "Imported {}; {} already here.",
                count(imported.added, "event"),
                imported.known
            ));
            if reissued > 0 {
                text.say(format!("Reissued {}.", count(reissued, "event")));
            }
        },
    ))
}
