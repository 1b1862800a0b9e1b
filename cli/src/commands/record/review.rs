use std::path::Path;

use docket_engine::internal::MAX_REPORT_BYTES;
use docket_engine::{Error, ExternalReview, Result};
use docket_events::{Outcome, Purpose};

use crate::args::{MessageArgs, parse_time, read_input};
use crate::context::{Context, Exit};
use crate::render::review::recorded;

/// Record a review of a commit or of the staged change, made by anyone
///
/// It may be text, JSON answers, or the output of Codex or CodeRabbit. It counts in statistics and
/// coverage, and never satisfies the gate. A linter's report is recorded as `record check` does it.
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

    /// Who made it. A tool's own report may go without
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,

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
    let mut review = ExternalReview::of_staged(args.reviewer.as_deref().unwrap_or_default(), "");
    review.revision = revision;
    review.reference = args.reference;
    review.at = args.at.as_deref().map(parse_time).transpose()?;
    (review.message, review.is_amend) = (args.message.read()?, args.message.amend);
    let read = || read_input(Path::new(file), MAX_REPORT_BYTES);
    for review in context.open()?.record_review_or_checks(&review, read)? {
        if (review.purpose, review.outcome) == (Purpose::External, Some(Outcome::Unreviewed)) {
            let cause = match review.record.concluded.iter().any(|it| it.format.is_some()) {
                true => "the review did not run to its end",
                false => "the text has neither an answer nor a verdict",
            };
            context
                .progress
                .warn(&format!("{cause}, so it is recorded as unreviewed"));
        }
        context.result(&review, |text| recorded(text, &review));
    }
    Ok(Exit::Done)
}
