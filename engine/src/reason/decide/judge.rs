//! What a finished walk comes to: its impasses, verdict, dispatch and suggestions.

use std::collections::HashSet;

use docket_events::{Direction, ImpasseKind, ReasonVerdict, Role, new};
use docket_projections::{Dispatch, Hop, Impasse, Path, Payload, Seed, Suggestion};

use super::graph::Node;
use super::walk::{Visit, Walked};
use crate::{Error, Result};

/// Means closer than this are a tie; from here on, one of them has lost.
const MEAN_GAP: f64 = 0.15;
const COMPOUND_FLOOR: f64 = 0.10;
const COMPOUND_RELATIVE_GAP: f64 = 0.20;
/// Every pair of forks can tie twice, and each tie has to fit in the call's event.
const FORKS_MAX: usize = 300;

pub(super) fn judge(query: &str, walked: &Walked) -> Result<Payload> {
    let forks: Vec<&Visit> = walked
        .hops
        .iter()
        .filter(|hop| hop.fork_from().is_some())
        .collect();
    if forks.len() > FORKS_MAX {
        let found = forks.len();
        return Err(Error::input(format!(
            "the walk met {found} contradictions; a call can weigh {FORKS_MAX}"
        ))
        .with_hint("lower --budget or --fanout"));
    }
    let impasses = impasses(walked, &forks);
    let named: HashSet<&str> = impasses
        .iter()
        .flat_map(|impasse| &impasse.belief_ids)
        .map(String::as_str)
        .collect();
    let seed = |visit: &Visit| {
        new!(Seed {
            id: visit.node.id().to_owned(),
            content: visit.node.content.clone(),
            owning_scope: None,
        })
    };
    Ok(new!(Payload {
        query: query.to_owned(),
        seeds: walked.seeds.iter().map(seed).collect(),
        hops: walked.hops.iter().map(hop).collect(),
        paths: walked.seeds.iter().chain(&walked.hops).map(path).collect(),
        verdict: verdict(walked, &impasses),
        dispatch: dispatch(&impasses),
        suggested_updates: suggestions(walked, &impasses, &named),
        rejections: rejections(&forks, &named),
        impasses,
    }))
}

/// One worker for each impasse, chosen by its kind.
pub fn dispatch(impasses: &[Impasse]) -> Vec<Dispatch> {
    let row = |impasse: &Impasse| {
        let role = match impasse.kind {
            ImpasseKind::ConstraintFailure => Role::Verifier,
            ImpasseKind::Tie => Role::ForkResolver,
            _ => Role::GapFiller,
        };
        new!(Dispatch {
            role,
            belief_ids: impasse.belief_ids.clone(),
            note: impasse.note.clone()
        })
    };
    impasses.iter().map(row).collect()
}

fn hop(visit: &Visit) -> Hop {
    new!(Hop {
        id: visit.node.id().to_owned(),
        content: visit.node.content.clone(),
        score: visit.score,
        depth: visit.trail.len() as u32,
        path: visit.edge_kinds.clone(),
        owning_scope: None,
    })
}

fn path(visit: &Visit) -> Path {
    let weaker = |weakest, next| {
        if Node::mean(next) <= Node::mean(weakest) {
            next
        } else {
            weakest
        }
    };
    new!(Path {
        belief_ids: visit.chain().map(|node| node.id().to_owned()).collect(),
        edge_kinds: visit.edge_kinds.clone(),
        compound_confidence: visit.compound_confidence(),
        weakest_link_belief_id: visit
            .chain()
            .reduce(weaker)
            .unwrap_or(&visit.node)
            .id()
            .to_owned(),
        fork_from: visit.fork_from().map(|parent| parent.id().to_owned()),
    })
}

fn impasses(walked: &Walked, forks: &[&Visit]) -> Vec<Impasse> {
    use ImpasseKind::{ConstraintFailure, Gap, NoChange, Tie};
    let mut found = Vec::new();
    let mut add = |kind, visits: &[&Visit], note: &str| {
        let mut belief_ids: Vec<_> = visits
            .iter()
            .map(|visit| visit.node.id().to_owned())
            .collect();
        belief_ids.sort();
        found.push(new!(Impasse {
            kind,
            belief_ids,
            note: note.to_owned()
        }));
    };
    let (seeds, hops) = (Vec::from_iter(&walked.seeds), Vec::from_iter(&walked.hops));
    if hops.is_empty() {
        if !seeds.is_empty() {
            add(NoChange, &seeds, "no expansions from seeds");
        }
        return found;
    }
    if !seeds
        .iter()
        .chain(&hops)
        .any(|visit| visit.node.is_confident())
    {
        add(NoChange, &hops, "every visited belief has alpha+beta < 4");
    }
    for fork in forks.iter().filter(|fork| fork.node.belief.locked) {
        add(
            ConstraintFailure,
            &[fork],
            "path blocked by a locked belief via CONTRADICTS",
        );
    }
    for [a, b] in pairs(forks) {
        if (a.node.mean() - b.node.mean()).abs() < MEAN_GAP {
            add(
                Tie,
                &[a, b],
                "contradicting beliefs at similar posterior means",
            );
        }
    }
    for hop in hops
        .iter()
        .filter(|hop| hop.node.belief.leaf && !hop.node.is_confident())
    {
        add(Gap, &[hop], "path ends at high-uncertainty leaf");
    }
    for siblings in by_parent(forks) {
        for pair in pairs(&siblings) {
            let [a, b] = pair.map(Visit::compound_confidence);
            if a.min(b) > COMPOUND_FLOOR && (a - b).abs() / a.max(b) < COMPOUND_RELATIVE_GAP {
                add(
                    Tie,
                    &pair,
                    "forked CONTRADICTS branches with comparable compound_confidence",
                );
            }
        }
    }
    found
}

fn pairs<'a>(visits: &[&'a Visit]) -> impl Iterator<Item = [&'a Visit; 2]> {
    let firsts = visits.iter().enumerate();
    firsts.flat_map(|(index, a)| visits.iter().skip(index + 1).map(move |b| [*a, *b]))
}

/// The forks of each parent, the parents in order of first appearance.
fn by_parent<'a>(forks: &[&'a Visit]) -> Vec<Vec<&'a Visit>> {
    let parent = |fork: &'a Visit| fork.fork_from().map(Node::id);
    let mut seen = HashSet::new();
    let parents = forks
        .iter()
        .map(|fork| parent(fork))
        .filter(|id| seen.insert(*id));
    parents
        .map(|id| {
            forks
                .iter()
                .copied()
                .filter(|fork| parent(fork) == id)
                .collect()
        })
        .collect()
}

fn verdict(walked: &Walked, impasses: &[Impasse]) -> ReasonVerdict {
    let has = |kind| impasses.iter().any(|impasse| impasse.kind == kind);
    if has(ImpasseKind::Tie) {
        ReasonVerdict::Contradictory
    } else if has(ImpasseKind::NoChange) || walked.seeds.is_empty() {
        ReasonVerdict::Insufficient
    } else if has(ImpasseKind::ConstraintFailure) {
        ReasonVerdict::Partial
    } else if !has(ImpasseKind::Gap) {
        ReasonVerdict::Sufficient
    } else if walked.hops.iter().any(|hop| hop.node.is_confident()) {
        ReasonVerdict::Partial
    } else {
        ReasonVerdict::Uncertain
    }
}

fn suggestion(id: &str, direction: Direction, note: &str) -> Suggestion {
    new!(Suggestion {
        belief_id: id.to_owned(),
        direction,
        note: note.to_owned(),
        owning_scope: None,
    })
}

fn suggestions(walked: &Walked, impasses: &[Impasse], named: &HashSet<&str>) -> Vec<Suggestion> {
    let nodes = walked.hops.iter().map(|hop| &hop.node);
    let mut rows: Vec<_> = nodes
        .filter(|node| node.is_confident() && !named.contains(node.id()))
        .map(|node| {
            suggestion(
                node.id(),
                Direction::Up,
                "confident hop on the answer chain",
            )
        })
        .collect();
    let mut seen = HashSet::new();
    for impasse in impasses {
        let unseen = impasse.belief_ids.iter().filter(|id| seen.insert(*id));
        rows.extend(unseen.map(|id| suggestion(id, Direction::Unsure, &impasse.note)));
    }
    rows
}

fn rejections(forks: &[&Visit], named: &HashSet<&str>) -> Vec<Suggestion> {
    let mut rows: Vec<Suggestion> = Vec::new();
    for (parent, child) in forks
        .iter()
        .filter_map(|fork| Some((fork.fork_from()?, &*fork.node)))
    {
        let (loser, winner) = if parent.mean() < child.mean() {
            (parent, child)
        } else {
            (child, parent)
        };
        let is_clear = winner.mean() - loser.mean() >= MEAN_GAP
            && winner.is_confident()
            && !loser.belief.locked
            && !named.contains(loser.id())
            && !named.contains(winner.id());
        if is_clear && rows.iter().all(|row| row.belief_id != loser.id()) {
            rows.push(suggestion(
                loser.id(),
                Direction::Down,
                "clearly loses a contradiction to a confident belief",
            ));
        }
    }
    rows
}
