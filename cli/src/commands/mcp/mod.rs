mod reply;
mod server;
mod tools;

use docket_engine::Result;

use crate::context::{Context, Exit};

/// Serve a coding agent's tools over the Model Context Protocol
///
/// An agent starts this itself, and talks to it on standard input and output. `docket init --agent`
/// sets that up. All that it records is put down to an agent, so it cannot rule, waive, approve,
/// redact or confirm a fix.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket -C ~/src/uploader mcp --agent my-editor")]
pub struct Args {
    /// What the record calls the agent [default: DOCKET_AGENT, or else the client's own name]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

pub fn run(args: Args, _: &Context) -> Result<Exit> {
    server::serve(args.agent).map(|()| Exit::Done)
}
