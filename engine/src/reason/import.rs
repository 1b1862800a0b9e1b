//! Brings in the beliefs and edges that changed since they were last imported.

use std::collections::HashSet;
use std::path::Path;

use docket_events::{BeliefImported, Edge};
use docket_projections::{Snapshot, import_digest};
use serde::Serialize;

use super::aelfrice;
use super::decide::beliefs::{self, Rows};
use super::decide::statement::{ImportedGraph, edge_key, read_graph};
use crate::{Docket, Error, Result};

/// What an import of beliefs did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GraphImport {
    /// The beliefs that were new or changed.
    pub beliefs: usize,
    /// The edges that were new or changed.
    pub edges: usize,
    /// The beliefs and edges that are gone from the store since its last import.
    pub removed: usize,
    /// The beliefs and edges that were as last imported.
    pub unchanged: usize,
}

impl Docket {
    /// Imports `{"beliefs":[…],"edges":[…]}`: all that changed since the last time, or nothing.
    pub fn import_beliefs(&self, json: &str) -> Result<GraphImport> {
        self.import_graph(&read_graph(json)?)
    }

    /// Imports aelfrice's SQLite store in the same way, and leaves its folder untouched.
    pub fn import_aelfrice(&self, file: impl AsRef<Path>) -> Result<GraphImport> {
        self.import_graph(&aelfrice::read(file.as_ref())?)
    }

    fn import_graph(&self, source: &ImportedGraph) -> Result<GraphImport> {
        let _task = self.task("importing beliefs", None);
        self.write(|snapshot| {
            let (gone, changed) = (gone(snapshot, source)?, changed(snapshot, source)?);
            let (beliefs, edges) = (changed.0.len(), changed.1.len());
            let counts = GraphImport {
                beliefs,
                edges,
                removed: gone.0.len() + gone.1.len(),
                unchanged: source.beliefs.len() + source.edges.len() - beliefs - edges,
            };
            Ok((beliefs::import(changed, gone, source.store), counts))
        })
    }
}

fn belief_ids(source: &ImportedGraph) -> HashSet<&str> {
    source
        .beliefs
        .iter()
        .map(|belief| belief.belief.as_str())
        .collect()
}

fn changed<'a>(
    snapshot: &Snapshot,
    source: &'a ImportedGraph,
) -> Result<Rows<&'a BeliefImported, &'a Edge>> {
    let (mut beliefs, mut edges, ids) = (Vec::new(), Vec::new(), belief_ids(source));
    for belief in &source.beliefs {
        if snapshot.imported_belief(&belief.belief)? != Some(import_digest(belief)) {
            beliefs.push(belief);
        }
    }
    for edge in &source.edges {
        for end in [&edge.src, &edge.dst] {
            if source.store.is_none()
                && !ids.contains(end.as_str())
                && snapshot.current_belief(end)?.is_none()
            {
                let (src, dst, kind) = edge_key(edge);
                return Err(Error::input(format!(
                    "the edge `{src}` {kind} `{dst}` names an unknown belief, `{end}`"
                ))
                .with_hint("add that belief to the file, or take the edge out"));
            }
        }
        if snapshot.imported_weight(edge)? != Some(edge.weight.0) {
            edges.push(edge);
        }
    }
    Ok((beliefs, edges))
}

/// What was imported from this store and is no longer in it. Such a belief is retired.
fn gone(snapshot: &Snapshot, source: &ImportedGraph) -> Result<Rows<BeliefImported, Edge>> {
    let Some(store) = &source.store else {
        return Ok(Default::default());
    };
    let (earlier_ids, mut edges) = snapshot.imported_from(store)?;
    let (ids, mut beliefs) = (belief_ids(source), Vec::new());
    for id in earlier_ids.iter().filter(|id| !ids.contains(id.as_str())) {
        if let Some(mut last) = snapshot.belief(id)?.and_then(|belief| belief.imported) {
            last.retired = true;
            beliefs.push(*last);
        }
    }
    let keys: HashSet<_> = source.edges.iter().map(edge_key).collect();
    edges.retain(|edge| !keys.contains(&edge_key(edge)));
    Ok((beliefs, edges))
}
