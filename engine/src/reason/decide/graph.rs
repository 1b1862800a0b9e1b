//! What the rules may ask of a belief graph, and what each type of edge is worth.

use std::collections::HashMap;

use docket_events::{CallEvidence, Edge, EdgeType, WeighedBelief};
use docket_projections::Payload;

use crate::Result;

/// A belief with less evidence than this is thin.
const CONFIDENT_EVIDENCE: f64 = 4.0;

/// A belief that is in use.
#[derive(Clone, Debug)]
pub struct Node {
    pub belief: WeighedBelief,
    pub content: String,
}

/// The rules read only the part of a graph that they reach.
pub trait Graph {
    /// `None` if the belief is missing or retired.
    fn node(&self, id: &str) -> Result<Option<Node>>;

    /// The edges that leave a belief, in any order.
    fn edges_from(&self, id: &str) -> Result<Vec<Edge>>;

    /// The `SUPERSEDES` edges that reach a belief, in any order.
    fn superseding(&self, id: &str) -> Result<Vec<Edge>>;
}

impl Node {
    pub fn id(&self) -> &str {
        &self.belief.id
    }

    pub fn mean(&self) -> f64 {
        match self.belief.alpha.0 + self.belief.beta.0 {
            evidence if evidence <= 0.0 => 0.5,
            evidence => self.belief.alpha.0 / evidence,
        }
    }

    pub fn is_confident(&self) -> bool {
        self.belief.alpha.0 + self.belief.beta.0 >= CONFIDENT_EVIDENCE
    }
}

/// What an edge multiplies a walk's score by, and what it multiplies feedback by.
pub(super) struct Factors {
    pub walk: f64,
    pub feedback: f64,
}

pub(super) fn factors(edge: &Edge) -> Factors {
    let known = EdgeType::ALL.iter().find(|kind| kind.as_str() == edge.kind);
    let (walk, feedback) = match known {
        Some(EdgeType::Supersedes) => (0.90, 0.0),
        Some(EdgeType::Contradicts) => (0.85, -0.5),
        Some(EdgeType::DerivedFrom) => (0.70, 0.5),
        Some(EdgeType::Implements) => (0.65, 0.65),
        Some(EdgeType::Supports) => (0.60, 1.0),
        Some(EdgeType::Tests) => (0.55, 0.55),
        Some(EdgeType::Cites) => (0.40, 0.5),
        Some(EdgeType::RelatesTo) => (0.30, 0.3),
        Some(EdgeType::TemporalNext) => (0.25, 0.2),
        _ => (0.0, 0.0),
    };
    Factors { walk, feedback }
}

/// The part of a graph that a call put on record.
pub struct RecordedGraph<'a> {
    beliefs: HashMap<&'a str, &'a WeighedBelief>,
    edges: &'a [Edge],
    payload: &'a Payload,
}

impl<'a> RecordedGraph<'a> {
    /// `payload` supplies the beliefs' words.
    pub fn new(evidence: &'a CallEvidence, payload: &'a Payload) -> Self {
        let beliefs = evidence
            .beliefs
            .iter()
            .map(|belief| (belief.id.as_str(), belief));
        Self {
            beliefs: beliefs.collect(),
            edges: &evidence.edges,
            payload,
        }
    }
}

impl Graph for RecordedGraph<'_> {
    fn node(&self, id: &str) -> Result<Option<Node>> {
        Ok(self.beliefs.get(id).map(|&belief| Node {
            belief: belief.clone(),
            content: self.payload.content_of(id).unwrap_or_default().to_owned(),
        }))
    }

    fn edges_from(&self, id: &str) -> Result<Vec<Edge>> {
        Ok(self
            .edges
            .iter()
            .filter(|edge| edge.src == id)
            .cloned()
            .collect())
    }

    fn superseding(&self, id: &str) -> Result<Vec<Edge>> {
        let reaching = self.edges.iter().filter(|edge| edge.dst == id);
        Ok(reaching
            .filter(|edge| edge.kind == EdgeType::Supersedes.as_str())
            .cloned()
            .collect())
    }
}
