use clap_complete::Shell;
use docket_engine::Result;
use serde_json::json;

use crate::context::{Context, Exit};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  docket completions bash > ~/.local/share/bash-completion/completions/docket"
)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::definition(), "docket", &mut script);
    let script = String::from_utf8_lossy(&script);
    Ok(context.result(&json!({ "script": script }), |text| text.block("", &script)))
}
