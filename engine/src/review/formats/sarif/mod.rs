//! SARIF 2.1.0: which results are findings, where they are, and whether a run is complete.

mod rules;
mod schema;

use super::json::{self, Number};
use super::{
    MAX_REPORT_BYTES, MAX_RESULTS, Place, ToolRun, filled, paths, place, reported, saying,
    too_large, too_many,
};
use rules::Rules;
use schema::{ArtifactLocation, Entry, Log, Run, Suppression};

/// A chain of more bases than this is taken for a circle.
const MAX_BASES: usize = 32;

pub fn read(text: &str) -> Result<Vec<ToolRun>, String> {
    let log: Log = json::parse(text)?;
    match log.version.as_deref() {
        Some(version) if version.split('-').next() == Some("2.1.0") => {}
        Some(version) => return Err(format!("its version is {version}, and Docket reads 2.1.0")),
        None => return Err("it has no `version`".to_owned()),
    }
    let runs = log.runs.ok_or("it has no `runs`")?;
    let runs = runs.parsed(text).collect::<Result<Vec<Run>, _>>()?;
    let results = runs.iter().flat_map(|run| &run.results);
    if results.map(|it| it.0.len()).sum::<usize>() > MAX_RESULTS {
        return Err(too_many());
    }
    if runs.is_empty() {
        return Ok(vec![ToolRun {
            summary: Some("the file holds no run".to_owned()),
            ..ToolRun::default()
        }]);
    }
    let mut room = MAX_REPORT_BYTES;
    runs.iter()
        .map(|run| tool_run(run, text, &mut room))
        .collect()
}

/// `room` is the bytes left for findings, each of which may repeat a long message or base.
fn tool_run(run: &Run, file: &str, room: &mut usize) -> Result<ToolRun, String> {
    if !run.external_property_file_references.results.is_empty() {
        return Err("it keeps results in other files".to_owned());
    }
    let summary = fault(run);
    // What follows the last slash names this one run.
    let category = run.automation_details.id.as_str().rsplit_once('/');
    let mut read = ToolRun {
        tool: filled(run.tool.driver.name.0.as_ref()),
        category: filled(category.map(|(category, _)| category)),
        is_complete: summary.is_none(),
        summary,
        ..ToolRun::default()
    };
    let rules = Rules::of(run);
    for entry in run.results.iter().flat_map(|it| it.parsed::<Entry>(file)) {
        let mut entry = entry?;
        let is_no_problem = ["pass", "notApplicable", "informational"].contains(&&*entry.kind);
        if is_no_problem || entry.baseline_state == "absent" {
            continue;
        }
        entry.rule.id.0 = entry.rule_id.0.take().or(entry.rule.id.0);
        entry.rule.index = entry.rule.index.or(entry.rule_index);
        let found = rules.find(&entry.rule);
        let result = reported(
            first_place(&entry, run)?,
            rules.severity(&entry, found),
            filled(entry.rule.id.0.as_ref()).or_else(|| found?.1.id.0.clone()),
            rules.text(&entry.message, found),
        );
        let bytes = result.text.len()
            + result.rule.as_ref().map_or(0, String::len)
            + result.place.as_ref().map_or(0, |it| it.path.len());
        *room = room.checked_sub(bytes).ok_or_else(too_large)?;
        match is_set_aside(&entry) {
            true => read.suppressed.push(result),
            false => read.results.push(result),
        }
    }
    Ok(read)
}

/// The three signs that the specification gives of results that may be missing.
fn fault(run: &Run) -> Option<String> {
    let mut notifications = run.invocations.iter().flat_map(|it| {
        (it.tool_execution_notifications.iter()).chain(&it.tool_configuration_notifications)
    });
    let error = notifications.find(|it| it.level.as_str() == "error");
    let has_failed = run
        .invocations
        .iter()
        .any(|it| it.execution_successful == Some(false));
    let fault = match error {
        _ if has_failed => "the run failed",
        Some(_) => "the tool reported an error",
        None if run.results.is_none() => "the run has no list of results",
        None => return None,
    };
    Some(saying(
        fault,
        error.and_then(|it| filled(it.message.text.0.as_ref())),
    ))
}

/// Whether the result is suppressed, or the tool could not tell if it is a problem.
fn is_set_aside(entry: &Entry) -> bool {
    let holds = |it: &Suppression| {
        let status = it.status.as_ref().or(it.state.as_ref());
        status.is_none_or(|status| status == "accepted")
    };
    // Only a failure may have a level, so a tool that gives one means a failure.
    let has_level = entry.level.as_ref().is_some_and(|level| level != "none");
    entry.suppressions.iter().any(holds)
        || (["open", "review"].contains(&&*entry.kind) && !has_level)
}

fn first_place(entry: &Entry, run: &Run) -> Result<Option<Place>, String> {
    for at in entry.locations.iter().map(|it| &it.physical_location) {
        let uri = uri(&at.artifact_location, run)?;
        if let Some(place) = place(uri, at.region.start_line, at.region.end_line) {
            return Ok(Some(place));
        }
    }
    Ok(place(
        uri(&entry.analysis_target, run)?,
        Number(None),
        Number(None),
    ))
}

/// The file's URI, after as many of its bases as the run defines.
fn uri(given: &ArtifactLocation, run: &Run) -> Result<Option<String>, String> {
    let listed = given.index.index().map(|index| {
        let missing = || format!("a result is in artifact {index}, which the run does not list");
        run.artifacts.get(index).ok_or_else(missing)
    });
    let mut at = match listed {
        Some(listed) if given.uri.is_none() => &listed?.location,
        // The list may know a base that the result leaves out.
        Some(Ok(it)) if given.uri_base_id.is_none() && given.uri == it.location.uri => &it.location,
        _ => given,
    };
    let Some(mut uri) = filled(at.uri.as_ref()) else {
        return Ok(None);
    };
    for _ in 0..MAX_BASES {
        let id = at
            .uri_base_id
            .as_ref()
            .filter(|_| !paths::is_absolute(&uri));
        match id.and_then(|id| run.original_uri_base_ids.get(id)) {
            Some(base) => at = base,
            None => return Ok(Some(uri)),
        }
        if let Some(base) = at.uri.as_ref().filter(|base| !base.is_empty()) {
            uri = format!("{}/{uri}", base.strip_suffix('/').unwrap_or(base));
        }
    }
    Err("its `originalUriBaseIds` refer to each other in a circle".to_owned())
}
