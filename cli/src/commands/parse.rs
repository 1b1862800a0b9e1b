use std::path::PathBuf;

use docket_engine::internal::{MAX_REPORT_BYTES, Raised, parse, questions_of};
use docket_engine::{Error, Result};
use docket_events::ReportFormat;
use serde_json::{Value, json};

use crate::args::read_input;
use crate::context::{Context, Exit};
use crate::render::{listed, outcome};
use crate::say;
use crate::ui::{bold, dim, plain};

/// Read one review or report as Docket would, and record nothing
///
/// A text is taken as an answer to J1 to J7. Paths are shown as the file gives them.
#[derive(clap::Args)]
pub struct Args {
    /// The review's text or a tool's report, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let review = parse(read_input(&args.file, MAX_REPORT_BYTES)?).map_err(Error::input)?;
    let (read, flagged) = (&review.concluded, questions_of(&review.findings));
    let mut result = json!({
        "format": read.format.unwrap_or(ReportFormat::Text),
        "outcome": read.outcome,
        "flagged": flagged,
        "unsettled": read.unsettled,
        "declared": read.declared,
        "answers": read.answers,
    });
    result["findings"] = review.findings.iter().map(fields).collect();
    Ok(context.result(&result, |text| {
        say!(text, outcome(Some(read.outcome)));
        let facts = [
            ("format", listed(read.format)),
            ("flagged", listed(&flagged)),
            ("unsettled", listed(&read.unsettled)),
            ("declared", listed(read.declared)),
        ];
        let facts = facts.into_iter().filter(|(_, value)| !value.is_empty());
        text.facts("  ", facts);
        let row = |Raised {
                       label, reported, ..
                   }: &Raised| {
            let place = reported.place.as_ref().map(|place| match place.line {
                Some(line) => format!("{}:{line}", place.path),
                None => place.path.clone(),
            });
            let about = reported
                .severity
                .map(|it| it.to_string())
                .into_iter()
                .chain(reported.rule.clone());
            let words = plain(reported.text.lines().next().unwrap_or_default()).clipped(80);
            vec![
                bold(listed(label)),
                plain(listed(place)),
                dim(listed(about)),
                words,
            ]
        };
        text.table("  ", review.findings.iter().map(row).collect());
    }))
}

fn fields(finding: &Raised) -> Value {
    let (reported, place) = (&finding.reported, finding.reported.place.as_ref());
    json!({
        "label": finding.label,
        "question": reported.question,
        "path": place.map(|place| &place.path),
        "line": place.and_then(|place| place.line),
        "end_line": place.and_then(|place| place.end_line),
        "severity": reported.severity,
        "rule": reported.rule,
        "status": finding.status,
        "text": reported.text,
    })
}
