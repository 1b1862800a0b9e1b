use std::io::IsTerminal;
use std::path::Path;

use docket_engine::internal::redact::{Redacting, SECRET_BYTES_MAX, redact};
use docket_engine::{Error, Result};
use serde_json::json;

use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render::{count, short_id};
use crate::say;
use crate::ui::{self, bad};

/// Erase a secret, read from standard input, from every event that holds it
///
/// This cannot be undone. Other clones and a PostgreSQL hub follow at their next sync. Exits 1 if
/// the secret is also in a fact, such as a path, which cannot be erased. An agent may not redact.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket redact --dry-run < secret.txt
  docket redact -m 'A reviewer quoted the staging password' < secret.txt")]
pub struct Args {
    /// Why
    #[arg(
        short = 'm',
        long = "message",
        visible_alias = "reason",
        allow_hyphen_values = true,
        required_unless_present = "dry_run"
    )]
    reason: Option<String>,

    /// List the events that hold it, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    if std::io::stdin().is_terminal() {
        ui::hint("paste the secret, then press Enter and Ctrl-D");
    }
    let secret = read_input(Path::new("-"), SECRET_BYTES_MAX)?;
    if secret.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Error::input("the secret is not UTF-8").with_hint("copy it from `docket show`"));
    }
    let reason = args.reason.as_deref().unwrap_or("a dry run");
    let how = match args.dry_run {
        true => Redacting::DryRun,
        false => Redacting::ForGood,
    };
    let done = redact(&docket, secret.trim(), reason, how)?;
    let is_ok = done.unerasable.is_empty();
    let result = json!({
        "ok": is_ok,
        "dry_run": args.dry_run,
        "id": done.id,
        "events": done.events,
        "unerasable": done.unerasable,
    });
    context.result(&result, |text| {
        done.events.iter().for_each(|id| say!(text, short_id(*id)));
        let verb = if args.dry_run {
            "Would erase"
        } else {
            "Erased"
        };
        text.say(format!(
            "{verb} it from {}.",
            count(done.events.len(), "event")
        ));
        for id in &done.unerasable {
            say!(
                text,
                bad("It stays in "),
                short_id(*id),
                " as a fact, such as a path, which the event's hash covers."
            );
        }
    });
    context.out.flush();
    if !args.dry_run {
        ui::hint(
            "change the secret, then run `docket sync`. What was already pushed stays in the git \
             remote's history until it is purged, as docs/security.md shows",
        );
    }
    Ok(Exit::done_if(is_ok))
}
