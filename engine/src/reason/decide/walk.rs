//! The breadth-first walk from the seeds.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use docket_events::{CallEvidence, Edge, EdgeType, new};

use super::graph::{Graph, Node, factors};
use crate::Result;

/// A belief that would score less is not worth reaching.
const SCORE_MIN: f64 = 0.10;
const STALE_FACTOR: f64 = 0.5;

/// How far a walk goes.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub depth: u32,
    pub fanout: u32,
    pub budget: u32,
}

/// A seed or a hop, with the way to it.
#[derive(Clone)]
pub(super) struct Visit {
    pub node: Rc<Node>,
    /// The beliefs before it, its seed first.
    pub trail: Vec<Rc<Node>>,
    pub edge_kinds: Vec<String>,
    pub score: f64,
}

pub(super) struct Walked {
    pub seeds: Vec<Visit>,
    /// Best first.
    pub hops: Vec<Visit>,
    /// The edges that took a fanout slot. No other edge had any effect.
    edges: Vec<Edge>,
}

impl Visit {
    /// The belief that this one contradicts, if that is how it was reached.
    pub fn fork_from(&self) -> Option<&Node> {
        let is_fork = self.edge_kinds.last()? == EdgeType::Contradicts.as_str();
        self.trail.last().filter(|_| is_fork).map(Rc::as_ref)
    }

    pub fn chain(&self) -> impl Iterator<Item = &Node> {
        self.trail.iter().chain([&self.node]).map(Rc::as_ref)
    }

    pub fn compound_confidence(&self) -> f64 {
        self.chain().map(Node::mean).product()
    }
}

impl Walked {
    pub fn evidence(self, limits: Limits) -> CallEvidence {
        let visits = self.seeds.iter().chain(&self.hops);
        let by_id: BTreeMap<_, _> = visits
            .map(|visit| (visit.node.id(), &visit.node.belief))
            .collect();
        new!(CallEvidence {
            k: None,
            depth: limits.depth,
            fanout: limits.fanout,
            budget: limits.budget,
            beliefs: by_id.into_values().cloned().collect(),
            edges: self.edges,
        })
    }
}

pub(super) fn walk(graph: &impl Graph, seeds: &[String], limits: Limits) -> Result<Walked> {
    let mut seen: HashSet<String> = seeds.iter().cloned().collect();
    let mut queue = Vec::new();
    for id in seeds {
        queue.extend(graph.node(id)?.map(|node| Visit {
            node: node.into(),
            trail: Vec::new(),
            edge_kinds: Vec::new(),
            score: 1.0,
        }));
    }
    let (seed_count, mut edges, mut next) = (queue.len(), Vec::new(), 0);
    'walk: while let Some(parent) = queue.get(next).cloned() {
        next += 1;
        if parent.trail.len() >= limits.depth as usize {
            continue;
        }
        for (id, edge) in candidates(graph, parent.node.id(), &seen, limits.fanout)? {
            if queue.len() - seed_count >= limits.budget as usize {
                break 'walk;
            }
            let score = parent.score * factors(&edge).walk;
            if score >= SCORE_MIN {
                queue.extend(graph.node(&id)?.map(|node| {
                    Visit {
                        node: node.into(),
                        trail: [&parent.trail[..], &[Rc::clone(&parent.node)]].concat(),
                        edge_kinds: parent
                            .edge_kinds
                            .iter()
                            .chain([&edge.kind])
                            .cloned()
                            .collect(),
                        score,
                    }
                }));
                seen.insert(id);
            }
            edges.push(edge);
        }
    }
    let mut hops = queue.split_off(seed_count);
    for hop in hops.iter_mut().filter(|hop| hop.node.belief.stale) {
        hop.score *= STALE_FACTOR;
    }
    hops.sort_by(|a, b| {
        b.score
            .total_cmp(&a.score)
            .then_with(|| a.node.id().cmp(b.node.id()))
    });
    Ok(Walked {
        seeds: queue,
        hops,
        edges,
    })
}

/// The best edge to each of the `fanout` best unseen neighbours, with that neighbour's id.
fn candidates(
    graph: &impl Graph,
    id: &str,
    seen: &HashSet<String>,
    fanout: u32,
) -> Result<Vec<(String, Edge)>> {
    let onward = graph.edges_from(id)?.into_iter();
    let onward = onward.filter(|edge| edge.kind != EdgeType::Supersedes.as_str());
    let mut found: Vec<_> = onward.map(|edge| (edge.dst.clone(), edge)).collect();
    found.extend(
        graph
            .superseding(id)?
            .into_iter()
            .map(|edge| (edge.src.clone(), edge)),
    );
    found.retain(|(neighbour, _)| !seen.contains(neighbour));
    let rank = |edge: &Edge| (factors(edge).walk, edge.weight.0);
    found.sort_by(|(a_id, a), (b_id, b)| {
        let by_rank = rank(b).partial_cmp(&rank(a)).unwrap_or(Ordering::Equal);
        by_rank.then_with(|| (a_id, &a.kind).cmp(&(b_id, &b.kind)))
    });
    let mut kept = HashSet::new();
    let firsts = found
        .into_iter()
        .filter(|(neighbour, _)| kept.insert(neighbour.clone()));
    Ok(firsts.take(fanout.max(1) as usize).collect())
}
