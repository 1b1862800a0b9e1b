//! The `docket` command: arguments, printing and exit codes.

mod args;
mod commands;
mod context;
#[cfg(test)]
mod help_tests;
mod pages;
mod render;
mod ui;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use docket_engine::{Error, ErrorKind, Result};
use tracing::level_filters::LevelFilter;

use crate::context::{Context, Exit};

const EXAMPLES: &str = "\
Examples:
  docket init                    gate this repository's commits
  docket why                     why did HEAD land?
  docket findings --status open  what has nobody answered?
  docket audit v1.4..v1.5        was everything in the release reviewed?

Exit codes: 0 done, 1 refused or a check failed, 2 bad usage or input,
3 the store is damaged or cannot be written.";

/// Gate git commits on a cold review, and keep an audit trail of every answer
#[derive(Parser)]
#[command(name = "docket", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 900)]
    dir: Option<PathBuf>,

    /// Print JSON: a line per row for listings, otherwise one object
    #[arg(long, global = true, display_order = 901)]
    json: bool,

    #[command(subcommand)]
    command: commands::Command,
}

/// The whole command line, with the commands grouped by job in its help.
fn definition() -> clap::Command {
    let mut command = Cli::command();
    command.build();
    let listing = commands::grouped_listing(&command);
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{listing}\nOptions:\n{{options}}{{after-help}}"
    ))
}

fn main() -> ExitCode {
    // Only help and errors need every command defined, and hooks should not pay for that.
    let cli = Cli::try_parse().or_else(|_| Cli::from_arg_matches(&definition().get_matches()));
    let cli = cli.unwrap_or_else(|error| error.exit());
    start_tracing();
    docket_events::log::pace_sled();
    docket_engine::internal::catch_signals();
    let context = Context::new(cli.json);
    let done = run(cli, &context);
    context::STORE.get().inspect(|store| store.hand_back());
    match context.out.finish().and(done) {
        Ok(Exit::Done) => ExitCode::SUCCESS,
        Ok(Exit::Failed) => ExitCode::from(1),
        Err(error) => {
            ui::report(&error);
            ExitCode::from(match error.kind() {
                ErrorKind::Refused => 1,
                ErrorKind::Store => 3,
                _ => 2,
            })
        }
    }
}

fn run(cli: Cli, context: &Context) -> Result<Exit> {
    if let Some(dir) = &cli.dir {
        std::env::set_current_dir(dir)
            .map_err(|error| Error::file(dir, error).with_hint("give -C a folder that exists"))?;
    }
    cli.command.run(context)
}

fn start_tracing() {
    let level = std::env::var("DOCKET_LOG")
        .ok()
        .filter(|level| !level.is_empty());
    if let Some(level) = level.and_then(|level| level.parse::<LevelFilter>().ok()) {
        tracing_subscriber::fmt()
            .with_max_level(level)
            .with_writer(std::io::stderr)
            .with_target(false)
            .init();
    }
}
