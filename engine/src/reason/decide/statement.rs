//! What a belief or an edge must be like, and the file that holds a graph of them.

use std::collections::{HashMap, HashSet};

use docket_events::{BeliefImported, BeliefText, Digest, Double, Edge, EdgeType, new};
use serde::Deserialize;

use crate::text::mask;
use crate::{Error, Result};

pub const ID_BYTES_MAX: usize = 1024;
pub const CONTENT_BYTES_MAX: usize = 1 << 20;
/// The evidence for and against a plain fact that someone states.
pub const FACT: (f64, f64) = (3.0, 1.0);
/// The same for a belief that starts locked.
pub const LOCK: (f64, f64) = (9.0, 0.5);

/// Beliefs and edges to import.
#[derive(Debug, Default)]
pub struct ImportedGraph {
    pub beliefs: Vec<BeliefImported>,
    pub edges: Vec<Edge>,
    /// The aelfrice store that they are the whole of. Its edges may name missing beliefs.
    pub store: Option<Digest>,
}

/// The id of a belief that was given none, which is the same in every clone.
pub fn id_for(content: &str) -> String {
    format!("{:016x}", Digest::of(&*mask(content)).leading_u64())
}

pub fn check_id(id: &str) -> Result<()> {
    if id.is_empty() || id.len() > ID_BYTES_MAX || id.contains('\0') {
        return Err(Error::input(format!(
            "a belief's id must be 1 to {ID_BYTES_MAX} bytes, without a NUL"
        )));
    }
    Ok(())
}

pub fn check_belief(id: &str, content: &str, alpha: f64, beta: f64) -> Result<()> {
    check_id(id)?;
    if content.len() > CONTENT_BYTES_MAX {
        return Err(Error::input(format!(
            "the belief is over {} MiB",
            CONTENT_BYTES_MAX >> 20
        )));
    }
    for (name, number) in [
        ("alpha", alpha),
        ("beta", beta),
        ("alpha + beta", alpha + beta),
    ] {
        if !(number.is_finite() && number >= 0.0) {
            return Err(Error::input(format!(
                "{name} is {number:?}, but evidence must be finite and not negative"
            )));
        }
    }
    Ok(())
}

/// A number to store. Adding zero turns -0 into 0, as the views would.
pub fn double(number: f64) -> Double {
    Double(number + 0.0)
}

pub fn edge(src: String, dst: String, kind: String, weight: f64) -> Result<Edge> {
    check_id(&src).and(check_id(&dst))?;
    if !weight.is_finite() {
        return Err(Error::input(format!(
            "the weight is {weight}, but it must be finite"
        )));
    }
    Ok(new!(Edge {
        src,
        dst,
        kind,
        weight: double(weight)
    }))
}

/// An edge type in any letter case, with hyphens or underscores.
pub fn edge_type(word: &str) -> Result<EdgeType> {
    word.replace('-', "_")
        .parse()
        .map_err(|cause| Error::caused_by(cause).at("unknown edge type"))
}

/// A belief as it will be stored, so that a later import can be compared with it.
pub fn imported(id: String, content: &str, alpha: f64, beta: f64) -> Result<BeliefImported> {
    check_belief(&id, content, alpha, beta)?;
    let content = mask(content).into_owned();
    Ok(new!(BeliefImported {
        belief: id,
        alpha: double(alpha),
        beta: double(beta),
        locked: false,
        locked_until: None,
        retired: false,
        store: None,
        text: new!(BeliefText { content }),
    }))
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `beliefs` and `edges`")]
struct File {
    beliefs: Option<Vec<FileBelief>>,
    edges: Option<Vec<FileEdge>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a belief with `id` and `content`")]
struct FileBelief {
    id: String,
    content: String,
    alpha: Option<f64>,
    beta: Option<f64>,
    #[serde(default)]
    locked: bool,
    #[serde(default)]
    retired: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "an edge with `src`, `dst` and `type`")]
struct FileEdge {
    src: String,
    dst: String,
    #[serde(rename = "type")]
    kind: String,
    weight: Option<f64>,
}

/// Reads `{"beliefs":[…],"edges":[…]}`. A row may be repeated, but not contradicted.
pub fn read_graph(json: &str) -> Result<ImportedGraph> {
    let unreadable = |error: Error| {
        error
            .at("this is not a belief graph")
            .with_hint("`docket import beliefs --help` shows the form")
    };
    let file: File = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|cause| unreadable(Error::caused_by(cause)))?;
    if file.beliefs.is_none() && file.edges.is_none() {
        return Err(unreadable(Error::input(
            "it has neither `beliefs` nor `edges`",
        )));
    }
    let mut source = ImportedGraph::default();
    for (number, row) in (1..).zip(file.beliefs.unwrap_or_default()) {
        let (alpha, beta) = if row.locked { LOCK } else { FACT };
        let mut belief = imported(
            row.id,
            &row.content,
            row.alpha.unwrap_or(alpha),
            row.beta.unwrap_or(beta),
        )
        .map_err(|error| error.at(format_args!("belief {number}")))?;
        (belief.locked, belief.retired) = (row.locked, row.retired);
        source.beliefs.push(belief);
    }
    for (number, row) in (1..).zip(file.edges.unwrap_or_default()) {
        let made = edge_type(&row.kind).and_then(|kind| {
            edge(
                row.src,
                row.dst,
                kind.to_string(),
                row.weight.unwrap_or(1.0),
            )
        });
        source
            .edges
            .push(made.map_err(|error| error.at(format_args!("edge {number}")))?);
    }
    source.without_repeats()
}

pub fn edge_key(edge: &Edge) -> (&str, &str, &str) {
    (&edge.src, &edge.dst, &edge.kind)
}

impl ImportedGraph {
    pub fn without_repeats(mut self) -> Result<Self> {
        let repeated = repeats("belief", &self.beliefs, |belief| &belief.belief)?;
        drop_rows(&mut self.beliefs, &repeated);
        let repeated = repeats("edge", &self.edges, edge_key)?;
        drop_rows(&mut self.edges, &repeated);
        Ok(self)
    }
}

/// The numbers, from 1, of the rows that repeat an earlier one.
fn repeats<'a, T: PartialEq, K: Eq + std::hash::Hash>(
    what: &str,
    rows: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Result<HashSet<usize>> {
    let (mut firsts, mut repeats) = (HashMap::new(), HashSet::new());
    for (number, row) in (1..).zip(rows) {
        let (first, earlier) = *firsts.entry(key(row)).or_insert((number, row));
        if earlier != row {
            return Err(Error::input(format!(
                "{what} {number} is a duplicate of {what} {first}, with other values"
            )));
        }
        repeats.extend((first != number).then_some(number));
    }
    Ok(repeats)
}

fn drop_rows<T>(rows: &mut Vec<T>, numbers: &HashSet<usize>) {
    let mut number = 0;
    rows.retain(|_| {
        number += 1;
        !numbers.contains(&number)
    });
}
