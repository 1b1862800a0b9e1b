//! Reads other tools' reports, which are recognised by their content. `docs/reports.md` has the rules.
//!
//! No reader may turn a fault into a clean result. So a broken file is an error, a result that lacks
//! a part is kept with the rest, and a run is complete only if nothing in the file says otherwise.

mod coderabbit;
mod codex;
pub mod comment;
mod github;
mod gitlab;
mod json;
pub mod paths;
mod rdjson;
mod recognise;
mod sarif;
mod severity;

use std::collections::BTreeMap;

use docket_events::{ReportFormat, Severity};

use super::reported::{Place, Reported};
use json::Number;

pub const MAX_REPORT_BYTES: usize = 256 << 20;
pub const MAX_RESULTS: usize = 200_000;

const BYTE_ORDER_MARK: char = '\u{feff}';
const FORMATS: &str = "Docket reads SARIF 2.1.0, reviewdog's rdjson and rdjsonl, GitLab Code \
    Quality, GitHub's review comments, Codex's review JSON and CodeRabbit's agent stream";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub format: ReportFormat,
    /// Never empty.
    pub runs: Vec<ToolRun>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolRun {
    /// The tool's name, or the GitHub account, if the file gives one.
    pub tool: Option<String>,
    /// Tells apart runs of one tool that look at different things.
    pub category: Option<String>,
    /// The run succeeded and ended, so what it does not report is absent.
    pub is_complete: bool,
    /// Their paths are as the file gives them, and they have no question.
    pub results: Vec<Reported>,
    /// Suppressed or undecided: no finding, and no proof of a fix either.
    pub suppressed: Vec<Reported>,
    /// A review's own overall explanation, or why the run is not complete.
    pub summary: Option<String>,
}

/// Reads `text` if it is in one of the formats. An error names the format and what is wrong.
///
/// `commit` is the full id of the commit that the report is recorded on. GitHub's comments have
/// lines for two commits, and it chooses between them.
pub fn read(text: &str, commit: Option<&str>) -> Option<Result<Report, String>> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    let recognise::Found { format, json } = recognise::report(text)?;
    let with = |name: &str, reader: &dyn Fn(&str) -> Result<Vec<ToolRun>, String>| {
        let runs = match text.len() {
            ..=MAX_REPORT_BYTES => json.clone().and_then(|json| reader(&json)),
            _ => Err(too_large()),
        };
        runs.map(|runs| Report { format, runs })
            .map_err(|cause| format!("cannot read this as {name}: {cause}"))
    };
    Some(match format {
        ReportFormat::Sarif => with("SARIF", &sarif::read),
        ReportFormat::Rdjson => with("reviewdog's rdjson", &rdjson::read),
        ReportFormat::Rdjsonl => with("reviewdog's rdjsonl", &rdjson::read_lines),
        ReportFormat::Gitlab => with("GitLab Code Quality", &gitlab::read),
        ReportFormat::Codex => with("Codex's review JSON", &codex::read),
        ReportFormat::Coderabbit => with("CodeRabbit's agent stream", &coderabbit::read),
        ReportFormat::Github => with("GitHub's review comments", &|it| github::read(it, commit)),
        _ => return None,
    })
}

/// Reads what the user says is a check. That makes an empty list a report too.
pub fn read_check(text: &str, commit: Option<&str>) -> Result<Report, String> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    if let Some(report) = read(text, commit) {
        return report;
    }
    let signs = text.chars().filter(|c| !c.is_whitespace());
    let (format, runs) = match signs.take(5).collect::<String>().as_str() {
        "" => return Err(format!("the report is empty. {FORMATS}")),
        "[]" => (ReportFormat::Gitlab, gitlab::read(text)?),
        // One empty page from `gh api --paginate --slurp`.
        "[[]]" => (ReportFormat::Github, github::read(text, commit)?),
        _ => return Err(format!("this is not a report in a known format. {FORMATS}")),
    };
    Ok(Report { format, runs })
}

fn too_large() -> String {
    format!(
        "it is larger than the limit of {} MiB",
        MAX_REPORT_BYTES >> 20
    )
}

fn too_many() -> String {
    format!("it has more than the limit of {MAX_RESULTS} results")
}

fn saying(fault: &str, said: Option<String>) -> String {
    said.map_or(fault.to_owned(), |said| format!("{fault}: {said}"))
}

/// The text without the space round it, unless nothing is left.
fn filled(text: Option<impl AsRef<str>>) -> Option<String> {
    Some(text?.as_ref().trim().to_owned()).filter(|text| !text.is_empty())
}

fn place(path: Option<String>, first: Number, last: Number) -> Option<Place> {
    let line = first.line();
    Some(Place {
        path: path.filter(|path| !path.is_empty())?,
        line,
        end_line: last
            .line()
            .filter(|last| line.is_some_and(|line| line <= *last)),
    })
}

fn reported(
    place: Option<Place>,
    severity: Option<Severity>,
    rule: Option<String>,
    text: Option<String>,
) -> Reported {
    let rule = filled(rule);
    let text = filled(text).or_else(|| rule.clone());
    Reported {
        question: None,
        place,
        severity,
        rule,
        text: text.unwrap_or_else(|| "(no message)".to_owned()),
    }
}

/// One run for each tool that has a result, or one nameless run if none has.
fn runs_by_tool(results: Vec<(Option<String>, Reported)>, is_complete: bool) -> Vec<ToolRun> {
    let mut by_tool = BTreeMap::<_, Vec<_>>::new();
    if results.is_empty() {
        by_tool.insert(None, Vec::new());
    }
    for (tool, result) in results {
        by_tool.entry(tool).or_default().push(result);
    }
    let run = |(tool, results)| ToolRun {
        tool,
        is_complete,
        results,
        ..ToolRun::default()
    };
    by_tool.into_iter().map(run).collect()
}

#[cfg(test)]
mod tests;
