use std::path::PathBuf;

use docket_engine::internal::{
    self, PLAN_BYTES_MAX, Requester, ReviewRequest, Selection, review_landed, review_plan,
};
use docket_engine::{Docket, Result, Review, StagedReview};
use docket_events::Outcome;
use serde_json::json;

use crate::args::{Jobs, MessageArgs, read_input};
use crate::context::{Context, Exit};
use crate::render::{self, count, short_commit};
use crate::say;
use crate::ui::{Row, Text};

/// Review commits that have landed, the next one ahead of time, or a plan
///
/// Commits that already have a review which counts are passed over, so a stopped run resumes where
/// it was. Exits 1 if there is something to read.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket review main..topic
  docket review --all
  docket review --plan PLAN.md
  docket review --staged -m 'Retry uploads that time out'")]
pub struct Args {
    /// A commit, or a range such as main..topic [default: HEAD]
    #[arg(value_name = "REV|RANGE", conflicts_with = "staged")]
    revisions: Vec<String>,

    /// Review all that this branch lacks of the commit's history, as its policy demands
    #[arg(long, value_name = "BRANCH", conflicts_with_all = ["staged", "plan"])]
    into: Option<String>,

    /// Review the commit's whole history too
    #[arg(long, conflicts_with = "staged")]
    all: bool,

    /// Review even the commits that have a completed review
    #[arg(long, conflicts_with = "staged")]
    again: bool,

    /// Use this reviewer, and count only its reviews as completed
    #[arg(long)]
    reviewer: Option<String>,

    /// Review the staged change, as the first attempt to commit it
    #[arg(long)]
    staged: bool,

    /// Review a plan. Unless it is clean, this exits 1 the first time and 0 for the same plan
    #[arg(long, value_name = "FILE", conflicts_with_all = ["staged", "revisions", "all", "again"])]
    plan: Option<PathBuf>,

    #[command(flatten)]
    parallel: Jobs,

    #[command(flatten)]
    message: MessageArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    if let Some(file) = &args.plan {
        let requester = Requester {
            reviewer: args.reviewer.as_deref(),
            agent_run: std::env::var("DOCKET_AGENT_RUN").ok(),
            ..Requester::default()
        };
        let plan = review_plan(&docket, &read_input(file, PLAN_BYTES_MAX)?, &requester)?;
        context.result(&plan.review, |text| {
            render::agent::plan(text, &plan.review);
            if plan.is_paused {
                text.say(render::agent::PLAN_PAUSED);
            }
        });
        Ok(Exit::done_if(!plan.is_paused))
    } else if args.staged {
        staged(args, &docket, context)
    } else {
        landed(&args, &docket, context)
    }
}

fn staged(args: Args, docket: &Docket, context: &Context) -> Result<Exit> {
    let mut request = StagedReview::new(args.message.read()?.unwrap_or_default());
    (request.is_amend, request.reviewer) = (args.message.amend, args.reviewer);
    request.jobs = args.parallel.jobs;
    let Some(review) = docket.review_staged(&request)? else {
        let nothing = json!({ "outcome": null, "reviews": [] });
        return Ok(context.result(&nothing, |text| text.say(render::review::PLAIN_MERGE)));
    };
    let precedents = docket.read(|snapshot| internal::precedents(snapshot, &review))?;
    context.result(&review, |text| {
        render::review::just_made(text, &review);
        render::recall::of_review(text, &review, &precedents);
    });
    Ok(Exit::done_if(review.outcome == Some(Outcome::Clean)))
}

fn landed(args: &Args, docket: &Docket, context: &Context) -> Result<Exit> {
    let repo = docket.repo()?;
    let mut revisions = if args.revisions.is_empty() {
        vec!["HEAD".to_owned()]
    } else {
        args.revisions.clone()
    };
    if let Some(into) = &args.into {
        revisions.push(format!("^{}", repo.branch_tip(into)?));
    }
    let commits = if args.all {
        repo.range(&revisions)?
    } else {
        repo.commits(&revisions)?
    };
    let selection = match args.again {
        true => Selection::All,
        false => Selection::Unreviewed,
    };
    let report = |review: &Review| {
        if !context.json {
            context.out.text(&Text::of(|text| in_brief(text, review)));
            context.out.flush();
        }
    };
    let (reviewer, into) = (args.reviewer.as_deref(), args.into.as_deref());
    let is_deferred = internal::When::of(repo.config()?)? == internal::When::Push;
    let _lock = is_deferred
        .then(|| internal::background::take_over(docket, &commits))
        .transpose()?;
    let done = review_landed(
        docket,
        &commits,
        ReviewRequest {
            reviewer,
            selection,
            into,
            jobs: args.parallel.jobs,
        },
        report,
    )?;
    context.result(&done, |text| {
        let flagged = done
            .reviews
            .iter()
            .filter(|review| review.outcome == Some(Outcome::Flagged))
            .count();
        text.say(format!(
            "Reviewed {}, {flagged} flagged; {} needed no review.",
            count(done.reviews.len(), "commit"),
            done.skipped
        ));
        if !done.open_findings.is_empty() {
            text.say("Still open from earlier reviews:");
            done.open_findings
                .iter()
                .for_each(|finding| finding.write(text));
        }
        if flagged > 0 || !done.open_findings.is_empty() {
            text.say(
                "Answer each finding with: docket respond FINDING accepted -m REASON (or `disputed`)",
            );
        }
    });
    Ok(Exit::done_if(!done.has_something_to_read()))
}

/// One line for a clean review, and else its story.
pub fn in_brief(text: &mut Text, review: &Review) {
    if review.outcome != Some(Outcome::Clean) {
        return render::review::just_made(text, review);
    }
    let commit = short_commit(review.commit.as_deref().unwrap_or_default());
    say!(
        text,
        commit,
        "  ",
        render::outcome(review.outcome),
        "  ",
        &review.subject
    );
}
