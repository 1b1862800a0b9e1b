//! Reading the record while doubting the events that no signature covers.

use std::fmt;
use std::rc::Rc;

use docket_events::{Body, Change, Outcome, Ruling};
use uuid::Uuid;

use crate::{Mention, Result, Review, Snapshot, Stored};

/// Knows how far each actor has signed each chain.
pub trait Trust {
    /// The last `seq` of `origin` that a good signature by `actor` covers; 0 if none does.
    fn signed_through(&self, snapshot: &Snapshot, origin: Uuid, actor: &str) -> Result<u64>;
}

/// What becomes of events that are not signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsigned {
    Ignored,
    /// Their findings and upholding rulings count, in the reviews of a diff.
    FindingsCount,
}

#[derive(Clone)]
pub(crate) struct Doubt {
    trust: Rc<dyn Trust>,
    unsigned: Unsigned,
}

impl fmt::Debug for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.unsigned.fmt(f)
    }
}

impl Snapshot<'_> {
    /// Runs `work`, during which reviews and commits are folded from signed events only.
    pub fn signed_only<T>(
        &self,
        trust: Rc<dyn Trust>,
        unsigned: Unsigned,
        work: impl FnOnce() -> T,
    ) -> T {
        let before = self.doubt.replace(Some(Doubt { trust, unsigned }));
        let done = work();
        self.doubt.replace(before);
        done
    }

    pub(crate) fn believes_position(&self, position: u64) -> Result<bool> {
        Ok(self.doubt.borrow().is_none() || self.is_believed(&self.event_at(position)?)?)
    }

    pub(crate) fn believed(&self, events: Vec<Stored>) -> Result<Vec<Stored>> {
        if self.doubt.borrow().is_none() {
            return Ok(events);
        }
        let mut believed = Vec::new();
        for stored in events {
            if self.is_believed(&stored)? {
                believed.push(stored);
            }
        }
        Ok(believed)
    }

    pub(crate) fn hears_accusations(&self) -> bool {
        (self.doubt.borrow().as_ref())
            .is_some_and(|doubt| doubt.unsigned == Unsigned::FindingsCount)
    }

    /// The reviews of a diff with every finding, signed or not. Only signed ones are completed.
    pub(crate) fn accusing_reviews(&self, change: &Change) -> Result<Vec<Review>> {
        let mut reviews = Vec::new();
        // Each start is folded on its own, so that none can hide another by taking its id.
        for start in self.all_mentioning(Mention::diff(change))? {
            if !matches!(start.body, Some(Body::ReviewStarted(_))) {
                continue;
            }
            let mut steps = Vec::new();
            for step in self.all_mentioning(Mention::id(start.event.id))? {
                let counts = match &step.body {
                    Some(Body::ReviewStarted(_)) => step.position == start.position,
                    Some(Body::FindingRaised(_)) => true,
                    Some(Body::FindingRuled(ruled)) if ruled.ruling == Ruling::Upheld => true,
                    _ => self.is_believed(&step)?,
                };
                steps.extend(counts.then_some(step));
            }
            let Some(mut review) = Review::fold(start.event.id, &steps) else {
                continue;
            };
            if review.outcome.is_none() || !self.is_believed(&start)? {
                if review.findings.is_empty() {
                    continue;
                }
                review.outcome = Some(Outcome::Interrupted);
                review.decisions.clear();
            }
            reviews.push(review);
        }
        Ok(reviews)
    }

    fn is_believed(&self, Stored { event, .. }: &Stored) -> Result<bool> {
        let Some(Doubt { trust, .. }) = &*self.doubt.borrow() else {
            return Ok(true);
        };
        Ok(event.seq <= trust.signed_through(self, event.origin, &event.actor)?)
    }
}
