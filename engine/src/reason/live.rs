//! The views, as the graph that the rules read.

use chrono::{DateTime, Utc};
use docket_events::{Double, Edge, EdgeType, WeighedBelief, new};
use docket_projections::{Horizon, Snapshot};

use super::decide::{Graph, Node};
use crate::Result;

/// The graph as it is now.
pub struct Live<'a> {
    snapshot: &'a Snapshot<'a>,
    now: DateTime<Utc>,
}

impl<'a> Live<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>) -> Self {
        let now = Utc::now();
        Self { snapshot, now }
    }
}

impl Graph for Live<'_> {
    fn node(&self, id: &str) -> Result<Option<Node>> {
        let current = self
            .snapshot
            .current_belief(id)?
            .filter(|belief| !belief.retired);
        let Some(belief) = current.map(|belief| belief.at(self.now)) else {
            return Ok(None);
        };
        Ok(Some(Node {
            belief: new!(WeighedBelief {
                id: belief.id,
                alpha: Double(belief.alpha),
                beta: Double(belief.beta),
                locked: belief.locked,
                leaf: !self.snapshot.has_edge_from(id)?,
                stale: !self
                    .snapshot
                    .edges_to(id, EdgeType::PotentiallyStale.as_str())?
                    .is_empty(),
            }),
            content: belief.content,
        }))
    }

    fn edges_from(&self, id: &str) -> Result<Vec<Edge>> {
        Ok(self.snapshot.edges_from(id)?)
    }

    fn superseding(&self, id: &str) -> Result<Vec<Edge>> {
        Ok(self.snapshot.edges_to(id, EdgeType::Supersedes.as_str())?)
    }
}

/// The time at which a reading stands, which decides whether a lock has ended.
pub(super) fn moment(snapshot: &Snapshot) -> Result<DateTime<Utc>> {
    Ok(match snapshot.horizon() {
        Horizon::Time(time) => time,
        Horizon::Position(position) => snapshot.event_at(position)?.event.at,
        _ => Utc::now(),
    })
}
