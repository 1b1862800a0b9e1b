use std::path::Path;

use docket_engine::internal::STDOUT_BYTES_MAX;
use docket_engine::{Error, ExternalReview, Result};
use docket_events::Outcome;

use crate::args::{MessageArgs, parse_time, read_input};
use crate::context::{Context, Exit};
use crate::render::outcome;
use crate::render::review::label;
use crate::say;
use crate::ui::{bold, id};

/// Record a review of a commit or of the staged change, as text or as JSON answers
///
/// It is marked external: it counts in statistics and coverage, and never satisfies the gate.
#[derive(clap::Args)]
#[command(
    override_usage = "docket record review [OPTIONS] --reviewer <NAME> <REV|--staged> <FILE>",
    after_help = "Examples:
  docket record review HEAD review.txt --reviewer ci-model --ref build-812
  echo '{\"J1\":\"PASS\",\"J3\":\"FAIL - no test\"}' | docket record review --staged - --reviewer ci-model"
)]
pub struct Args {
    /// The commit, unless --staged is given; then the review's file, or - for standard input
    #[arg(value_name = "REV FILE", required = true)]
    operands: Vec<String>,

    /// The review is of the staged change
    #[arg(long)]
    staged: bool,

    /// Who made it
    #[arg(long, value_name = "NAME")]
    reviewer: String,

    /// Your own id for it. The same one is never stored twice
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,

    /// When it was made
    #[arg(long, value_name = "TIME")]
    at: Option<String>,

    #[command(flatten)]
    message: MessageArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (revision, file) = match (args.staged, &args.operands[..]) {
        (true, [file]) => (None, file),
        (false, [revision, file]) => (Some(revision.clone()), file),
        _ => {
            return Err(Error::input("give a commit or --staged, and one file")
                .with_hint("docket record review HEAD review.txt --reviewer NAME"));
        }
    };
    let mut review = ExternalReview::of_staged(
        &args.reviewer,
        &read_input(Path::new(file), STDOUT_BYTES_MAX)?,
    );
    review.revision = revision;
    review.reference = args.reference;
    review.at = args.at.as_deref().map(parse_time).transpose()?;
    (review.message, review.is_amend) = (args.message.read()?, args.message.amend);
    let review = context.open()?.record_review(&review)?;
    if review.outcome == Some(Outcome::Unreviewed) {
        context
            .progress
            .warn("the text has neither an answer nor a verdict, so it is recorded as unreviewed");
    }
    Ok(context.result(&review, |text| {
        say!(
            text,
            "review   ",
            id(review.id),
            "  ",
            outcome(review.outcome)
        );
        for finding in &review.findings {
            say!(
                text,
                "finding  ",
                id(finding.id),
                "  ",
                bold(label(finding))
            );
        }
    }))
}
