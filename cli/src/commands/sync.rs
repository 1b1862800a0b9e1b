use std::time::Duration;

use docket_engine::{ChainProblem, Push, Result, SyncOptions};

use crate::context::{Context, Exit};
use crate::render::count;
use crate::say;
use crate::ui::{Text, bad};

/// Share the log through a git remote or a PostgreSQL hub
///
/// Fetches and checks the other clones' chains, signs this clone's if user.signingKey is an SSH
/// key, and pushes them. Exits 1 if a chain there was altered, forked or rolled back.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket sync
  docket sync upstream --no-push
  docket sync --pack=30
  docket sync 'postgres://docket@db.example.com/reviews?sslmode=verify-full'")]
pub struct Args {
    /// A git remote or URL, or a postgres:// URL [default: docket.remote, or else origin]
    #[arg(value_name = "REMOTE|URL")]
    remote: Option<String>,

    /// Only fetch
    #[arg(long)]
    no_push: bool,

    /// Push other clones' chains too, to restore a remote or to fill a new one
    #[arg(long, conflicts_with = "no_push")]
    all: bool,

    /// Put a git remote's chains under one ref, if they have had no event for DAYS days [default:
    /// 1]. Older releases can then no longer fetch them, and say so
    #[arg(long, value_name = "DAYS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "1", conflicts_with = "no_push")]
    pack: Option<u32>,
}

/// A remote that loses its packed chains has thousands of troubles, all alike.
const TROUBLES_SHOWN: usize = 20;

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut options = SyncOptions::default();
    options.remote = args.remote;
    options.push = match (args.no_push, args.all) {
        (true, _) => Push::Nothing,
        (_, true) => Push::All,
        _ => Push::Own,
    };
    options.pack = args
        .pack
        .map(|days| Duration::from_secs(u64::from(days) * 86_400));
    let synced = context.open()?.sync(&options)?;
    context.result(&synced, |text| {
        let signed = if synced.signed > 0 { "signed and " } else { "" };
        let (fetched, pushed) = (count(synced.fetched, "event"), synced.pushed);
        text.say(format!(
            "Fetched {fetched} from {}; {signed}pushed {pushed}.",
            synced.remote
        ));
        if args.pack.is_some() {
            text.say(format!("Packed {}.", count(synced.packed as u64, "chain")));
        }
        troubles(text, "refused", &synced.refused);
        troubles(text, "rolled back", &synced.rolled_back);
    });
    Ok(Exit::done_if(synced.ok))
}

pub fn troubles(text: &mut Text, label: &str, troubles: &[ChainProblem]) {
    for trouble in troubles.iter().take(TROUBLES_SHOWN) {
        say!(
            text,
            bad(label),
            format!(
                ": the remote's chain {} - {}",
                trouble.origin, trouble.detail
            )
        );
        text.block("    ", &trouble.resolve);
    }
    if let more @ 1.. = troubles.len().saturating_sub(TROUBLES_SHOWN) {
        say!(
            text,
            bad(label),
            format!(": {more} more, which --json lists")
        );
    }
}
