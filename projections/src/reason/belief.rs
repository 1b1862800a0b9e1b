//! A belief and an edge, each as a fold of the events that change it.

use std::borrow::Borrow;

use chrono::{DateTime, Utc};
use docket_events::{BeliefImported, Body, Edge, EdgeSet, Mark, UpdateRef};
use serde::Serialize;
use uuid::Uuid;

use crate::{Mention, Result, Stored};

/// Something that the project has learned, with the evidence for and against it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Belief {
    /// Its id.
    pub id: String,
    /// What is believed.
    pub content: String,
    /// The evidence for it.
    pub alpha: f64,
    /// The evidence against it.
    pub beta: f64,
    /// Whether feedback leaves it as it is.
    pub locked: bool,
    /// When an imported lock ends by itself.
    pub locked_until: Option<DateTime<Utc>>,
    /// Whether it counts as missing.
    pub retired: bool,
    /// The finding that it was learned from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Uuid>,
    /// The files that it is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Its latest import.
    #[doc(hidden)]
    #[serde(skip)]
    pub imported: Option<Box<BeliefImported>>,
}

/// The two numbers of a belief.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// For it.
    pub alpha: f64,
    /// Against it.
    pub beta: f64,
}

/// One event that set or moved a belief's evidence, or would have but for a lock.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EvidenceChange {
    /// The event.
    pub event: Uuid,
    /// When it happened.
    pub at: DateTime<Utc>,
    /// Who caused it.
    pub actor: String,
    /// `added`, `imported`, `used` or `harmful`.
    pub cause: &'static str,
    /// The belief that got the feedback, if this one only got a share of it.
    pub propagated_from: Option<String>,
    /// The call whose suggestion was applied.
    pub call: Option<Uuid>,
    /// That suggestion.
    pub update: Option<Uuid>,
    /// The evidence before; none for a new belief.
    pub before: Option<Evidence>,
    /// The evidence after.
    pub after: Evidence,
}

/// A belief, its edges, and how its evidence came to be.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BeliefHistory {
    /// The belief.
    #[serde(flatten)]
    pub belief: Belief,
    /// The edges that leave or reach it.
    pub edges: Vec<Link>,
    /// Each change to its evidence, oldest first.
    pub history: Vec<EvidenceChange>,
}

/// An edge between two beliefs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// The belief that it leaves.
    pub src: String,
    /// The belief that it reaches.
    pub dst: String,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: String,
    /// Orders edges of one type.
    pub weight: f64,
}

impl Belief {
    /// The belief as it counts at a time, by which its lock may have ended.
    #[doc(hidden)]
    pub fn at(mut self, time: DateTime<Utc>) -> Self {
        self.locked &= self.locked_until.is_none_or(|until| until > time);
        self
    }

    /// `events` are in fold order, without feedback that lost its update to an earlier event.
    pub(crate) fn fold(id: &str, events: &[impl Borrow<Stored>]) -> Option<Self> {
        let step = |belief, stored: &_| Self::evolve(belief, id, Borrow::<Stored>::borrow(stored));
        events.iter().fold(None, step)
    }

    /// The steps of [`Belief::fold`] that concern the evidence.
    pub(crate) fn changes(id: &str, events: &[Stored]) -> Vec<EvidenceChange> {
        let (mut belief, mut changes) = (None, Vec::new());
        for stored in events {
            let before = belief.as_ref().map(Self::evidence);
            belief = Self::evolve(belief, id, stored);
            let Some(after) = belief.as_ref().map(Self::evidence) else {
                continue;
            };
            let (cause, target) = match &stored.body {
                Some(Body::FeedbackGiven(given)) => (given.signal.as_str(), Some(&given.belief)),
                _ if before == Some(after) => continue,
                Some(Body::BeliefImported(_)) => ("imported", None),
                _ => ("added", None),
            };
            changes.push(EvidenceChange {
                event: stored.event.id,
                at: stored.event.at,
                actor: stored.event.actor.clone(),
                cause,
                propagated_from: target.filter(|target| *target != id).cloned(),
                call: stored.resolves().map(|update| update.call),
                update: stored.resolves().map(|update| update.id),
                before,
                after,
            });
        }
        changes
    }

    fn evidence(&self) -> Evidence {
        Evidence {
            alpha: self.alpha,
            beta: self.beta,
        }
    }

    fn evolve(belief: Option<Self>, id: &str, stored: &Stored) -> Option<Self> {
        match (&stored.body, belief) {
            (Some(Body::BeliefAdded(added)), old)
                if added.belief == id && old.as_ref().is_none_or(|old| old.retired) =>
            {
                Some(Self {
                    id: id.to_owned(),
                    content: added.text.content.clone(),
                    alpha: added.alpha.0,
                    beta: added.beta.0,
                    locked: added.locked,
                    source: added.source,
                    paths: added.paths.clone(),
                    imported: old.and_then(|old| old.imported),
                    ..Self::default()
                })
            }
            (Some(Body::BeliefImported(new)), old) if new.belief == id => {
                Some(old.unwrap_or_default().importing(new))
            }
            (Some(Body::BeliefMarked(marked)), Some(mut belief)) if marked.belief == id => {
                if marked.mark == Mark::Retired {
                    belief.retired = true;
                } else {
                    (belief.locked, belief.locked_until) = (marked.mark == Mark::Locked, None);
                }
                Some(belief)
            }
            (Some(Body::FeedbackGiven(given)), Some(mut belief)) => {
                for moved in given
                    .moves
                    .iter()
                    .filter(|moved| moved.belief == id && !moved.held)
                {
                    match moved.amount.0 {
                        amount if amount > 0.0 => belief.alpha += amount,
                        amount => belief.beta += amount.abs(),
                    }
                }
                Some(belief)
            }
            (_, belief) => belief,
        }
    }

    /// Takes only what the source changed, so that what was done here since then survives.
    fn importing(mut self, new: &BeliefImported) -> Self {
        let old = self.imported.replace(Box::new(new.clone()));
        let old = old.as_deref();
        self.id.clone_from(&new.belief);
        if old.is_none_or(|old| old.text != new.text) {
            self.content.clone_from(&new.text.content);
        }
        if old.is_none_or(|old| (old.alpha, old.beta) != (new.alpha, new.beta)) {
            (self.alpha, self.beta) = (new.alpha.0, new.beta.0);
        }
        if old.is_none_or(|old| (old.locked, old.locked_until) != (new.locked, new.locked_until)) {
            (self.locked, self.locked_until) = (new.locked, new.locked_until);
        }
        if old.is_none_or(|old| old.retired != new.retired) {
            self.retired = new.retired;
        }
        self
    }
}

/// The events that count for a belief: all but feedback whose update was resolved before it.
pub(super) fn effective_events<S: Borrow<Stored>>(
    id: &str,
    history: impl Fn(Mention) -> Result<Vec<S>>,
) -> Result<Vec<S>> {
    let first_resolution = |update: UpdateRef| -> Result<Option<u64>> {
        let rivals = history(Mention::resolution(update))?;
        let mut rivals = rivals.iter().map(S::borrow);
        let first = rivals.find(|rival| rival.resolves() == Some(update));
        Ok(first.map(|first| first.position))
    };
    let mut events = Vec::new();
    for event in history(Mention::belief(id))? {
        let stored = event.borrow();
        let is_first = match stored.resolves() {
            Some(update) => first_resolution(update)? == Some(stored.position),
            None => true,
        };
        if is_first && stored.beliefs().contains(&id) {
            events.push(event);
        }
    }
    Ok(events)
}

/// What the events of one edge come to.
#[derive(Default)]
pub(crate) struct EdgeState<'a> {
    /// `None` if the edge is gone.
    pub weight: Option<f64>,
    pub imported: Option<&'a EdgeSet>,
}

impl<'a> EdgeState<'a> {
    pub fn fold(edge: &Edge, events: impl IntoIterator<Item = &'a Stored>) -> Self {
        let weight = |set: &EdgeSet| (!set.removed).then_some(set.edge.weight.0);
        let mut state = Self::default();
        for stored in events {
            let Some(Body::EdgeSet(set)) = &stored.body else {
                continue;
            };
            if (&set.edge.src, &set.edge.dst, &set.edge.kind) != (&edge.src, &edge.dst, &edge.kind)
            {
                continue;
            }
            if !(set.imported && state.imported.replace(set).map(weight) == Some(weight(set))) {
                state.weight = weight(set);
            }
        }
        state
    }
}

impl Link {
    #[doc(hidden)]
    pub fn of(edge: &Edge) -> Self {
        Self {
            src: edge.src.clone(),
            dst: edge.dst.clone(),
            kind: edge.kind.clone(),
            weight: edge.weight.0,
        }
    }

    pub(crate) fn fold(edge: &Edge, events: &[Stored]) -> Option<Self> {
        Some(Self {
            weight: EdgeState::fold(edge, events).weight?,
            ..Self::of(edge)
        })
    }
}
