use std::path::PathBuf;

use docket_engine::Result;

use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render;

const FILE_BYTES_MAX: usize = 256 << 20;

/// Add a graph of beliefs from JSON, or what changed in it since the last time
#[derive(clap::Args)]
#[command(
    after_help = r#"The file's form, in which alpha, beta, locked, retired and weight may be left out:
  {"beliefs": [{"id": "a", "content": "…", "alpha": 3, "beta": 1, "locked": false}, …],
   "edges": [{"src": "a", "dst": "b", "type": "SUPPORTS", "weight": 1}, …]}"#
)]
pub struct Args {
    /// The graph, or - for standard input
    file: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let imported = context
        .open()?
        .import_beliefs(&read_input(&args.file, FILE_BYTES_MAX)?)?;
    Ok(context.result(&imported, |text| render::belief::imported(text, &imported)))
}
