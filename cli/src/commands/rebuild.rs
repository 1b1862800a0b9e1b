use docket_engine::Result;
use serde_json::json;

use crate::context::{Context, Exit};
use crate::render::count;
use crate::say;
use crate::ui::{bad, good};

/// Make the views anew from the log
#[derive(clap::Args)]
pub struct Args {
    /// Only compare the live views with fresh ones, row by row, and exit 1 if they differ
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let store = context.open()?.store;
    if !args.check {
        let events = store.rebuild()?;
        let done = json!({ "ok": true, "events": events });
        return Ok(context.result(&done, |text| {
            text.say(format!(
                "Rebuilt the views from {}.",
                count(events, "event")
            ))
        }));
    }
    let (events, differences) = store.check_views()?;
    let is_ok = differences.is_empty();
    let result = json!({ "ok": is_ok, "events": events, "differences": differences });
    context.result(&result, |text| {
        for difference in &differences {
            say!(
                text,
                bad("differs"),
                format!(": {}, from row {}", difference.table, difference.row)
            );
            for (name, row) in [
                ("live:   ", &difference.live),
                ("rebuilt:", &difference.rebuilt),
            ] {
                say!(text, "  ", name, " ", row.as_deref().unwrap_or("no row"));
            }
        }
        match is_ok {
            true => say!(
                text,
                good("ok"),
                format!(
                    ": the views equal a fresh fold of {}",
                    count(events, "event")
                )
            ),
            false => text.say("Run `docket rebuild` to replace the views."),
        }
    });
    Ok(Exit::done_if(is_ok))
}
