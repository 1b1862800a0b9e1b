//! A pull request's review comments, as GitHub's REST API lists them.

use std::collections::HashSet;

use serde::Deserialize;

use super::json::{self, Number, Results, Text, nullable};
use super::{ToolRun, comment, filled, place, reported, runs_by_tool};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Comment {
    id: Text,
    in_reply_to_id: Text,
    /// Null once the account is deleted.
    #[serde(deserialize_with = "nullable")]
    user: User,
    body: Text,
    path: Option<String>,
    subject_type: Text,
    side: Text,
    start_side: Text,
    start_line: Number,
    line: Number,
    original_commit_id: Option<String>,
    original_start_line: Number,
    original_line: Number,
    diff_hunk: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    login: Text,
    r#type: Text,
}

pub fn read(text: &str, commit: Option<&str>) -> Result<Vec<ToolRun>, String> {
    // `gh api --paginate` prints one list after another, and `--slurp` puts a list round them.
    let comments = flattened(flattened(Results::in_sequence(text)?)?)?;
    let (mut results, mut seen) = (Vec::new(), HashSet::new());
    for comment in comments.parsed::<Comment>(text) {
        let it = comment?;
        if it.body.0.is_none() && it.path.is_none() {
            return Err("it holds something that is no comment, such as a failed page".to_owned());
        }
        // A comment is on two pages if the list grew while it was fetched.
        let is_repeat = it.id.0.clone().is_some_and(|id| !seen.insert(id));
        if is_repeat || it.in_reply_to_id.0.is_some() {
            continue;
        }
        let is_bot = it.user.r#type.as_str() == "Bot" || it.user.login.as_str().ends_with("[bot]");
        let (severity, text) = comment::read(it.body.as_str(), is_bot);
        let (first, last) = lines(&it, commit);
        let result = reported(place(it.path, first, last), severity, None, Some(text));
        results.push((filled(it.user.login.0), result));
    }
    Ok(runs_by_tool(results, false))
}

/// The same values, with each list replaced by its items.
fn flattened(values: Results) -> Result<Results, String> {
    let mut flat = Results::default();
    for value in values.0 {
        let items = match value.get() {
            list if list.starts_with('[') => json::parse::<Results>(list)?.0,
            _ => vec![value],
        };
        items.into_iter().try_for_each(|item| flat.push(item))?;
    }
    Ok(flat)
}

fn lines(it: &Comment, commit: Option<&str>) -> (Number, Number) {
    let none = Number(None);
    // The left side of a diff counts the lines of the version before the change.
    if it.subject_type.as_str() == "file" || it.side.as_str() == "LEFT" {
        return (none, none);
    }
    let is_original = commit.is_some() && commit == it.original_commit_id.as_deref();
    let (start, line) = match (it.line.line(), it.original_line.line()) {
        (None, None) => (none, Number(last_line(it.diff_hunk.as_str()))),
        (None, Some(_)) => (it.original_start_line, it.original_line),
        (Some(_), Some(_)) if is_original => (it.original_start_line, it.original_line),
        (Some(_), _) => (it.start_line, it.line),
    };
    match start.line() {
        Some(_) if start.line() <= line.line() && it.start_side.as_str() != "LEFT" => (start, line),
        _ => (line, none),
    }
}

/// The list of one review's comments gives no lines, but each hunk ends on the line in question.
fn last_line(hunk: &str) -> Option<f64> {
    let (header, lines) = hunk.split_once('\n')?;
    let start = header.split_once(" +")?.1.split([',', ' ']).next()?;
    let lines = lines.lines().filter(|line| !line.starts_with('\\'));
    lines
        .clone()
        .next_back()
        .filter(|line| !line.starts_with('-'))?;
    let kept = lines.filter(|line| !line.starts_with('-')).count();
    Some(Number::in_text(start).0? + kept as f64 - 1.0)
}
