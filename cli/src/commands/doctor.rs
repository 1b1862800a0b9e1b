use docket_engine::Result;
use docket_engine::internal::doctor::doctor;
use docket_engine::internal::hooks;
use serde_json::json;

use crate::context::{Context, Exit};
use crate::say;
use crate::ui::{bad, good, plain, warning};

const MARGIN: &str = "                       ";

/// Check that the gate runs, the reviewer answers and the log is whole
///
/// It runs the commit-msg hook on a trial message and the reviewer on two tiny changes, and records
/// nothing. Exits 1 if a check fails.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket doctor
  docket doctor --json")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let checks = doctor(&docket)?;
    let notes = hooks::warnings(docket.repo()?).unwrap_or_default();
    let ok = checks.iter().all(|check| check.ok);
    context.result(
        &json!({ "ok": ok, "checks": checks, "notes": notes }),
        |text| {
            for check in &checks {
                let mark = if check.ok { good("ok") } else { bad("FAIL") };
                let (first, rest) = check.detail.split_once('\n').unwrap_or((&check.detail, ""));
                say!(text, mark.padded(6), plain(&check.name).padded(17), first);
                text.block(MARGIN, rest);
                if let Some(hint) = &check.hint {
                    text.block(MARGIN, &format!("hint: {hint}"));
                }
            }
            notes
                .iter()
                .for_each(|note| say!(text, warning("note: "), note));
        },
    );
    Ok(Exit::done_if(ok))
}
