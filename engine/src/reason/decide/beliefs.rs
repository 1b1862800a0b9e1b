//! The events that state, link, mark and import beliefs.

use docket_events::log::Draft;
use docket_events::{
    BeliefAdded, BeliefImported, BeliefMarked, BeliefText, Digest, Edge, EdgeSet, Mark, NoText, new,
};
use docket_projections::{Belief, Finding, Review};

use super::statement::{self, FACT, LOCK, double};
use crate::text::mask;
use crate::{Error, Result};

/// A belief to add.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewBelief {
    /// What is believed.
    pub content: String,
    /// Its id. By default it is made from the content.
    pub id: Option<String>,
    /// The evidence for it: by default 3, or 9 if it is locked.
    pub alpha: Option<f64>,
    /// The evidence against it: by default 1, or 0.5 if it is locked.
    pub beta: Option<f64>,
    /// Whether feedback is to leave it as it is.
    pub locked: bool,
    /// The id of the finding that it was learned from, or the start of it.
    pub source: Option<String>,
    /// The files that it is about, from the top of the repository. By default, its source's.
    pub paths: Vec<String>,
}

impl NewBelief {
    /// A plain fact.
    pub fn new(content: impl Into<String>) -> Self {
        Self {
            content: content.into(),
            ..Self::default()
        }
    }

    /// The belief as it would be stored. `source` is the finding that it names, with its review.
    pub(crate) fn checked(&self, source: Option<(Review, Finding)>) -> Result<BeliefAdded> {
        let content = self.content.trim_start_matches('\u{feff}').trim();
        let content = content.replace("\r\n", "\n");
        if content.is_empty() {
            return Err(Error::input("the belief is empty").with_hint("say what is believed"));
        }
        let belief = (self.id.clone()).unwrap_or_else(|| statement::id_for(&content));
        let (alpha, beta) = if self.locked { LOCK } else { FACT };
        let (alpha, beta) = (self.alpha.unwrap_or(alpha), self.beta.unwrap_or(beta));
        statement::check_belief(&belief, &content, alpha, beta)?;
        let is_outside =
            |path: &&String| path.starts_with('/') || path.split('/').any(|it| it == "..");
        if let Some(path) = self.paths.iter().find(is_outside) {
            return Err(Error::input(format!("`{path}` is outside the repository")));
        }
        let id = source.as_ref().map(|(_, finding)| finding.id);
        let paths = match source.filter(|_| self.paths.is_empty()) {
            Some((review, finding)) => finding.path.map_or(review.paths, |path| vec![path]),
            None => self.paths.clone(),
        };
        Ok(new!(BeliefAdded {
            belief,
            alpha: double(alpha),
            beta: double(beta),
            locked: self.locked,
            source: id,
            paths,
            text: new!(BeliefText { content }),
        }))
    }
}

/// States a belief. If that only repeats the one that is `held`, it is at most locked.
pub fn add(new: &NewBelief, checked: &BeliefAdded, held: Option<Belief>) -> Result<Option<Draft>> {
    let Some(held) = held.filter(|held| !held.retired) else {
        return Ok(Some(Draft::new(checked.clone())));
    };
    let is_repeat = held.content == mask(&checked.text.content)
        && new.alpha.is_none_or(|alpha| alpha == held.alpha)
        && new.beta.is_none_or(|beta| beta == held.beta)
        && (checked.source.is_none() || checked.source == held.source)
        && (checked.paths.is_empty() || checked.paths == held.paths);
    if is_repeat {
        return Ok(mark(&held, Mark::Locked).filter(|_| new.locked));
    }
    Err(Error::input(format!(
        "the belief `{}` exists, with other words, evidence, source or paths",
        held.id
    ))
    .with_hint("move it with `docket feedback`, or retire it and add it again"))
}

/// Marks a belief, unless it bears the mark already.
pub fn mark(held: &Belief, mark: Mark) -> Option<Draft> {
    let is_so = match mark {
        Mark::Retired => held.retired,
        Mark::Locked => held.locked && held.locked_until.is_none(),
        _ => !held.locked,
    };
    let (belief, text) = (held.id.clone(), NoText::default());
    (!is_so).then(|| Draft::new(new!(BeliefMarked { belief, mark, text })))
}

/// Sets an edge, unless it is among those that leave its source already.
pub fn link(edge: Edge, held: &[Edge]) -> Option<Draft> {
    (!held.contains(&edge)).then(|| {
        Draft::new(new!(EdgeSet {
            edge,
            removed: false,
            imported: false,
            store: None,
            text: NoText::default(),
        }))
    })
}

/// Some of a graph's beliefs and edges.
pub type Rows<Belief, Edge> = (Vec<Belief>, Vec<Edge>);

/// Imports what has `changed` in a graph, and removes what is `gone` from its `store`.
pub fn import(
    changed: Rows<&BeliefImported, &Edge>,
    gone: Rows<BeliefImported, Edge>,
    store: Option<Digest>,
) -> impl Iterator<Item = Draft> {
    let beliefs = changed.0.into_iter().cloned().chain(gone.0);
    let edges = changed.1.into_iter().map(|edge| (edge.clone(), false));
    let edges = edges.chain(gone.1.into_iter().map(|edge| (edge, true)));
    let edges = edges.map(move |(edge, removed)| {
        Draft::new(new!(EdgeSet {
            edge,
            removed,
            imported: true,
            store,
            text: NoText::default(),
        }))
    });
    beliefs.map(Draft::new).chain(edges)
}
