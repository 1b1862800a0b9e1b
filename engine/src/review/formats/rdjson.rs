//! Reviewdog's diagnostic format: one object (rdjson), or a diagnostic on each line (rdjsonl).

use serde::Deserialize;

use super::json::{self, Number, Results, Text, nullable};
use super::{ToolRun, filled, place, reported, runs_by_tool, severity};

#[derive(Default, Deserialize)]
#[serde(default)]
struct File<'a> {
    /// Protobuf's JSON leaves out an empty list.
    #[serde(borrow, deserialize_with = "nullable")]
    diagnostics: Results<'a>,
    source: Option<Source>,
    severity: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Diagnostic {
    message: Text,
    #[serde(deserialize_with = "nullable")]
    location: Location,
    severity: Text,
    source: Option<Source>,
    code: Option<Code>,
    #[serde(alias = "originalOutput")]
    original_output: Text,
}

#[derive(Deserialize)]
struct Source {
    name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Code {
    value: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Location {
    path: Option<String>,
    #[serde(deserialize_with = "nullable")]
    range: Range,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Range {
    #[serde(deserialize_with = "nullable")]
    start: Position,
    #[serde(deserialize_with = "nullable")]
    end: Position,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Position {
    line: Number,
}

pub fn read(text: &str) -> Result<Vec<ToolRun>, String> {
    runs(json::parse(text)?, text)
}

pub fn read_lines(text: &str) -> Result<Vec<ToolRun>, String> {
    let file = File {
        diagnostics: Results::in_sequence(text)?,
        ..File::default()
    };
    runs(file, text)
}

fn runs(file: File, text: &str) -> Result<Vec<ToolRun>, String> {
    let name = |source: Option<Source>| filled(source?.name);
    // The file's own source comes first, since it is all that a clean run will name.
    let tool = name(file.source);
    let mut results = Vec::new();
    for diagnostic in file.diagnostics.parsed::<Diagnostic>(text) {
        let it = diagnostic?;
        let Location { path, range } = it.location;
        let level = level(&it.severity).or(level(&file.severity));
        let result = reported(
            place(path, range.start.line, range.end.line),
            level.and_then(severity::of_level),
            it.code.and_then(|code| code.value.0),
            filled(it.message.0).or(it.original_output.0),
        );
        results.push((name(it.source).filter(|_| tool.is_none()), result));
    }
    let mut runs = runs_by_tool(results, true);
    if let [run] = runs.as_mut_slice() {
        run.tool = run.tool.take().or(tool);
    }
    Ok(runs)
}

/// Protobuf's JSON gives a value of an enum by its name or by its number.
fn level(severity: &Text) -> Option<&str> {
    match severity.as_str() {
        "" | "0" | "UNKNOWN_SEVERITY" => None,
        "1" => Some("ERROR"),
        "2" => Some("WARNING"),
        "3" => Some("INFO"),
        name => Some(name),
    }
}
