//! Codex's review JSON: findings with priorities, and a verdict on the whole patch.

use serde::Deserialize;

use super::json::{self, Number, Results, Text, nullable};
use super::{Reported, ToolRun, filled, place, reported, saying, severity};

#[derive(Deserialize)]
struct Review<'a> {
    #[serde(borrow)]
    findings: Results<'a>,
    #[serde(default)]
    overall_correctness: Text,
    #[serde(default)]
    overall_explanation: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Finding {
    title: Text,
    body: Text,
    priority: Text,
    #[serde(deserialize_with = "nullable")]
    code_location: Location,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Location {
    absolute_file_path: Option<String>,
    /// In the schemas that people give to `codex exec`.
    #[serde(alias = "relative_file_path")]
    file_path: Option<String>,
    #[serde(deserialize_with = "nullable")]
    line_range: Lines,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lines {
    start: Number,
    end: Number,
}

pub fn read(text: &str) -> Result<Vec<ToolRun>, String> {
    let review: Review = json::parse(text)?;
    let findings = review.findings.parsed(text).map(|it| it.map(finding));
    let mut results = findings.collect::<Result<Vec<_>, _>>()?;
    let mut summary = filled(review.overall_explanation.0);
    let verdict = review.overall_correctness.as_str().to_lowercase();
    let verdict = verdict.trim().trim_end_matches('.');
    let is_complete = match verdict.trim_start_matches("patch is ") {
        "correct" => true,
        "incorrect" if results.is_empty() => {
            let text = summary.as_deref().unwrap_or("The patch is incorrect");
            results.push(reported(None, None, None, Some(text.to_owned())));
            true
        }
        "incorrect" => true,
        // Codex leaves it empty when it could not read the model's answer.
        _ => {
            let cause = "the review does not say whether the patch is correct";
            summary = Some(saying(cause, summary));
            false
        }
    };
    Ok(vec![ToolRun {
        tool: Some("codex".to_owned()),
        is_complete,
        results,
        summary,
        ..ToolRun::default()
    }])
}

fn finding(it: Finding) -> Reported {
    let title = it.title.as_str().trim();
    let (tagged, title) = match severity::split_priority(title) {
        Some((severity, rest)) => (Some(severity), rest),
        None => (None, title),
    };
    let priority = it.priority.as_str();
    let priority = severity::of_rank(&format!("P{priority}")).or(severity::of_rank(priority));
    let at = it.code_location;
    let path = at.absolute_file_path.or(at.file_path);
    let place = place(path, at.line_range.start, at.line_range.end);
    let text = format!("{title}\n\n{}", it.body.as_str().trim());
    reported(place, priority.or(tagged), None, Some(text))
}
