//! GitLab's Code Quality report: a list of issues in a subset of Code Climate's format.

use serde::Deserialize;

use super::json::{self, Number, Results, Text, nullable};
use super::{ToolRun, place, reported, runs_by_tool, severity};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Issue {
    description: Text,
    check_name: Text,
    severity: Text,
    #[serde(deserialize_with = "nullable")]
    location: Location,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Location {
    path: Option<String>,
    #[serde(deserialize_with = "nullable")]
    lines: Lines,
    #[serde(deserialize_with = "nullable")]
    positions: Positions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lines {
    begin: Number,
    end: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Positions {
    #[serde(deserialize_with = "nullable")]
    begin: Position,
    #[serde(deserialize_with = "nullable")]
    end: Position,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Position {
    line: Number,
}

pub fn read(text: &str) -> Result<Vec<ToolRun>, String> {
    let mut results = Vec::new();
    for issue in json::parse::<Results>(text)?.parsed::<Issue>(text) {
        let issue = issue?;
        let at = issue.location;
        let first = at.lines.begin.or(at.positions.begin.line);
        let place = place(at.path, first, at.lines.end.or(at.positions.end.line));
        let severity = severity::of_rank(issue.severity.as_str());
        results.push((
            None,
            reported(place, severity, issue.check_name.0, issue.description.0),
        ));
    }
    Ok(runs_by_tool(results, true))
}
