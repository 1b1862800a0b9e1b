use std::path::PathBuf;

use docket_engine::Result;
use serde_json::json;

use crate::args::open_input;
use crate::context::{Context, Exit};
use crate::render::count;
use crate::say;

/// Add the events of an export, after checking every hash
#[derive(clap::Args)]
pub struct Args {
    /// What `docket export` printed, or - for standard input
    file: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let imported = context.open()?.store.import(open_input(&args.file)?)?;
    Ok(context.result(
        &json!({ "added": imported.added, "known": imported.known }),
        |text| {
            say!(
                text,
                format!(
                    "Imported {}; {} already here.",
                    count(imported.added, "event"),
                    imported.known
                )
            );
        },
    ))
}
