//! The events that move beliefs: feedback, and what becomes of a call's suggested updates.

use std::collections::HashMap;

use docket_events::log::Draft;
use docket_events::{Edge, FeedbackGiven, ReasonText, Signal, UpdateDismissed, UpdateRef, new};
use docket_projections::Update;

use super::graph::{Graph, Node};
use super::moves::{self, signal_of};
use crate::text::checked_reason;
use crate::{Error, Result};

/// How feedback is given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FeedbackOptions {
    /// Why it is given.
    pub reason: Option<String>,
    /// Move the target alone, and pass nothing on along its edges.
    pub no_propagation: bool,
    /// Move the target even if it is locked.
    pub ignore_lock: bool,
}

/// A graph, with the moves that are decided but not yet appended.
pub struct Moved<G> {
    graph: G,
    nodes: HashMap<String, Node>,
}

impl<G: Graph> Graph for Moved<G> {
    fn node(&self, id: &str) -> Result<Option<Node>> {
        let moved = self.nodes.get(id).cloned();
        moved.map_or_else(|| self.graph.node(id), |node| Ok(Some(node)))
    }

    fn edges_from(&self, id: &str) -> Result<Vec<Edge>> {
        self.graph.edges_from(id)
    }

    fn superseding(&self, id: &str) -> Result<Vec<Edge>> {
        self.graph.superseding(id)
    }
}

impl<G: Graph> Moved<G> {
    pub fn new(graph: G) -> Self {
        let nodes = HashMap::new();
        Self { graph, nodes }
    }

    /// Gives a signal, perhaps to apply an `update`. `None` if the belief is missing.
    pub fn give(
        &mut self,
        (belief, signal): (&str, Signal),
        update: Option<&Update>,
        options: &FeedbackOptions,
    ) -> Result<Option<Draft>> {
        let Some(mut target) = self.node(belief)? else {
            return Ok(None);
        };
        target.belief.locked &= !options.ignore_lock;
        let own = moves::own(&target, signal);
        let mut moves = vec![own.clone()];
        if !options.no_propagation {
            moves.extend(moves::passed_on(self, target, &own)?);
        }
        for moved in &moves {
            if let Some(mut node) = self.node(&moved.belief)? {
                moves::apply(&mut node.belief, moved);
                self.nodes.insert(moved.belief.clone(), node);
            }
        }
        Ok(Some(Draft::new(new!(FeedbackGiven {
            belief: belief.to_owned(),
            signal,
            update: update.map(cited),
            propagated: !options.no_propagation,
            moves,
            text: reason_text(options.reason.as_deref())?,
        }))))
    }

    /// Gives the feedback that an update suggests.
    pub fn apply(&mut self, update: &Update, options: &FeedbackOptions) -> Result<Draft> {
        let Update { id, belief_id, .. } = update;
        let dismiss = format!("close it with `docket updates dismiss {id}`");
        if let Some(scope) = &update.owning_scope {
            let refusal = format!("the update {id} is for a foreign belief, which `{scope}` owns");
            return Err(Error::refused(refusal)
                .with_hint(format!("give the feedback there, and {dismiss}")));
        }
        let signal = signal_of(update.direction).ok_or_else(|| {
            Error::refused(format!(
                "the update {id} is a `?`, which has no direction to apply"
            ))
            .with_hint(format!("decide with `docket feedback`, and {dismiss}"))
        })?;
        let given = self.give((belief_id, signal), Some(update), options)?;
        given.ok_or_else(|| {
            Error::input(format!(
                "the update {id} is for the belief `{belief_id}`, which is missing or retired"
            ))
            .with_hint(format!(
                "bring it in with `docket import aelfrice`, or {dismiss}"
            ))
        })
    }
}

pub fn dismiss(update: &Update, reason: Option<&str>) -> Result<Draft> {
    let (update, text) = (cited(update), reason_text(reason)?);
    Ok(Draft::new(new!(UpdateDismissed { update, text })))
}

fn cited(&Update { call, id, .. }: &Update) -> UpdateRef {
    new!(UpdateRef { call, id })
}

fn reason_text(reason: Option<&str>) -> Result<ReasonText> {
    let reason = reason.map(checked_reason).transpose()?.unwrap_or_default();
    Ok(new!(ReasonText { reason }))
}
