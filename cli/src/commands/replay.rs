use std::cell::Cell;

use docket_engine::internal::escape_trial;
use docket_engine::internal::replay::{Checked, check, replay};
use docket_engine::internal::trial::trial;
use docket_engine::{Docket, Result};
use serde::Serialize;

use crate::args::{Format, Jobs, Listing};
use crate::context::{Context, Exit};
use crate::render::{self, count};
use crate::ui::{self, Text};

/// Step through a history, with the state before and after each event
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("tried").args(["targets", "escapes"]).multiple(true)),
    after_help = "Examples:
  docket replay HEAD
  docket replay --check
  docket replay v1.4..v1.5 --reviewer codex
  docket replay --escapes --reviewer codex"
)]
pub struct Args {
    /// A commit, a range, or the id of a record or a belief; the whole log if there is none
    #[arg(value_name = "REV|RANGE|ID")]
    targets: Vec<String>,

    /// Run today's rules on the recorded inputs, and exit 1 where they would decide differently
    #[arg(long)]
    check: bool,

    /// Put the commits to this reviewer, and compare. The trial changes no coverage or statistic
    #[arg(long, requires = "tried", conflicts_with = "check")]
    reviewer: Option<String>,

    /// Put the commits that let defects through to the reviewer, and count the defects that it finds
    #[arg(long, requires = "reviewer", conflicts_with = "check")]
    escapes: bool,

    #[command(flatten)]
    parallel: Jobs,

    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (docket, format) = (context.open()?, args.listing.format(context));
    if args.reviewer.is_some() && format == Format::Csv {
        ui::hint("a trial has no CSV form; use --json");
    }
    if let Some(reviewer) = args.reviewer.as_ref().filter(|_| args.escapes) {
        let trial = escape_trial::trial(&docket, &args.targets, reviewer, args.parallel.jobs)?;
        print(context, format, &trial, render::escape::trial);
        return Ok(Exit::done_if(trial.failed == 0));
    }
    if let Some(reviewer) = &args.reviewer {
        let trial = trial(
            &docket,
            &docket.repo()?.commits(&args.targets)?,
            reviewer,
            args.parallel.jobs,
        )?;
        print(context, format, &trial, render::trial::trial);
        return Ok(Exit::done_if(trial.failed == 0));
    }
    if args.check {
        return recheck(&args, &docket, context);
    }
    args.listing
        .print(context, &docket, "steps on record", |snapshot, each| {
            replay(&docket, snapshot, &args.targets, each)
        })
}

fn print<T: Serialize>(context: &Context, format: Format, trial: &T, write: fn(&mut Text, &T)) {
    match format {
        Format::Json => context.out.json(trial),
        _ => context.out.text(&Text::of(|text| write(text, trial))),
    }
}

fn recheck(args: &Args, docket: &Docket, context: &Context) -> Result<Exit> {
    let checked = Cell::new(Checked::default());
    args.listing
        .print(context, docket, "differences", |snapshot, each| {
            check(docket, snapshot, &args.targets, each).map(|done| checked.set(done))
        })?;
    let Checked {
        decisions,
        differing,
    } = checked.get();
    context.out.flush();
    ui::tell(&Text::of(|text| {
        text.say(format!(
            "Made {} again; {differing} would now differ.",
            count(decisions, "decision")
        ))
    }));
    Ok(Exit::done_if(differing == 0))
}
