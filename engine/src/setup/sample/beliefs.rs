//! The sample team's beliefs, and the reason calls that lead up to its commits.

use docket_events::log::Draft;
use docket_events::{Actor, EdgeType, Mark};
use docket_projections::{Horizon, Snapshot, Views};

use super::code::AREAS;
use super::plot::{Course, LEAD, Sequel};
use super::record::stored;
use super::story::Story;
use crate::Result;
use crate::reason::decide::calls::{self, Checkout};
use crate::reason::decide::updates::{Moved, dismiss};
use crate::reason::decide::{self, Limits, beliefs, statement};
use crate::reason::live::Live;
use crate::reason::{FeedbackOptions, NewBelief, Provenance, ReasonRequest, lookup};

/// The area that a question is about, the belief that it starts from, and its words.
pub type Question = (&'static str, &'static str, &'static str);

pub const SUFFICIENT: Question = (
    "billing",
    "sample-raise",
    "may billing drop a write that fails",
);
pub const CONTRADICTORY: Question = ("cache", "sample-shared", "can workers share the cache");
pub const PARTIAL: Question = ("export", "sample-stream", "can a large export be streamed");
pub const UNCERTAIN: Question = ("auth", "sample-expiry", "when does a session end");
pub const INSUFFICIENT: Question = ("search", "sample-index", "how fresh is the search index");
const ANSWER: &str = "Sample answer: both sides rest on one incident. Run two workers against one \
    entry on staging, and give feedback to whichever belief that bears out.";

/// What becomes of a call's suggested updates.
#[derive(Clone, Copy)]
pub enum Then {
    Apply,
    Dismiss,
    /// They stay pending, and a worker looks into a tie.
    Wait,
}

/// Views in memory of the belief events alone, since the store's own are built last.
pub struct Beliefs(Views);

impl Beliefs {
    pub fn new(story: &mut Story) -> Result<Self> {
        let (this, lead) = (Self(Views::empty()?), Actor::new(LEAD));
        let graph = statement::read_graph(include_str!("beliefs.json"))?;
        let rows = (graph.beliefs.iter().collect(), graph.edges.iter().collect());
        let mut events = Vec::from_iter(beliefs::import(rows, Default::default(), None));
        let mut new = NewBelief::new("Sample: a charge is written once, under its order's id");
        (new.id, new.paths) = (
            Some("sample-once".to_owned()),
            vec!["sample/billing".to_owned()],
        );
        events.extend(beliefs::add(&new, &new.checked(None)?, None)?);
        let (src, dst) = ("sample-ledger".to_owned(), "sample-once".to_owned());
        let edge = statement::edge(src, dst, EdgeType::Supports.to_string(), 1.0)?;
        events.extend(beliefs::link(edge, &[]));
        this.write(story, &lead, |_| Ok(events))?;
        this.write(story, &lead, |snapshot| {
            let held = snapshot.current_belief("sample-expiry")?;
            Ok(Vec::from_iter(
                held.and_then(|it| beliefs::mark(&it, Mark::Locked)),
            ))
        })?;
        Ok(this)
    }

    /// An author asks a question, and then makes a commit in its area.
    pub fn ask(&self, story: &mut Story, (area, seed, words): Question, then: Then) -> Result<()> {
        let area = AREAS.iter().position(|it| *it == area).unwrap_or_default();
        let plot = story
            .plot_in(area, false)
            .going(Course::Clean, Sequel::Nothing);
        let (author, request) = (
            plot.author.actor(),
            ReasonRequest::new(format!("Sample: {words}?")),
        );
        let ReasonRequest {
            depth,
            fanout,
            budget,
            ..
        } = request;
        let at = Checkout {
            worktree: String::new(),
            head: story.main.first().map(|it| it.id.clone()),
        };
        let mut id = String::new();
        self.write(story, &author, |snapshot| {
            let (graph, limits) = (
                Live::new(snapshot),
                Limits {
                    depth,
                    fanout,
                    budget,
                },
            );
            let (payload, evidence) =
                decide::reason(&graph, &request.query, &[seed.to_owned()], limits)?;
            let call = calls::call(&payload, &at, Some(evidence), None);
            id = call.id.to_string();
            Ok(vec![call])
        })?;
        self.write(story, &author, |snapshot| {
            let (call, mut graph) = (
                lookup::call(snapshot, &id)?,
                Moved::new(Live::new(snapshot)),
            );
            let (updates, rows) = (call.updates.iter(), call.payload.dispatch.len());
            match then {
                Then::Apply => updates
                    .map(|it| graph.apply(it, &FeedbackOptions::default()))
                    .collect(),
                Then::Dismiss => updates
                    .map(|it| dismiss(it, Some("sample reason: one run proves little")))
                    .collect(),
                Then::Wait if seed == CONTRADICTORY.1 => {
                    let now = Provenance::default();
                    Ok(vec![calls::external_answer(
                        (call.id, rows),
                        1,
                        "sample-worker",
                        ANSWER,
                        &now,
                    )?])
                }
                Then::Wait => Ok(Vec::new()),
            }
        })?;
        story.tell(plot).map(drop)
    }

    fn write(
        &self,
        story: &mut Story,
        actor: &Actor,
        decide: impl FnOnce(&Snapshot) -> Result<Vec<Draft>>,
    ) -> Result<()> {
        let (events, before) = (decide(&self.0.snapshot(Horizon::Now)?)?, story.drafts.len());
        story.push(actor, events);
        Ok(self
            .0
            .apply(&stored(&story.drafts[before..], self.0.head()?.events)?)?)
    }
}
