//! The events that record a call, ours or aelfrice's, and what its workers answered.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use docket_events::log::Draft;
use docket_events::{
    CallEvidence, Digest, Direction, DispatchRow, Double, HopRow, ImpasseRow, PathRow,
    ReasonCalled, ReasonCalledText, SeedRow, UpdateRow, WorkerFinished, WorkerText, new,
};
use docket_projections::{Payload, Suggestion};
use uuid::Uuid;

use super::judge::dispatch;
use super::statement::check_id;
use crate::git::CommitId;
use crate::review::reviewer::{RunError, STDOUT_BYTES_MAX};
use crate::text::reference_digest;
use crate::{Error, Result};

const STOPPED: &str = "Docket was stopped before the worker answered.";
const PAYLOAD_HINT: &str = "give the output of `aelf reason QUERY --json`";

/// When a call or an answer was made elsewhere, and what the caller knows it by.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Provenance {
    /// Its time; by default, now.
    pub at: Option<DateTime<Utc>>,
    /// The caller's own name for it. What is recorded under one name is recorded once.
    pub reference: Option<String>,
}

/// The worktree in which a call is made, and the commit that it has checked out.
#[derive(Clone, Debug, Default)]
pub struct Checkout {
    pub worktree: String,
    pub head: Option<CommitId>,
}

/// Reads what any generation of `aelf reason --json` prints.
pub fn read_payload(text: &str) -> Result<Payload> {
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.starts_with('{') {
        return serde_json::from_str(text).map_err(|cause| {
            Error::caused_by(cause)
                .at("this is not a reason payload")
                .with_hint(PAYLOAD_HINT)
        });
    }
    Err(if text.to_lowercase().contains("no seeds") {
        Error::input("aelf found no seeds for this query, so there is no call to record")
            .with_hint("ask again with other words, or with --seed-id")
    } else if text.is_empty() {
        Error::input("the payload is empty").with_hint(PAYLOAD_HINT)
    } else {
        Error::input("this is not a reason payload: it is not a JSON object")
            .with_hint(PAYLOAD_HINT)
    })
}

/// Records a call that was made elsewhere. If it has no dispatch, it gets ours.
pub fn external(mut payload: Payload, at: &Checkout, provenance: &Provenance) -> Result<Draft> {
    let updates = payload.suggested_updates.iter().chain(&payload.rejections);
    let seeds = payload.seeds.iter().map(|seed| &seed.id);
    let mut ids = seeds
        .chain(payload.hops.iter().map(|hop| &hop.id))
        .chain(updates.map(|row| &row.belief_id));
    ids.try_for_each(|id| check_id(id))?;
    if payload
        .rejections
        .iter()
        .any(|row| row.direction != Direction::Down)
    {
        return Err(Error::input("a rejection's direction must be `-1`"));
    }
    if payload.dispatch.is_empty() {
        payload.dispatch = dispatch(&payload.impasses);
    }
    let reference = reference_digest(provenance.reference.as_deref())?;
    Ok(call(&payload, at, None, reference).at(provenance.at))
}

/// The words of a call, each kept once.
#[derive(Default)]
struct Strings<'a> {
    all: Vec<String>,
    indexes: HashMap<&'a str, usize>,
}

impl<'a> Strings<'a> {
    fn index_of(&mut self, text: &'a str) -> usize {
        *self.indexes.entry(text).or_insert_with(|| {
            self.all.push(text.to_owned());
            self.all.len() - 1
        })
    }
}

/// Records a call, with its facts apart from its words. Each update gets an id.
pub fn call(
    payload: &Payload,
    at: &Checkout,
    evidence: Option<CallEvidence>,
    reference: Option<Digest>,
) -> Draft {
    let mut strings = Strings::default();
    let seeds = Vec::from_iter(payload.seeds.iter().map(|seed| {
        new!(SeedRow {
            id: seed.id.clone(),
            content: strings.index_of(&seed.content),
            owning_scope: seed.owning_scope.clone()
        })
    }));
    let hops = Vec::from_iter(payload.hops.iter().map(|hop| {
        new!(HopRow {
            id: hop.id.clone(),
            content: strings.index_of(&hop.content),
            score: Double(hop.score),
            depth: hop.depth,
            path: hop.path.clone(),
            owning_scope: hop.owning_scope.clone(),
        })
    }));
    let paths = Vec::from_iter(payload.paths.iter().map(|path| {
        new!(PathRow {
            belief_ids: path.belief_ids.clone(),
            edge_kinds: path.edge_kinds.clone(),
            compound_confidence: Double(path.compound_confidence),
            weakest_link_belief_id: path.weakest_link_belief_id.clone(),
            fork_from: path.fork_from.clone(),
        })
    }));
    let impasses = Vec::from_iter(payload.impasses.iter().map(|row| {
        new!(ImpasseRow {
            kind: row.kind,
            belief_ids: row.belief_ids.clone(),
            note: strings.index_of(&row.note)
        })
    }));
    let dispatch = Vec::from_iter(payload.dispatch.iter().map(|row| {
        new!(DispatchRow {
            role: row.role,
            belief_ids: row.belief_ids.clone(),
            note: strings.index_of(&row.note)
        })
    }));
    let rejected: HashSet<_> = payload.rejections.iter().map(|it| &it.belief_id).collect();
    let is_replaced =
        |row: &Suggestion| row.direction == Direction::Up && rejected.contains(&row.belief_id);
    let lists = [&payload.suggested_updates, &payload.rejections];
    let [suggested_updates, rejections] = lists.map(|rows| {
        Vec::from_iter(rows.iter().map(|row| {
            new!(UpdateRow {
                id: (!is_replaced(row)).then(Uuid::new_v4),
                belief_id: row.belief_id.clone(),
                direction: row.direction,
                note: strings.index_of(&row.note),
                owning_scope: row.owning_scope.clone(),
            })
        }))
    });
    let (query, strings) = (payload.query.clone(), strings.all);
    Draft::new(new!(ReasonCalled {
        worktree: at.worktree.clone(),
        head: at.head.as_ref().map(CommitId::to_string),
        evidence,
        seeds,
        hops,
        paths,
        verdict: payload.verdict,
        impasses,
        dispatch,
        suggested_updates,
        rejections,
        reference,
        text: new!(ReasonCalledText { query, strings }),
    }))
}

/// One run of a worker on a call's dispatch row, counted from 1.
pub struct WorkerRun {
    pub row: u32,
    pub worker: String,
    pub result: Result<String, RunError>,
    /// The digest of its prompt and its time in milliseconds, if it ran here.
    pub observed: Option<(Digest, u64)>,
}

pub fn worker_finished(call: Uuid, run: WorkerRun, reference: Option<Digest>) -> Draft {
    let interrupted = run.result == Err(RunError::Stopped);
    let (failure, answer, detail) = match run.result {
        Ok(answer) => (None, answer, None),
        Err(RunError::Failed(run)) => (Some(run.cause), run.output, Some(run.detail)),
        Err(RunError::Stopped) => (None, String::new(), Some(STOPPED.to_owned())),
    };
    let (prompt, duration_ms) = run.observed.unzip();
    Draft::new(new!(WorkerFinished {
        call,
        row: run.row,
        failure,
        interrupted,
        prompt,
        duration_ms,
        reference,
        text: new!(WorkerText {
            worker: run.worker,
            answer,
            detail,
        }),
    }))
}

/// Records an answer that was made elsewhere, to a call that has this many dispatch rows.
pub fn external_answer(
    (call, rows): (Uuid, usize),
    row: u32,
    worker: &str,
    answer: &str,
    provenance: &Provenance,
) -> Result<Draft> {
    if !(1..=rows).contains(&(row as usize)) {
        return Err(Error::input(format!(
            "the call has no dispatch row {row}: it has {rows}, counted from 1"
        ))
        .with_hint(format!("`docket show {call}` lists them")));
    }
    let answer = answer.trim_start_matches('\u{feff}').trim();
    if answer.is_empty() {
        return Err(Error::input("the answer is empty"));
    } else if answer.len() > STDOUT_BYTES_MAX {
        return Err(Error::input(format!(
            "the answer is over {} MiB",
            STDOUT_BYTES_MAX >> 20
        )));
    }
    let run = WorkerRun {
        row,
        worker: worker.to_owned(),
        result: Ok(answer.replace("\r\n", "\n")),
        observed: None,
    };
    let reference = reference_digest(provenance.reference.as_deref())?;
    Ok(worker_finished(call, run, reference).at(provenance.at))
}
