use docket_engine::Result;
use serde_json::json;

use crate::args::Audited;
use crate::context::{Context, Exit};
use crate::pages::live::Live;
use crate::pages::server::Server;
use crate::ui::{self, Text};

/// Show the record in a browser, where you can also rule on findings and answer them
///
/// It listens on this machine only, and prints its address first. Whoever has that address can
/// read the record and the code, and act in your name, until you stop it with Ctrl-C.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  docket serve\n  docket serve v1.4..HEAD --strict --port 8080")]
pub struct Args {
    /// The commits to audit, as `git log` takes them. The default is HEAD
    range: Vec<String>,

    /// The port to listen on, or 0 for any that is free
    #[arg(long, default_value_t = 0)]
    port: u16,

    #[command(flatten)]
    audited: Audited,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (docket, options) = (context.open()?, args.audited.options());
    if !args.range.is_empty() {
        docket.repo()?.check_range(&args.range)?;
    }
    let server = Server::bind(args.port)?;
    let url = server.url();
    context.result(&json!({ "url": url }), |text| text.say(&url));
    context.out.flush();
    ui::tell(&Text::of(|text| {
        text.say(
            "Open that address in a browser, and keep it to yourself. Ctrl-C stops the server.",
        )
    }));
    server.run(Live {
        range: args.range,
        options,
    })?;
    Ok(Exit::Done)
}
