use std::path::PathBuf;

use docket_engine::Result;
use docket_engine::internal::{STDOUT_BYTES_MAX, classify, questions, reading};
use serde_json::json;

use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render::{listed, outcome};
use crate::say;

/// Read one review text as the gate would, and record nothing
///
/// The text is taken as an answer to J1 to J7.
#[derive(clap::Args)]
pub struct Args {
    /// The review's text, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let asked = questions::ids(&questions::defaults());
    let reading = reading::read(&read_input(&args.file, STDOUT_BYTES_MAX)?, &asked);
    let read = classify(&asked, &[reading], &[]);
    let (flagged, unsettled) = (read.flagged(), &read.unsettled);
    let result = json!({
        "outcome": read.outcome,
        "flagged": flagged,
        "unsettled": unsettled,
        "declared": read.declared,
        "answers": read.answers,
    });
    Ok(context.result(&result, |text| {
        say!(text, outcome(Some(read.outcome)));
        let declared = read
            .declared
            .map(|number| number.to_string())
            .unwrap_or_default();
        let facts = [
            ("flagged", listed(&flagged)),
            ("unsettled", listed(unsettled)),
            ("declared", declared),
        ];
        let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
        text.facts("  ", facts);
    }))
}
