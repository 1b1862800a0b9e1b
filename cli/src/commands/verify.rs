use std::path::PathBuf;

use docket_engine::progress::Task;
use docket_engine::{Error, ErrorKind, Result};
use docket_events::log::{Head, verify_export};
use serde_json::json;

use crate::args::open_input;
use crate::context::{Context, Exit};
use crate::render::count;
use crate::say;
use crate::ui::{self, dim, good};

/// Check every hash and chain of the log, or of an export
///
/// Damage exits 3, naming the first bad event.
#[derive(clap::Args)]
pub struct Args {
    /// An export to check in place of the log, or - for standard input
    file: Option<PathBuf>,

    /// The running hash that it must end on, from a HEAD that you trust
    #[arg(long, value_name = "HASH")]
    head: Option<docket_events::Digest>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let head = verified(&args, context).inspect_err(|error| {
        if error.kind() == ErrorKind::Store {
            context.result(
                &json!({ "ok": false, "events": null, "error": error.to_string() }),
                |_| {},
            );
        }
    })?;
    context.result(
        &json!({ "ok": true, "events": head.events, "head": head.hash }),
        |text| {
            say!(
                text,
                good("ok"),
                format!(": {}", count(head.events, "event")),
                dim(format!(", head {}", head.hash))
            );
        },
    );
    if args.file.is_some() && args.head.is_none() {
        context.out.flush();
        ui::hint(
            "lines cut from an export's end can be caught only against a known head: add --head HASH",
        );
    }
    Ok(Exit::Done)
}

fn verified(args: &Args, context: &Context) -> Result<Head> {
    let head = match &args.file {
        Some(file) => {
            let _task = Task::begin(&*context.progress, "verifying", None);
            verify_export(open_input(file)?, |_| {})?
        }
        None => context.open()?.store.with_writer(|writer| {
            let task = Task::begin(&*context.progress, "verifying", Some(writer.head().events));
            Ok(writer.verify(|position| task.reach(position))?)
        })?,
    };
    match args.head {
        Some(known) if known != head.hash => {
            let cause = format!(
                "its {} end on {}, not on the known head",
                count(head.events, "event"),
                head.hash
            );
            Err(Error::new(ErrorKind::Store, cause)
                .with_hint("events were cut from its end, added or reordered since that head"))
        }
        _ => Ok(head),
    }
}
