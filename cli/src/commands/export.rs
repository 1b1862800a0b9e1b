use docket_engine::Result;

use crate::context::{Context, Exit};

/// Print every event as JSON Lines, checked and exactly as stored
#[derive(clap::Args)]
#[command(after_help = "Example:\n  docket export > docket.jsonl")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    context.open()?.store.export(|line| {
        if context.out.is_terminal {
            context.out.json_line(line);
        } else {
            context.out.bytes(line.as_bytes());
            context.out.bytes(b"\n");
        }
        context.out.flow()
    })?;
    Ok(Exit::Done)
}
