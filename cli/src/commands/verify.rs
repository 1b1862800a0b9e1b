use std::path::PathBuf;

use docket_engine::internal::{Task, Uncovered, differences, import, uncovered};
use docket_engine::{Docket, Error, ErrorKind, Result};
use docket_events::log::{Head, verify_export};
use serde_json::json;

use super::sync::troubles;
use crate::args::open_input;
use crate::context::{Context, Exit};
use crate::render::count;
use crate::say;
use crate::ui::{self, bad, dim, good};

/// Check every hash and chain of the log, or of an export
///
/// Damage exits 3, naming the first bad event. What --signed or --against finds exits 1.
#[derive(clap::Args)]
pub struct Args {
    /// An export to check in place of the log, or - for standard input
    file: Option<PathBuf>,

    /// The running hash that it must end on, from a HEAD that you trust
    #[arg(long, value_name = "HASH")]
    head: Option<docket_events::Digest>,

    /// Also require that each event is signed by its own actor, with a key in gpg.ssh.allowedSignersFile
    #[arg(long)]
    signed: bool,

    /// Also require that the log holds all that this remote does, unchanged
    #[arg(long, value_name = "REMOTE|URL", conflicts_with = "file")]
    against: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (head, unsigned) = verified(&args, context).inspect_err(|error| {
        if error.kind() == ErrorKind::Store {
            context.result(
                &json!({ "ok": false, "events": null, "error": error.to_string() }),
                |_| {},
            );
        }
    })?;
    let differences = match &args.against {
        Some(remote) => differences(&context.open()?, remote)?,
        None => Vec::new(),
    };
    let is_ok = unsigned.is_empty() && differences.is_empty();
    let mut result = json!({ "ok": is_ok, "events": head.events, "head": head.hash });
    if args.signed {
        result["unsigned"] = json!(unsigned);
    }
    if args.against.is_some() {
        result["differences"] = json!(differences);
    }
    context.result(&result, |text| {
        for Uncovered {
            origin,
            actor,
            events,
            first,
        } in &unsigned
        {
            let events = count(*events, "event");
            say!(
                text,
                bad("unsigned"),
                format!(": {events} by {actor} in chain {origin}, from event {first}")
            );
        }
        troubles(text, "differs", &differences);
        say!(
            text,
            if is_ok { good("ok") } else { bad("failed") },
            format!(": {}", count(head.events, "event")),
            dim(format!(", head {}", head.hash))
        );
    });
    if args.file.is_some() && args.head.is_none() {
        context.out.flush();
        ui::hint(
            "lines cut from an export's end can be caught only against a known head: add --head HASH",
        );
    }
    Ok(Exit::done_if(is_ok))
}

fn verified(args: &Args, context: &Context) -> Result<(Head, Vec<Uncovered>)> {
    let mut unsigned = Vec::new();
    let head = match &args.file {
        Some(file) if args.signed => {
            // The export is read several times, and checking it needs no store.
            let scratch = tempfile::tempdir().map_err(Error::caused_by)?;
            let docket = Docket::open_store(scratch.path(), ".");
            let (mut copy, _) = docket.store.spool(open_input(file)?)?;
            let head = verify_export(&mut copy, |_| {})?;
            unsigned = uncovered(&docket, &mut |each| {
                import::each_event(&docket, &mut copy, each)
            })?;
            head
        }
        Some(file) => {
            let _task = Task::begin(&*context.progress, "verifying", None);
            verify_export(open_input(file)?, |_| {})?
        }
        None => context.open()?.store.verify()?,
    };
    if args.signed && args.file.is_none() {
        let docket = context.open()?;
        unsigned = uncovered(&docket, &mut |each| {
            docket.store.export(|line| {
                docket_events::Event::parse(line.to_owned())
                    .into_iter()
                    .for_each(&mut *each);
                std::ops::ControlFlow::Continue(())
            })
        })?;
    }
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
        _ => Ok((head, unsigned)),
    }
}
