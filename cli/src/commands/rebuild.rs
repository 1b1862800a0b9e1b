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
            say!(
                text,
                format!("Rebuilt the views from {}.", count(events, "event"))
            )
        }));
    }
    let (events, differences) = store.check_views()?;
    let is_ok = differences.is_empty();
    context.result(
        &json!({ "ok": is_ok, "events": events, "differences": differences }),
        |text| {
            for difference in &differences {
                say!(
                    text,
                    bad("differs"),
                    format!(": {}, from row {}", difference.table, difference.row)
                );
                say!(
                    text,
                    "  live:    ",
                    difference.live.as_deref().unwrap_or("no row")
                );
                say!(
                    text,
                    "  rebuilt: ",
                    difference.rebuilt.as_deref().unwrap_or("no row")
                );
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
                false => say!(text, "Run `docket rebuild` to replace the views."),
            }
        },
    );
    Ok(Exit::done_if(is_ok))
}
