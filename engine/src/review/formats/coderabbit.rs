//! The events that `coderabbit review --agent` prints, one on each line.

use docket_events::Severity;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json::{self, Number, Text};
use super::{MAX_RESULTS, Reported, ToolRun, filled, place, reported, saying, severity, too_many};

const NO_END: &str = "the stream stops before the review ends";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    r#type: Option<String>,
    message: Text,
    // Of a finding.
    severity: Text,
    file_name: Option<String>,
    start_line: Number,
    end_line: Number,
    line: Number,
    title: Text,
    comment: Text,
    codegen_instructions: Text,
    // Of an error.
    error_type: Text,
    // Of the end.
    status: Text,
    outcome: Text,
    findings: Text,
    unreviewed_file_count: Number,
}

pub fn read(text: &str) -> Result<Vec<ToolRun>, String> {
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .peekable();
    let (mut results, mut error, mut fault) = (Vec::new(), None, Some(NO_END.to_owned()));
    let mut results_before = 0;
    while let Some(line) = lines.next() {
        let is_cut_off = || serde_json::from_str::<IgnoredAny>(line).is_err_and(|it| it.is_eof());
        if lines.peek().is_none() && is_cut_off() {
            fault = Some(NO_END.to_owned());
            break;
        }
        let event: Event = json::object(line, text)?;
        match event.r#type.as_deref() {
            None => return Err("one of its events has no `type`".to_owned()),
            Some("finding") if results.len() == MAX_RESULTS => return Err(too_many()),
            Some("finding") => {
                results.push(finding(event));
                fault = Some(NO_END.to_owned());
            }
            Some("review_context") => fault = Some(NO_END.to_owned()),
            Some("complete") => {
                fault = fault_at_end(&event, results.len() - results_before);
                results_before = results.len();
            }
            Some("error") => {
                let said = filled(event.message.0).or(event.error_type.0);
                error = Some(saying("the review failed", said));
            }
            Some(_) => {}
        }
    }
    let summary = error.or(fault);
    Ok(vec![ToolRun {
        tool: Some("coderabbit".to_owned()),
        is_complete: summary.is_none(),
        results,
        summary,
        ..ToolRun::default()
    }])
}

/// The client ends its stream in the same way when it reviewed nothing, or only a part.
fn fault_at_end(end: &Event, findings: usize) -> Option<String> {
    let is_success = |word: &str| {
        let word = word.trim_start_matches("review_");
        [
            "",
            "complete",
            "completed",
            "completed_with_warnings",
            "reviewed",
            "success",
        ]
        .contains(&word)
    };
    let fault = if let Some(word) = [end.status.as_str(), end.outcome.as_str()]
        .into_iter()
        .find(|it| !is_success(it))
    {
        format!("the review ended as `{word}`")
    } else if let Some(files @ 1..) = end.unreviewed_file_count.index() {
        format!("the review left out {files} of the files")
    } else {
        let counted = Number::in_text(end.findings.as_str())
            .index()
            .filter(|counted| *counted > findings)?;
        format!("the stream holds only {findings} of the review's {counted} findings")
    };
    Some(saying(&fault, filled(end.message.0.as_ref())))
}

fn finding(event: Event) -> Reported {
    let path = event.file_name.as_deref().unwrap_or_default();
    let instructions = event.codegen_instructions.as_str();
    let (first, last, instructions) =
        split_lines(instructions, path).unwrap_or((Number(None), Number(None), instructions));
    let (first, last) = match event.start_line.or(event.line) {
        given if given.line().is_some() => (given, event.end_line),
        _ => (first, last),
    };
    let body = filled(event.comment.0)
        .or(filled(Some(instructions)))
        .or(event.message.0);
    let text = format!("{}\n\n{}", event.title.as_str(), body.unwrap_or_default());
    let severity = match event.severity.as_str() {
        "none" => Some(Severity::Note),
        word => severity::of_rank(word),
    };
    reported(
        place(event.file_name, first, last),
        severity,
        None,
        Some(text),
    )
}

/// Splits `In @a.py around lines 3 - 5, Close it.` into its lines and what follows them.
/// What comes before is the same advice to an agent in every finding.
fn split_lines<'a>(instructions: &'a str, path: &str) -> Option<(Number, Number, &'a str)> {
    let number = |text: &'a str| {
        let rest = text
            .trim_start()
            .trim_start_matches(|c: char| c.is_ascii_digit());
        (Number::in_text(&text[..text.len() - rest.len()]), rest)
    };
    let after = |text: &'a str, words: &[&str]| {
        let text = text.trim_start_matches(['`', ',', ' ']);
        words.iter().find_map(|word| text.strip_prefix(word))
    };
    let after_path = instructions
        .match_indices(path)
        .map(|(at, _)| &instructions[at + path.len()..]);
    // Later lines in the text may be of other files, so only its opening is trusted without the path.
    after_path.chain([instructions]).find_map(|text| {
        let text = after(text, &["around", "Around", "at", "At", "on", "On"]).unwrap_or(text);
        let (first, rest) = number(after(text, &["lines", "Lines", "line", "Line"])?);
        first.0?;
        let range = after(rest, &["-", "–", "to"])
            .map(number)
            .filter(|(last, _)| last.0.is_some());
        let (last, rest) = range.unwrap_or((Number(None), rest));
        Some((
            first,
            last,
            rest.strip_prefix([',', ':']).unwrap_or(instructions),
        ))
    })
}
