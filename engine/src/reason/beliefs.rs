//! Stating, linking, locking, retiring and listing beliefs.

use std::ops::ControlFlow;

use docket_events::log::Draft;
use docket_events::{BeliefAdded, BeliefMarked, EdgeSet, EdgeType, Mark, make};
use docket_projections::{Belief, BeliefHistory, Horizon, Link};

use super::decide::statement::{self, FACT, LOCK, double};
use super::lookup;
use crate::text::mask::mask;
use crate::{Docket, Error, Result};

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
}

impl NewBelief {
    /// A plain fact.
    pub fn new(content: impl Into<String>) -> Self {
        Self {
            content: content.into(),
            ..Self::default()
        }
    }

    /// Whether stating this would only repeat a belief that is in use.
    fn repeats(&self, held: &Belief, content: &str) -> bool {
        held.content == mask(content)
            && self.alpha.is_none_or(|alpha| alpha == held.alpha)
            && self.beta.is_none_or(|beta| beta == held.beta)
    }
}

impl Docket {
    /// Adds a belief. One that is already there keeps its evidence, and is locked if asked.
    pub fn add_belief(&self, new: &NewBelief) -> Result<Belief> {
        let content = new
            .content
            .trim_start_matches('\u{feff}')
            .trim()
            .replace("\r\n", "\n");
        if content.is_empty() {
            return Err(Error::input("the belief is empty").with_hint("say what is believed"));
        }
        let id = new
            .id
            .clone()
            .unwrap_or_else(|| statement::id_for(&content));
        let (alpha, beta) = if new.locked { LOCK } else { FACT };
        let (alpha, beta) = (new.alpha.unwrap_or(alpha), new.beta.unwrap_or(beta));
        statement::check_belief(&id, &content, alpha, beta)?;
        self.store.write(self.actor()?, |snapshot| {
            let draft = match snapshot.current_belief(&id)?.filter(|held| !held.retired) {
                None => Some(Draft::new(make!(BeliefAdded {
                    belief: id.clone(),
                    alpha: double(alpha),
                    beta: double(beta),
                    locked: new.locked,
                    text.content: content.clone(),
                }))),
                Some(held) if new.repeats(&held, &content) => {
                    marking(&held, Mark::Locked).filter(|_| new.locked)
                }
                Some(_) => {
                    return Err(Error::input(format!(
                        "the belief `{id}` exists, with other words or evidence"
                    ))
                    .with_hint("move it with `docket feedback`, or retire it and add it again"));
                }
            };
            Ok((draft, ()))
        })?;
        self.store
            .read(Horizon::Now, |snapshot| lookup::any_belief(snapshot, &id))
    }

    /// Makes an edge from one belief to another, or gives it a new weight.
    pub fn link_beliefs(&self, src: &str, dst: &str, kind: EdgeType, weight: f64) -> Result<Link> {
        if weight < 0.0 {
            return Err(Error::input(format!(
                "the weight is {weight}, but it must not be negative"
            )));
        }
        self.store.write(self.actor()?, |snapshot| {
            let (src, dst) = (
                lookup::belief(snapshot, src)?.id,
                lookup::belief(snapshot, dst)?.id,
            );
            let edge = statement::edge(src.clone(), dst.clone(), kind.to_string(), weight)?;
            let link = make!(Link {
                src,
                dst,
                kind: kind.to_string(),
                weight: edge.weight.0
            });
            let is_new = !snapshot.edges_from(&edge.src)?.contains(&edge);
            Ok((is_new.then(|| Draft::new(make!(EdgeSet { edge }))), link))
        })
    }

    /// Locks, unlocks or retires a belief, given its id or the start of it.
    pub fn mark_belief(&self, belief: &str, mark: Mark) -> Result<Belief> {
        let id = self.store.write(self.actor()?, |snapshot| {
            let held = match mark {
                Mark::Retired => lookup::any_belief(snapshot, belief)?,
                _ => lookup::belief(snapshot, belief)?,
            };
            Ok((marking(&held, mark), held.id))
        })?;
        self.store
            .read(Horizon::Now, |snapshot| lookup::any_belief(snapshot, &id))
    }

    /// A belief, its edges, and how its evidence moved.
    pub fn belief(&self, belief: &str) -> Result<BeliefHistory> {
        self.read(|snapshot| {
            lookup::find_belief_history(snapshot, belief)?.ok_or_else(|| lookup::no_belief(belief))
        })
    }

    /// The beliefs that are in use, by id.
    pub fn beliefs(&self) -> Result<Vec<Belief>> {
        self.read(|snapshot| {
            let mut beliefs = Vec::new();
            let keep = |belief| {
                beliefs.push(belief);
                ControlFlow::Continue(())
            };
            lookup::each_belief(snapshot, |belief| !belief.retired, keep)?;
            Ok(beliefs)
        })
    }
}

/// The event for a mark, unless the belief bears it already.
fn marking(held: &Belief, mark: Mark) -> Option<Draft> {
    let is_so = match mark {
        Mark::Retired => held.retired,
        Mark::Locked => held.locked && held.locked_until.is_none(),
        _ => !held.locked,
    };
    (!is_so).then(|| {
        Draft::new(make!(BeliefMarked {
            belief: held.id.clone(),
            mark
        }))
    })
}
