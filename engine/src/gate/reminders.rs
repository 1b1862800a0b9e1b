//! Reminds an author of the promises whose lines a commit touches.

use docket_events::{Body, Entry};
use docket_projections::{Finding, Snapshot};
use uuid::Uuid;

use crate::Result;
use crate::git::{CommitId, Delta, Repo};
use crate::review::Raised;
use crate::review::line_map::{Fate, LineMap};
use crate::review::tracer::{decoded, text};
use crate::text::short_id;

const REMINDERS_MAX: usize = 10;
/// How many of a file's promises are looked at.
const PROMISES_MAX: usize = 100;
/// A fix often goes beside the flagged line, not in it.
const REACH_LINES: usize = 2;

/// One for each promise that `delta` touches, unless it is among those `claimed`.
pub fn reminders(
    repo: &Repo,
    snapshot: &Snapshot,
    delta: &Delta,
    claimed: &[Uuid],
) -> Result<Vec<String>> {
    let mut reminders = Vec::new();
    for entry in &delta.change.entries {
        for promise in snapshot.promises_in(&entry.path)?.iter().take(PROMISES_MAX) {
            if reminders.len() < REMINDERS_MAX
                && !claimed.contains(&promise.id)
                && is_touched(repo, snapshot, promise, entry)?
            {
                let (id, place) = (short_id(promise.id), promise.place().unwrap_or_default());
                let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();
                let reason = promise
                    .reason
                    .as_deref()
                    .map(|it| format!(" (accepted: {})", first_line(it)));
                reminders.push(format!(
                    "this commit touches {place}, where finding {id} is still owed: {}{}. If it fixes that, add `Review-Fixes: {id}` to its message",
                    first_line(&promise.text),
                    reason.unwrap_or_default()
                ));
            }
        }
    }
    Ok(reminders)
}

fn is_touched(repo: &Repo, snapshot: &Snapshot, promise: &Finding, entry: &Entry) -> Result<bool> {
    let start = snapshot.event(promise.review)?.and_then(|it| it.body);
    let (Some(Body::ReviewStarted(started)), Some(commit), Some(place)) =
        (start, &promise.commit, Raised::of(promise).reported.place)
    else {
        return Ok(false);
    };
    let reviewed = started
        .change
        .entries
        .iter()
        .find(|it| it.path == entry.path);
    let flagged = match (&started.check, reviewed) {
        // It is an amend of the commit that made the promise.
        (_, Some(reviewed)) if reviewed.old_id == entry.old_id => return Ok(false),
        (None, Some(reviewed)) => text(repo, &reviewed.new_id)?,
        (run, _) => {
            let version = CommitId::new(run.as_ref().map_or(commit, |run| &run.ran_on));
            repo.objects.file(&version, &entry.path)?.and_then(decoded)
        }
    };
    let (old, new) = (text(repo, &entry.old_id)?, text(repo, &entry.new_id)?);
    // Where the lines cannot be followed, the file is the place.
    let (Some(flagged), Some(old), Some(new)) = (flagged, old, new) else {
        return Ok(true);
    };
    let now = LineMap::between(&flagged, &old).follow(&place);
    Ok(now.fate != Fate::Gone
        && LineMap::between(&old, &new).is_edited_near(&now.place, REACH_LINES))
}
