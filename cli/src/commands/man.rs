use std::path::PathBuf;

use docket_engine::{Error, Result};
use serde_json::json;

use crate::context::{Context, Exit};
use crate::say;

/// Print the man page, or write a page for every command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket man ~/.local/share/man/man1")]
pub struct Args {
    /// A folder to write all the pages to
    #[arg(id = "folder", value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    if let Some(folder) = args.folder {
        let written = std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(crate::definition(), &folder));
        written.map_err(|error| Error::file(&folder, error))?;
        let folder = folder.to_string_lossy();
        return Ok(context.result(&json!({ "dir": folder }), |text| {
            say!(text, "Wrote the man pages to ", &folder)
        }));
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(crate::definition())
        .render(&mut page)
        .map_err(Error::caused_by)?;
    let page = String::from_utf8_lossy(&page);
    Ok(context.result(&json!({ "page": page }), |text| text.block("", &page)))
}
