//! Ties another tool's report to the files of a commit.

use std::collections::{BTreeSet, HashMap};

use docket_events::{Change, ReportFormat};

use super::decide::Replies;
use super::formats::{self, Report, ToolRun, paths::match_paths};
use super::line_map::Fate;
use super::tracer::Tracer;
use crate::git::{BlobId, Delta, Repo};
use crate::{Error, Result};

/// Takes the texts that are reports out of `replies`, and reads them as reports on `delta`.
pub fn read_replies(repo: &Repo, delta: &Delta, replies: &mut Replies) -> Result<()> {
    for text in std::mem::take(&mut replies.texts) {
        let Some(report) = formats::read(&text, None) else {
            replies.texts.push(text);
            continue;
        };
        let mut report = report.map_err(Error::input)?;
        // A tool that looks at the worktree gives the same report for each part.
        if replies.reports.iter().any(|(held, _)| *held == text) {
            continue;
        }
        let mut files = repo.files(&delta.base.tree)?;
        for entry in &delta.change.entries {
            match BlobId::new(&entry.new_id).is_absent() {
                true => files.remove(&entry.path),
                false => files.insert(entry.path.clone()),
            };
        }
        place_in(repo, &files, &mut report);
        if report.format.is_check() {
            for run in &mut report.runs {
                keep_changed_lines(repo, &delta.change, run)?;
            }
        }
        replies.reports.push((text, report));
    }
    Ok(())
}

/// Gives each result the path that its file has among `files`. Returns the paths that match none.
pub fn place_in(repo: &Repo, files: &BTreeSet<String>, report: &mut Report) -> BTreeSet<String> {
    fn paths(report: &mut Report) -> impl Iterator<Item = &mut String> {
        let runs = report.runs.iter_mut();
        let results = runs.flat_map(|run| run.results.iter_mut().chain(&mut run.suppressed));
        results.filter_map(|result| Some(&mut result.place.as_mut()?.path))
    }
    let mut given = BTreeSet::from_iter(paths(report).map(|path| path.clone()));
    let top = repo.top().unwrap_or_default();
    let folder = if report.format == ReportFormat::Github {
        ""
    } else {
        &repo.prefix
    };
    let names = Vec::from_iter(given.iter().map(String::as_str));
    let matched = match_paths(&names, files, &top.to_string_lossy(), folder).into_iter();
    let matched: HashMap<_, _> = matched.map(|(from, to)| (from.to_owned(), to)).collect();
    for path in paths(report) {
        if let Some(found) = matched.get(path) {
            path.clone_from(found);
        }
    }
    given.retain(|path| !matched.contains_key(path));
    given
}

fn keep_changed_lines(repo: &Repo, change: &Change, run: &mut ToolRun) -> Result<()> {
    let mut back = Tracer::between_attempts(repo, change, &Change::default());
    for result in std::mem::take(&mut run.results) {
        let traced = result
            .place
            .as_ref()
            .map(|place| back.trace(place))
            .transpose()?;
        let is_old = traced.is_some_and(|it| it.fate == Fate::Untouched);
        run.results.extend((!is_old).then_some(result));
    }
    Ok(())
}
