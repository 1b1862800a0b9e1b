//! Turns what a user typed into the one thing that it names.

use chrono::{DateTime, Utc};
use docket_projections::{Finding, Horizon, Review, Snapshot, Stored};

use crate::git::{CommitId, CommitObject, Repo};
use crate::{Docket, Error, Result};

/// How many matches of a short id are read before it is called ambiguous.
const MATCHES_MAX: usize = 32;

/// A commit, which this repository may not have.
pub enum Located {
    InRepo(Box<CommitObject>),
    OnRecord(CommitId),
}

impl Located {
    pub fn id(&self) -> &CommitId {
        match self {
            Self::InRepo(commit) => &commit.id,
            Self::OnRecord(id) => id,
        }
    }
}

/// The event whose id is, or begins with, `typed`, among those that `is_wanted`.
pub fn find_event(
    snapshot: &Snapshot,
    typed: &str,
    is_wanted: impl Fn(&Stored) -> bool,
) -> Result<Option<Stored>> {
    let mut matches = snapshot.events_beginning(typed.trim(), MATCHES_MAX)?;
    let is_cut_short = matches.len() >= MATCHES_MAX;
    matches.retain(is_wanted);
    if matches.len() > 1 || is_cut_short {
        let ids: Vec<_> = matches
            .iter()
            .take(4)
            .map(|stored| stored.event.id.to_string())
            .collect();
        return Err(ambiguous(typed, &ids));
    }
    Ok(matches.pop())
}

/// Like [`find_event`], for an id that must name a `what`.
pub fn event(
    snapshot: &Snapshot,
    typed: &str,
    what: &str,
    is_wanted: impl Fn(&Stored) -> bool,
) -> Result<Stored> {
    find_event(snapshot, typed, is_wanted)?.ok_or_else(|| {
        let listing = match what {
            "finding" => "findings",
            "escape" => "escapes",
            _ => "log",
        };
        Error::input(format!("no {what} has the id `{typed}`"))
            .with_hint(format!("`docket {listing}` lists the ids"))
    })
}

pub fn finding(snapshot: &Snapshot, typed: &str) -> Result<(Review, Finding)> {
    let id = event(snapshot, typed, "finding", |stored| {
        stored.findings() == [stored.event.id]
    })?
    .event
    .id;
    let review = snapshot
        .review_of_finding(id)?
        .filter(|review| review.purpose.is_on_ledger());
    let finding = review
        .as_ref()
        .and_then(|review| review.finding(id))
        .cloned();
    review.zip(finding).ok_or_else(|| {
        Error::input(format!(
            "`{typed}` belongs to no review of a commit, so it takes no answer"
        ))
    })
}

/// A revision of the repository or, failing that, the id of a commit that only the log knows.
pub fn commit(docket: &Docket, snapshot: &Snapshot, typed: &str) -> Result<Located> {
    let unknown = match docket
        .repo_if_any()
        .map(|repo| repo.objects.require_commit(typed))
    {
        Some(Ok(commit)) => return Ok(Located::InRepo(Box::new(commit))),
        Some(Err(unknown)) => unknown,
        None => Error::input(format!("no recorded commit has the id `{typed}`"))
            .with_hint("outside a repository, name a commit by its id; `docket ledger` lists them"),
    };
    let matches = Vec::from_iter(snapshot.commits_beginning(typed, MATCHES_MAX)?);
    let is_whole_id =
        matches!(typed.len(), 40 | 64) && typed.bytes().all(|digit| digit.is_ascii_hexdigit());
    match &matches[..] {
        [id] if typed.len() >= 4 => Ok(Located::OnRecord(CommitId::new(id))),
        [_, _, ..] => Err(ambiguous(typed, &matches)),
        // With no repository to deny it, a whole id is a commit that has no record.
        _ if is_whole_id && docket.repo_if_any().is_none() => {
            Ok(Located::OnRecord(CommitId::new(typed.to_ascii_lowercase())))
        }
        _ => Err(unknown),
    }
}

/// The commit that a record names. A shallow clone may have it, and yet not know what it changes.
pub fn recorded(repo: &Repo, id: &str) -> Result<Located> {
    Ok(match repo.objects.recorded_commit(id)? {
        Some(commit) if !repo.is_cut_off(&commit) => Located::InRepo(commit.into()),
        _ => Located::OnRecord(CommitId::new(id)),
    })
}

/// Reads `FILE:LINE`.
pub fn file_and_line(typed: &str) -> Option<(&str, u32)> {
    let (file, line) = typed
        .rsplit_once(':')
        .filter(|(file, _)| !file.is_empty() && !file.starts_with(':'))?;
    Some((file, line.parse().ok()?))
}

/// The horizon just after the event that `typed` names, or else at the time that it names.
pub fn horizon(docket: &Docket, typed: &str, as_time: Result<DateTime<Utc>>) -> Result<Horizon> {
    // A date is all hex digits and hyphens too, but no id has its hyphens in those places.
    let is_like_id = typed.len() >= 4 && typed.find('-').is_none_or(|at| at == 8);
    let named = docket.read(|snapshot| {
        if is_like_id {
            find_event(snapshot, typed, |_| true)
        } else {
            Ok(None)
        }
    })?;
    match named {
        Some(stored) => Ok(Horizon::Position(stored.position)),
        None if is_like_id
            && typed
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b'-') =>
        {
            Err(Error::input(format!("no event has the id `{typed}`"))
                .with_hint("`docket log` lists the ids; write a date as 2026-09-30"))
        }
        None => as_time.map(Horizon::Time),
    }
}

pub(crate) fn ambiguous(typed: &str, ids: &[String]) -> Error {
    let examples = if ids.is_empty() {
        String::new()
    } else {
        format!(": {}", ids.join(" "))
    };
    Error::input(format!(
        "`{typed}` is ambiguous, as more than one id begins with it{examples}"
    ))
    .with_hint("give more of the id")
}
