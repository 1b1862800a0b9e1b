//! Steps through a history: the whole log's, or that of some commits or of one record.

mod attempt;
mod check;
mod recheck;
mod recheck_call;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use docket_events::Body;
use docket_projections::{EventFilter, Mention, Snapshot, Step, Stored};
use serde::Serialize;
use uuid::Uuid;

pub use attempt::Attempt;
pub use check::{Checked, Difference, check};

use crate::audit::{Lines, Why, stories, story};
use crate::git::is_range;
use crate::lookup::{self, Located};
use crate::reason::lookup::{Named, find_belief_id, find_named, is_belief_id};
use crate::{Docket, Result};

/// How many commits' stories are held at once.
const BATCH_COMMITS: usize = 500;

/// One step, with what it means for the commit being attempted.
#[derive(Clone, Debug, Serialize)]
pub struct Replayed {
    #[serde(flatten)]
    pub step: Step,
    /// For the start of a gate review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Attempt>,
}

impl Replayed {
    pub fn of(snapshot: &Snapshot, stored: &Stored) -> Result<Self> {
        let attempt = match &stored.body {
            Some(Body::ReviewStarted(started)) => Attempt::of(snapshot, stored, started)?,
            _ => None,
        };
        Ok(Self {
            step: snapshot.step(stored)?,
            attempt,
        })
    }
}

/// Events by their place in the fold, then their position.
#[derive(Default)]
struct History(BTreeSet<((u64, Uuid, u64), u64)>);

impl History {
    fn add(&mut self, events: impl IntoIterator<Item = Stored>) {
        self.0.extend(
            events
                .into_iter()
                .map(|stored| (stored.order(), stored.position)),
        );
    }

    fn positions(self) -> Vec<u64> {
        self.0.into_iter().map(|(_, position)| position).collect()
    }

    fn add_commit(&mut self, snapshot: &Snapshot, why: &Why) -> Result<()> {
        for review in why.reviews.iter().chain(&why.plans) {
            let steps = snapshot.mentioning(Mention::id(review.id))?;
            self.add(
                steps
                    .into_iter()
                    .filter(|stored| stored.review() == Some(review.id)),
            );
        }
        for call in &why.reason_calls {
            self.add(snapshot.call_events(call.id)?);
        }
        for id in why
            .sources
            .iter()
            .map(|source| &source.commit)
            .chain([&why.commit])
        {
            let steps = snapshot.mentioning(Mention::commit(id))?;
            // A trial is about the reviewer, and no part of the commit's story.
            self.add(steps.into_iter().filter(|stored| {
                stored.review().is_none() && stored.commits().contains(&id.as_str())
            }));
            let commit = snapshot.commit(id)?;
            for landing in &commit.landings {
                self.add(snapshot.leading_up_to(landing)?);
            }
            for escape in commit.escapes {
                self.add(snapshot.mentioning(Mention::id(escape))?);
            }
        }
        Ok(())
    }

    fn add_named(&mut self, snapshot: &Snapshot, named: Named) -> Result<()> {
        match named {
            Named::Event(stored) => self.add_record(snapshot, *stored)?,
            Named::Belief(id) => self.add(snapshot.belief_events(&id)?),
            Named::Update(update) => {
                let is_step = |stored: &Stored| {
                    stored.event.id == update.call
                        || stored
                            .resolves()
                            .is_some_and(|resolved| resolved.id == update.id)
                };
                self.add(
                    snapshot
                        .call_events(update.call)?
                        .into_iter()
                        .filter(is_step),
                );
            }
        }
        Ok(())
    }

    /// Adds the history of whatever an event belongs to.
    fn add_record(&mut self, snapshot: &Snapshot, named: Stored) -> Result<()> {
        if let Some(review) = named.review() {
            let steps = snapshot.mentioning(Mention::id(review))?;
            let is_wanted = |stored: &Stored| match named.findings() {
                [finding] => stored.findings().contains(finding),
                _ => stored.reviews().contains(&review),
            };
            self.add(steps.into_iter().filter(is_wanted));
        }
        if let Some(call) = named.call() {
            self.add(snapshot.call_events(call)?);
        }
        if let Some(escape) = named.escape() {
            self.add(snapshot.mentioning(Mention::id(escape))?);
        }
        self.add([named]);
        Ok(())
    }
}

/// Gives each step of the history that `targets` name; of the whole log if they are none.
pub fn replay(
    docket: &Docket,
    snapshot: &Snapshot,
    targets: &[String],
    mut each: impl FnMut(Replayed) -> ControlFlow<()>,
) -> Result<()> {
    // Feedback can move many beliefs; the replay of one shows how that one moved.
    let belief = match targets {
        [target] => find_belief_id(snapshot, target).ok().flatten(),
        _ => None,
    };
    for_each_event(docket, snapshot, targets, |stored| {
        let mut replayed = Replayed::of(snapshot, stored)?;
        if belief.is_some() && stored.beliefs().len() > 1 {
            let step = &mut replayed.step;
            (step.before, step.after) = snapshot.reason_states(stored, belief.as_deref())?;
        }
        Ok(each(replayed))
    })
}

/// The positions of the events in a commit's story, in fold order.
pub fn steps_of_commit(snapshot: &Snapshot, why: &Why) -> Result<Vec<u64>> {
    let mut history = History::default();
    history.add_commit(snapshot, why)?;
    Ok(history.positions())
}

/// The same for the review, the finding or the other record that an event belongs to.
///
/// A finding comes with the steps of its review, and of the review that settled it.
pub fn steps_of_record(snapshot: &Snapshot, named: Stored) -> Result<Vec<u64>> {
    let mut history = History::default();
    if let Some(finding) = snapshot.finding_at(named.position)? {
        for review in [finding.review].into_iter().chain(finding.settled_by) {
            let steps = snapshot.mentioning(Mention::id(review))?.into_iter();
            history.add(
                steps.filter(|it| it.findings().is_empty() || it.findings().contains(&finding.id)),
            );
        }
    } else {
        history.add_record(snapshot, named)?;
    }
    Ok(history.positions())
}

fn for_each_event(
    docket: &Docket,
    snapshot: &Snapshot,
    targets: &[String],
    mut each: impl FnMut(&Stored) -> Result<ControlFlow<()>>,
) -> Result<()> {
    if targets.is_empty() {
        let mut outcome = Ok(());
        snapshot.events(&EventFilter::default(), |stored| {
            each(&stored).unwrap_or_else(|error| {
                outcome = Err(error);
                ControlFlow::Break(())
            })
        })?;
        return outcome;
    }
    for position in history(docket, snapshot, targets)?.positions() {
        if each(&snapshot.event_at(position)?)?.is_break() {
            break;
        }
    }
    Ok(())
}

fn history(docket: &Docket, snapshot: &Snapshot, targets: &[String]) -> Result<History> {
    let mut history = History::default();
    if targets.iter().any(|target| is_range(target)) {
        for commits in docket.repo()?.range(targets)?.chunks(BATCH_COMMITS) {
            stories(docket, snapshot, commits, &Lines::of(commits))?
                .iter()
                .try_for_each(|why| history.add_commit(snapshot, why))?;
        }
        return Ok(history);
    }
    for target in targets {
        // As in git, a revision wins over the start of an id that happens to spell the same.
        let commit: Result<Located> = lookup::commit(docket, snapshot, target);
        match commit {
            Ok(commit) if commit.id().starts_with(target) && is_belief_id(snapshot, target)? => {
                history.add(snapshot.belief_events(target)?);
            }
            Ok(commit) => history.add_commit(snapshot, &story(docket, snapshot, &commit)?)?,
            Err(unknown) => {
                let unknown = unknown.with_hint(
                    "give a commit, a range, or an id from `docket log`, `ledger` or `findings`",
                );
                history.add_named(snapshot, find_named(snapshot, target)?.ok_or(unknown)?)?;
            }
        }
    }
    Ok(history)
}
