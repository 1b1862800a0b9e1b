//! Gathers the candidates of a search.

use docket_projections::search::{Query, Wanted, Words};
use docket_projections::{Belief, Call, Snapshot};

use super::briefing::briefing;
use super::latest::{latest, latest_escapes};
use super::names::with_earlier_names;
use super::rank::ranked;
use super::row::Recalled;
use crate::reason::ReasonRequest;
use crate::store::Store;
use crate::threads::both;
use crate::{Docket, Error, Result};

const TEXT_BYTES_MAX: usize = 64 << 10;
/// How many findings, and how many beliefs, are read for each row that is wanted.
const CANDIDATES_PER_ROW: usize = 20;
/// How many of the latest findings, escapes and beliefs on the given paths are searched.
const ON_PATHS_MAX: usize = 300;
pub const PRECEDENTS_MAX: usize = 3;

impl Docket {
    /// The `limit` best matches for `text`, or with no text, a briefing.
    ///
    /// `paths` are files, folders or globs, from the top of the repository. None stands for all.
    pub fn recall(
        &self,
        text: Option<&str>,
        paths: &[String],
        limit: usize,
    ) -> Result<Vec<Recalled>> {
        let Some(text) = text.filter(|text| !text.trim().is_empty()) else {
            return self.read(|snapshot| {
                briefing(snapshot, &with_earlier_names(self, snapshot, paths)?, limit)
            });
        };
        if text.len() > TEXT_BYTES_MAX {
            let most = TEXT_BYTES_MAX >> 10;
            return Err(Error::input(format!("the text is over {most} KiB")));
        }
        let words = Words::of([text]);
        self.read(|snapshot| {
            let paths = &with_earlier_names(self, snapshot, paths)?;
            let (query, mut beliefs) = (snapshot.weigh(&words)?, Vec::new());
            if paths.is_empty() {
                for id in snapshot.search_beliefs(&words.joined(), candidates(limit))? {
                    beliefs.extend(snapshot.current_belief(&id)?);
                }
            } else {
                beliefs = snapshot.beliefs_about(paths, ON_PATHS_MAX)?;
            }
            search(snapshot, &query, paths, beliefs, limit)
        })
    }

    /// The findings, answers, rulings and escapes that best match a question.
    pub fn precedents(&self, question: &str) -> Result<Vec<Recalled>> {
        self.read(|snapshot| bearing_on(snapshot, question))
    }
}

/// Makes a reason call, and finds its precedents while it waits for git and the disk.
pub fn reason_with_precedents(
    docket: &Docket,
    request: &ReasonRequest,
) -> Result<(Call, Vec<Recalled>)> {
    let (dir, question) = (docket.store.dir(), &request.query);
    let search = || Store::peek(dir, |snapshot| bearing_on(snapshot, question));
    let (early, call) = both(search, || docket.reason(request));
    Ok((
        call?,
        early.map_or_else(|| docket.precedents(question), Ok)?,
    ))
}

fn bearing_on(snapshot: &Snapshot, question: &str) -> Result<Vec<Recalled>> {
    let query = snapshot.weigh(&Words::of([question]))?;
    search(snapshot, &query, &[], Vec::new(), PRECEDENTS_MAX)
}

pub fn candidates(rows: usize) -> usize {
    rows.max(PRECEDENTS_MAX).saturating_mul(CANDIDATES_PER_ROW)
}

/// The best of `beliefs`, and of what the reviews have on record.
fn search(
    snapshot: &Snapshot,
    query: &Query,
    paths: &[String],
    beliefs: Vec<Belief>,
    limit: usize,
) -> Result<Vec<Recalled>> {
    let mut found = snapshot.candidates(query, Wanted::Any, candidates(limit))?;
    if !paths.is_empty() {
        // The best anywhere may all be elsewhere, and the latest here may all be a linter's.
        snapshot.keep_placed_in(&mut found.findings, paths)?;
        (found.findings).extend(latest(snapshot, paths, ON_PATHS_MAX, |_| {})?);
        found.escapes = latest_escapes(snapshot, paths, ON_PATHS_MAX)?;
    }
    let mut rows = ranked(query, found, beliefs);
    rows.truncate(limit);
    Ok(rows)
}
