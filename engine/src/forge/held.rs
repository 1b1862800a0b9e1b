//! What the log has of a pull request already, and how much of that an audit would count.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use docket_events::{Body, CommitApproved, Digest, PullRequestImported};
use docket_projections::{Mention, Snapshot, Trust, Unsigned};
use uuid::Uuid;

use super::decide::Recorded;
use super::pull::Pull;
use crate::Result;

pub struct Held<'a> {
    pub snapshot: &'a Snapshot<'a>,
    /// With none, every event counts.
    pub signed: Option<&'a Signed<'a>>,
}

/// Whose records spare this clone its own, where the policy has `signers`.
pub struct Signed<'a> {
    pub trust: Rc<dyn Trust>,
    pub actor: &'a str,
    /// How much of each chain this store wrote. Its next sync signs that.
    pub written: &'a BTreeMap<Uuid, u64>,
    pub may_relay: &'a dyn Fn(&str) -> bool,
}

impl Held<'_> {
    /// Each time that a thread was recorded. Two clones may have done so at once.
    pub fn threads(&self, reference: Digest) -> Result<Vec<Recorded>> {
        let mut found = Vec::new();
        for (id, body, counts) in self.events(Mention::reference(&reference))? {
            let started = match body {
                Body::ReviewStarted(it)
                    if it.reference == Some(reference) && it.check.is_some() =>
                {
                    it
                }
                _ => continue,
            };
            let signed = self.signed_only(|| self.snapshot.review(id))?;
            let review = signed
                .clone()
                .map_or_else(|| self.snapshot.review(id), |it| Ok(Some(it)))?;
            let Some(finding) = review.and_then(|it| it.findings.into_iter().next()) else {
                continue;
            };
            let steps = self
                .events(Mention::id(finding.id))?
                .into_iter()
                .filter(|it| it.2);
            found.push(Recorded {
                counts,
                is_signed: signed.is_some(),
                diff: started.change.diff,
                steps: steps.map(|it| it.1).collect(),
                finding,
            });
        }
        Ok(found)
    }

    /// The approvals and withdrawals under a reference, oldest first, and whether each counts.
    pub fn approvals(&self, reference: Digest) -> Result<Vec<(CommitApproved, bool)>> {
        let approval = |(_, body, counts)| match body {
            Body::CommitApproved(it) if it.reference == Some(reference) => Some((*it, counts)),
            _ => None,
        };
        Ok(self
            .events(Mention::reference(&reference))?
            .into_iter()
            .filter_map(approval)
            .collect())
    }

    /// Its earlier states that count, oldest first.
    pub fn states(&self, pull: &Pull) -> Result<Vec<PullRequestImported>> {
        // An address is text, which a redaction may have erased.
        let state = |(_, body, counts)| match body {
            Body::PullRequestImported(it)
                if counts
                    && it.number == pull.number
                    && ["", &*pull.url].contains(&&*it.text.url) =>
            {
                Some(*it)
            }
            _ => None,
        };
        Ok(self
            .events(Mention::pull_request(pull.number))?
            .into_iter()
            .filter_map(state)
            .collect())
    }

    fn events(&self, mention: Mention) -> Result<Vec<(Uuid, Body, bool)>> {
        let signed = self.signed_only(|| self.snapshot.mentioning(mention))?;
        let signed = HashSet::<_>::from_iter(signed.iter().map(|it| it.position));
        let events = self
            .snapshot
            .mentioning(mention)?
            .into_iter()
            .filter_map(|stored| {
                let event = &stored.event;
                let counts = self.signed.is_none_or(|by| {
                    let (is_ours, is_signed) =
                        (event.actor == by.actor, signed.contains(&stored.position));
                    let is_written_here = by
                        .written
                        .get(&event.origin)
                        .is_some_and(|last| event.seq <= *last);
                    (is_ours && (is_signed || is_written_here))
                        || (is_signed && (by.may_relay)(&event.actor))
                });
                Some((event.id, stored.body?, counts))
            });
        Ok(events.collect())
    }

    fn signed_only<T>(&self, work: impl FnOnce() -> T) -> T {
        match self.signed {
            Some(by) => self
                .snapshot
                .signed_only(Rc::clone(&by.trust), Unsigned::Ignored, work),
            None => work(),
        }
    }
}
