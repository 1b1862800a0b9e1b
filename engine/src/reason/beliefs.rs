//! Stating, linking, locking, retiring and listing beliefs.

use std::ops::ControlFlow;

use docket_events::{EdgeType, Mark};
use docket_projections::{Belief, BeliefHistory, Horizon, Link};

use super::decide::{beliefs, statement};
use super::{NewBelief, lookup};
use crate::{Docket, Error, Result};

impl Docket {
    /// Adds a belief. One that is already there keeps its evidence, and is locked if asked.
    pub fn add_belief(&self, new: &NewBelief) -> Result<Belief> {
        let id = self.write(|snapshot| {
            let source = (new.source.as_ref()).map(|typed| crate::lookup::finding(snapshot, typed));
            let checked = new.checked(source.transpose()?)?;
            let held = snapshot.current_belief(&checked.belief)?;
            Ok((beliefs::add(new, &checked, held)?, checked.belief))
        })?;
        self.recorded_belief(&id)
    }

    /// Makes an edge from one belief to another, or gives it a new weight.
    pub fn link_beliefs(&self, src: &str, dst: &str, kind: EdgeType, weight: f64) -> Result<Link> {
        if weight < 0.0 {
            return Err(Error::input(format!(
                "the weight is {weight}, but it must not be negative"
            )));
        }
        self.write(|snapshot| {
            let id = |typed| lookup::belief(snapshot, typed).map(|belief| belief.id);
            let edge = statement::edge(id(src)?, id(dst)?, kind.to_string(), weight)?;
            let (link, held) = (Link::of(&edge), snapshot.edges_from(&edge.src)?);
            Ok((beliefs::link(edge, &held), link))
        })
    }

    /// Locks, unlocks or retires a belief, given its id or the start of it.
    pub fn mark_belief(&self, belief: &str, mark: Mark) -> Result<Belief> {
        let id = self.write(|snapshot| {
            let held = match mark {
                Mark::Retired => lookup::any_belief(snapshot, belief)?,
                _ => lookup::belief(snapshot, belief)?,
            };
            Ok((beliefs::mark(&held, mark), held.id))
        })?;
        self.recorded_belief(&id)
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

    pub(super) fn recorded_belief(&self, id: &str) -> Result<Belief> {
        (self.store).read(Horizon::Now, |snapshot| lookup::any_belief(snapshot, id))
    }
}
