use docket_engine::Result;
use docket_engine::internal::{PullChecked, PullSynced, check_pull, sync_pull};

use super::audit;
use crate::context::{Context, Exit};
use crate::render::{count, listed, short_commit};
use crate::say;
use crate::ui::Text;

/// Record and check a pull request on GitHub, Gitea or Forgejo
///
/// The forge is the remote's. Where its host does not show its kind, set docket.forge to github or
/// gitea. The token is DOCKET_FORGE_TOKEN, or else GITHUB_TOKEN, GH_TOKEN, GITEA_TOKEN or
/// FORGEJO_TOKEN.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// Record a pull request's threads, answers and approvals, and its merge
    ///
    /// Running it again adds only what is new. It changes nothing on the forge.
    #[command(after_help = "Examples:
  docket pr sync 214
  docket pr sync 214 --remote upstream")]
    Sync(Which),

    /// Do all that CI needs for a pull request, and post the result there
    ///
    /// Fetches the log, records the pull request, reviews the commits that lack a review which
    /// counts, shares the log if it may, and audits into the base branch. Keeps one comment up to
    /// date, and sets the commit status `docket`. Exits 1 unless every commit passes.
    #[command(after_help = "Examples:
  docket pr check 214
  docket pr check 214 --json")]
    Check(Which),
}

#[derive(clap::Args)]
struct Which {
    /// The pull request's number
    #[arg(value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    number: u32,

    /// The git remote that has it [default: docket.remote if that names one, or else origin]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut docket = context.open()?;
    match args.what {
        What::Sync(which) => {
            let synced = sync_pull(&mut docket, which.remote.as_deref(), which.number.into())?;
            Ok(context.result(&synced, |text| write_synced(text, &synced)))
        }
        What::Check(which) => {
            let checked = check_pull(&mut docket, which.remote.as_deref(), which.number.into())?;
            context.result(&checked, |text| write_checked(text, &checked));
            Ok(Exit::done_if(checked.ok))
        }
    }
}

fn write_synced(text: &mut Text, synced: &PullSynced) {
    let counts = [
        (synced.findings, "finding"),
        (synced.answers, "answer"),
        (synced.fixes, "follow-up"),
        (synced.approvals, "commit approval"),
        (synced.withdrawals, "withdrawal"),
    ];
    let news = listed(
        counts
            .iter()
            .filter(|it| it.0 > 0)
            .map(|(number, what)| count(*number, what)),
    );
    let news = match synced.events {
        0 => "nothing new".to_owned(),
        _ if news.is_empty() => "recorded as it now stands".to_owned(),
        _ => format!("recorded {news}"),
    };
    let fork = if synced.from_fork {
        ", from a fork"
    } else {
        ""
    };
    let about = format!(
        "Pull request #{} ({}{fork}) at ",
        synced.number,
        synced.state.to_lowercase()
    );
    say!(text, about, short_commit(&synced.head), ": ", news, ".");
}

fn write_checked(text: &mut Text, checked: &PullChecked) {
    write_synced(text, &checked.pull_request);
    if checked.reviews > 0 {
        text.say(format!("Made {}.", count(checked.reviews, "review")));
    }
    audit::write(text, &checked.audit);
}
