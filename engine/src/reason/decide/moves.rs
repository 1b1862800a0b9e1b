//! How far feedback on one belief reaches.

use std::collections::HashSet;

use docket_events::{Direction, Double, Move, Signal, WeighedBelief, new};

use super::graph::{Graph, Node, factors};
use crate::Result;

const ROUNDS: usize = 3;
/// The most that one signal passes on, in all.
const ALLOWANCE: f64 = 3.0;
const AMOUNT_MIN: f64 = 0.05;

/// The feedback that applying a suggestion gives. A `?` gives none.
pub fn signal_of(direction: Direction) -> Option<Signal> {
    match direction {
        Direction::Up => Some(Signal::Used),
        Direction::Down => Some(Signal::Harmful),
        _ => None,
    }
}

/// What a signal brings its target.
pub fn own(target: &Node, signal: Signal) -> Move {
    moved(target, if signal == Signal::Used { 1.0 } else { -1.0 })
}

/// What the target's `own` move brings the beliefs around it, by id.
pub fn passed_on(graph: &impl Graph, mut target: Node, own: &Move) -> Result<Vec<Move>> {
    if own.held {
        return Ok(Vec::new());
    }
    // aelfrice recovers the earlier mean by undoing the move, which can change its last bit.
    let number = number_moved_by(&mut target.belief, own.amount.0);
    *number = (*number + 1.0) - 1.0;
    propagate(graph, target, own.amount.0)
}

/// Gives a belief its share, as the views will.
pub fn apply(belief: &mut WeighedBelief, moved: &Move) {
    if !moved.held {
        *number_moved_by(belief, moved.amount.0) += moved.amount.0.abs();
    }
}

fn number_moved_by(belief: &mut WeighedBelief, amount: f64) -> &mut f64 {
    if amount > 0.0 {
        &mut belief.alpha.0
    } else {
        &mut belief.beta.0
    }
}

fn moved(node: &Node, amount: f64) -> Move {
    new!(Move {
        belief: node.id().to_owned(),
        amount: Double(amount),
        held: node.belief.locked
    })
}

fn propagate(graph: &impl Graph, target: Node, amount: f64) -> Result<Vec<Move>> {
    let mut reached = HashSet::from([target.id().to_owned()]);
    let (mut frontier, mut moves, mut spent) = (vec![(target, amount)], Vec::new(), 0.0);
    for _ in 0..ROUNDS {
        for (id, offer) in offers(graph, &std::mem::take(&mut frontier))? {
            let size = offer.abs().min(ALLOWANCE - spent);
            if size < AMOUNT_MIN {
                break;
            }
            if !reached.contains(&id)
                && let Some(node) = graph.node(&id)?
            {
                let amount = size.copysign(offer);
                spent += size;
                reached.insert(id);
                moves.push(moved(&node, amount));
                frontier.push((node, amount));
            }
        }
    }
    moves.sort_by(|a, b| a.belief.cmp(&b.belief));
    Ok(moves)
}

/// What each edge from the frontier offers the belief that it reaches, largest first.
fn offers(graph: &impl Graph, frontier: &[(Node, f64)]) -> Result<Vec<(String, f64)>> {
    let mut offers = Vec::new();
    for (source, carried) in frontier {
        let mut edges = graph.edges_from(source.id())?;
        edges.sort_by(|a, b| a.kind.cmp(&b.kind));
        for edge in edges {
            let offer = (carried * factors(&edge).feedback) * source.mean();
            offers.push((edge.dst, offer));
        }
    }
    offers.sort_by(|(a_id, a), (b_id, b)| b.abs().total_cmp(&a.abs()).then_with(|| a_id.cmp(b_id)));
    Ok(offers)
}
