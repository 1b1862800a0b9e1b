//! Asking the belief graph a question, on the record.

use std::path::Path;
use std::thread;

use docket_events::EdgeType;
use docket_events::log::{Draft, Head};
use docket_projections::{Call, Horizon, Link, Snapshot};
use uuid::Uuid;

use super::decide::calls::{self, Checkout};
use super::decide::{self, Limits};
use super::live::Live;
use super::lookup;
use crate::git::CommitId;
use crate::store::Store;
use crate::{Docket, Error, Result};

const QUERY_BYTES_MAX: usize = 64 << 10;

/// The seeds that a search found, and how much of the log it saw.
type Searched = (Head, Vec<String>);

/// A question for the belief graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReasonRequest {
    /// The question.
    pub query: String,
    /// The beliefs to start from, in place of a search.
    pub seed_ids: Vec<String>,
    /// How many seeds the search gives.
    pub k: u32,
    /// The most edges between a seed and a hop.
    pub depth: u32,
    /// The most edges followed from one belief.
    pub fanout: u32,
    /// The most hops.
    pub budget: u32,
}

impl ReasonRequest {
    /// A question with the usual limits: 3 seeds, depth 2, fanout 8 and a budget of 10.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            seed_ids: Vec::new(),
            k: 3,
            depth: 2,
            fanout: 8,
            budget: 10,
        }
    }

    fn answer(&self, snapshot: &Snapshot, seeds: &[String], at: &Checkout) -> Result<Draft> {
        let limits = Limits {
            depth: self.depth,
            fanout: self.fanout,
            budget: self.budget,
        };
        let (payload, mut evidence) =
            decide::reason(&Live::new(snapshot), &self.query, seeds, limits)?;
        evidence.k = self.seed_ids.is_empty().then_some(self.k);
        Ok(calls::call(&payload, at, Some(evidence), None))
    }

    /// The search's result on the views as they are, without waiting for the log.
    fn search_early(&self, store: &Path) -> Option<Searched> {
        if !self.seed_ids.is_empty() {
            return None;
        }
        Store::peek(store, |snapshot| {
            Ok((snapshot.head()?, self.seeds(snapshot, None)?))
        })
    }

    fn seeds(&self, snapshot: &Snapshot, early: Option<Searched>) -> Result<Vec<String>> {
        if let Some((head, seeds)) = early
            && head == snapshot.head()?
        {
            return Ok(seeds);
        }
        if self.seed_ids.is_empty() {
            return Ok(snapshot.search_beliefs(&self.query, self.k as usize)?);
        }
        self.seed_ids
            .iter()
            .map(|typed| Ok(lookup::belief(snapshot, typed)?.id))
            .collect()
    }
}

impl Docket {
    /// Walks the belief graph for an answer, and records the call with the evidence that it used.
    pub fn reason(&self, request: &ReasonRequest) -> Result<Call> {
        if request.query.len() > QUERY_BYTES_MAX {
            return Err(Error::input(format!(
                "the query is over {} KiB",
                QUERY_BYTES_MAX >> 10
            )));
        }
        // The search takes about as long as asking git and opening the log, so it runs beside them.
        let store = self.store.dir();
        let id = thread::scope(|scope| {
            let mut search = Some(scope.spawn(|| request.search_early(store)));
            let checkout = self.checkout()?;
            self.write(|snapshot| {
                let early = search.take().and_then(|search| search.join().ok()?);
                let draft =
                    request.answer(snapshot, &request.seeds(snapshot, early)?, &checkout)?;
                let id = draft.id;
                Ok(([draft], id))
            })
        })?;
        self.recorded_call(id)
    }

    /// The edges by which one of a call's seeds contradicts another. Its verdict does not show them.
    pub fn contradicting_seeds(&self, call: &Call) -> Result<Vec<Link>> {
        let seeds = &call.payload.seeds;
        if seeds.len() < 2 {
            return Ok(Vec::new());
        }
        self.read(|snapshot| {
            let mut links = Vec::new();
            for seed in seeds {
                let edges = snapshot.edges_to(&seed.id, EdgeType::Contradicts.as_str())?;
                links.extend(edges.iter().map(Link::of));
            }
            links.retain(|it| it.src != it.dst && seeds.iter().any(|seed| seed.id == it.src));
            Ok(links)
        })
    }

    /// A reason call and what came of it, given its id or the start of it.
    pub fn call(&self, call: &str) -> Result<Call> {
        self.read(|snapshot| lookup::call(snapshot, call))
    }

    pub(super) fn recorded_call(&self, id: Uuid) -> Result<Call> {
        self.store.read(Horizon::Now, |snapshot| {
            lookup::call(snapshot, &id.to_string())
        })
    }

    pub(super) fn checkout(&self) -> Result<Checkout> {
        let Some(repo) = self.repo_if_any() else {
            return Ok(Checkout::default());
        };
        repo.prefetch_config()?;
        let found = repo
            .git
            .start(&["rev-parse", "--quiet", "--verify", "HEAD"])?
            .output()?;
        let head = found
            .status
            .success()
            .then(|| CommitId::new(String::from_utf8_lossy(found.stdout.trim_ascii())));
        let worktree = repo.worktree();
        Ok(Checkout { worktree, head })
    }
}
