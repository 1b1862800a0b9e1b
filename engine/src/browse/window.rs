//! The part of a range that one page audits.

use std::collections::HashMap;

use docket_projections::Horizon;

use super::reader::Reader;
use crate::audit::{Lines, Scope};
use crate::git::{CommitId, Repo};
use crate::{Audit, AuditedRange, Result};

/// A live page audits a range of up to this many commits whole, and searches this many at a time.
const MANY_COMMITS: usize = 1000;
/// It audits a longer range this many at a time, so that it is quick in any history.
const FEW_COMMITS: usize = 200;

/// What is to be done with the commits of a window.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Audit,
    /// However long it takes.
    AuditAll,
    Search,
}

pub struct Window {
    pub(super) scope: Scope,
    /// The tips of the rest of the range, with spaces between, if there is any.
    pub older: Option<String>,
}

impl Reader<'_> {
    /// All of the range.
    pub fn whole(&self) -> Result<Window> {
        let scope = Scope::of(self.docket.repo()?, self.range, self.options)?;
        Ok(Window { scope, older: None })
    }

    /// The latest commits of the range, or of what an earlier window left `below` itself.
    pub fn latest(&self, below: Option<&str>, work: Work) -> Result<Window> {
        let (repo, mut range) = (self.docket.repo()?, self.range_then()?);
        let tips = Vec::from_iter(range.tips.iter().map(CommitId::new));
        if let Some(below) = below {
            let id = |typed| Ok(repo.objects.require_commit(typed)?.id.to_string());
            range.tips = below.split_whitespace().map(id).collect::<Result<_>>()?;
        }
        if range.tips.is_empty() {
            let scope = Scope {
                commits: Vec::new(),
                passes: Vec::new(),
                range,
            };
            return Ok(Window { scope, older: None });
        }
        let (mut latest, mut older) = (parents(repo, &range, MANY_COMMITS + 1)?, range.clone());
        let size = match work == Work::Search || (latest.len() <= MANY_COMMITS && below.is_none()) {
            true => MANY_COMMITS,
            false => FEW_COMMITS,
        };
        let is_long = latest.len() > size && work != Work::AuditAll;
        latest.truncate(size);
        older.tips = if is_long {
            cuts(&range.tips, latest)
        } else {
            Vec::new()
        };
        let has_older = !older.tips.is_empty() && !parents(repo, &older, 1)?.is_empty();
        range
            .excluded
            .extend(older.tips.iter().filter(|_| has_older).cloned());
        let commits = repo.whole_range(&range.specs())?;
        let mut lines = Lines::of(&commits);
        // A fix counts wherever in the range it is, as it does in an audit of the whole.
        lines.tips = tips;
        Ok(Window {
            scope: Scope {
                commits,
                passes: vec![lines],
                range,
            },
            older: has_older.then(|| older.tips.join(" ")),
        })
    }

    /// The range, less the commits that were made after the horizon.
    pub(super) fn range_then(&self) -> Result<AuditedRange> {
        let repo = self.docket.repo()?;
        let mut range = match self.range.is_empty() && repo.head()?.is_none() {
            true => AuditedRange::default(),
            false => AuditedRange::of(repo, self.range, self.options)?,
        };
        let time = match self.snapshot.horizon() {
            Horizon::Time(time) => Some(time),
            Horizon::Position(position) => Some(self.snapshot.event_at(position)?.event.at),
            _ => None,
        };
        if let Some(before) = time.map(|time| format!("--min-age={}", time.timestamp().max(0))) {
            for tip in std::mem::take(&mut range.tips) {
                let then =
                    repo.git
                        .text(&["rev-list", "-1", "--first-parent", &before, &tip, "--"])?;
                range.tips.extend(Some(then).filter(|id| !id.is_empty()));
            }
        }
        Ok(range)
    }

    pub fn audit(&self, window: &Window) -> Result<Audit> {
        Audit::of(self.docket, self.snapshot, &window.scope, self.options)
    }
}

/// Where each tip's own line leaves the window. A cut elsewhere would part a branch from its
/// merge, and its commits would be judged by another policy.
fn cuts(tips: &[String], latest: Vec<(String, Option<String>)>) -> Vec<String> {
    let latest = HashMap::<_, _>::from_iter(latest);
    let end_of_line = |mut at| {
        while let Some(parent) = latest.get(at) {
            at = parent.as_ref()?;
        }
        Some(String::clone(at))
    };
    tips.iter().filter_map(end_of_line).collect()
}

/// The first parent of each of the latest commits.
fn parents(
    repo: &Repo,
    range: &AuditedRange,
    limit: usize,
) -> Result<Vec<(String, Option<String>)>> {
    let flags = ["rev-list", "--parents", &format!("--max-count={limit}")].map(str::to_owned);
    let listed = repo
        .git
        .text(&[&flags, &range.specs()[..], &["--".to_owned()]].concat())?;
    let pair = |line: &str| {
        let mut ids = line.split(' ').map(str::to_owned);
        Some((ids.next()?, ids.next()))
    };
    Ok(listed.lines().filter_map(pair).collect())
}
