//! The history so far, and the making of one more commit.

use std::collections::VecDeque;

use chrono::{DateTime, TimeDelta, Utc};
use docket_events::log::Draft;
use docket_events::{Actor, Change, CommitLanded, Coverage, LandedText, new};
use fastrand::Rng;
use uuid::Uuid;

use super::code::{AREAS, Code, Patch, Spot};
use super::import::{Commit, Import, NewCommit};
use super::plot::{Author, LEAD, Plot};
use super::record::assess;
use crate::Result;
use crate::audit::decide::Assessment;

pub struct Story<'a> {
    pub rng: Rng,
    pub code: Code,
    pub git: Import<'a>,
    /// The tip of `main`, once it has one.
    pub main: Vec<Commit>,
    pub now: DateTime<Utc>,
    /// The time from one event of a scene to the next.
    pub tick: TimeDelta,
    /// The events of the scene that is under way.
    pub drafts: Vec<Draft>,
    /// What the lead will say before the next scene.
    pub later: Vec<Draft>,
    /// The commits whose fault a later one will fix, oldest first, with their state.
    pub debts: VecDeque<(Made, Assessment)>,
    /// The linter's findings that no run has cleared, each with its check.
    pub linted: Vec<(Spot, Uuid, Uuid)>,
}

/// A commit that has been made.
#[derive(Clone)]
pub struct Made {
    pub plot: Plot,
    pub commit: Commit,
    pub patch: Patch,
    pub change: Change,
    /// With any responses.
    pub message: String,
}

/// The reviews that a landing cites.
#[derive(Default)]
pub struct Cited {
    pub review: Option<Uuid>,
    pub attempts: Vec<Uuid>,
    pub same_diff: Vec<Uuid>,
}

impl<'a> Story<'a> {
    pub fn new(git: Import<'a>, now: DateTime<Utc>, tick: TimeDelta) -> Result<Self> {
        let mut rng = Rng::with_seed(1);
        Ok(Self {
            code: Code::new(&mut rng)?,
            rng,
            git,
            main: Vec::new(),
            now,
            tick,
            drafts: Vec::new(),
            later: Vec::new(),
            debts: VecDeque::new(),
            linted: Vec::new(),
        })
    }

    pub fn push(&mut self, actor: &Actor, events: impl IntoIterator<Item = Draft>) {
        for mut event in events {
            self.now += self.tick;
            (event.actor, event.at) = (Some(actor.clone()), Some(self.now));
            self.drafts.push(event);
        }
    }

    pub fn push_as_lead(&mut self, events: impl IntoIterator<Item = Draft>) {
        self.push(&Actor::new(LEAD), events);
    }

    pub fn any_area(&mut self) -> usize {
        self.rng.usize(..AREAS.len())
    }

    /// A plot that edits two or three functions of an area, the first with a fault that a linter
    /// knows if it `needs_rule`.
    pub fn plot_in(&mut self, area: usize, needs_rule: bool) -> Plot {
        let mut spots = Vec::from_iter(self.code.spots(area % AREAS.len()));
        self.rng.shuffle(&mut spots);
        // A fault that a later commit will fix must still be there then.
        let is_owed = |spot: &Spot| {
            self.debts
                .iter()
                .any(|it| it.0.plot.spots[0].file == spot.file)
        };
        spots.sort_by_cached_key(|it| (is_owed(it), needs_rule && it.snippet.rule.is_none()));
        // The first two may get a fault, which must be new. Those that have one are mended in passing.
        let sound = spots.extract_if(.., |it| !self.code.is_faulty(it)).take(2);
        let mut chosen = Vec::from_iter(sound);
        chosen.extend(
            spots
                .into_iter()
                .take(2 - chosen.len() + self.rng.usize(..2)),
        );
        Plot::draw(&mut self.rng, chosen)
    }

    pub fn plot(&mut self) -> Plot {
        let area = self.any_area();
        self.plot_in(area, false)
    }

    /// Has git make a commit, which no hook has seen yet.
    pub fn write(
        &mut self,
        (branch, parents): (Option<&str>, &[Commit]),
        Author { name, email, .. }: Author,
        message: &str,
        patch: &Patch,
    ) -> Result<Commit> {
        let commit = self.git.commit(&NewCommit {
            branch,
            parents,
            author: (name, email),
            at: self.now,
            message,
            patch,
        })?;
        self.code.apply(patch);
        if branch == Some("main") {
            self.main = vec![commit.clone()];
        }
        Ok(commit)
    }

    /// What `post-commit` records.
    pub fn land(&mut self, made: &Made, cited: Cited) {
        let subject = made.message.lines().next().unwrap_or_default().to_owned();
        let landed = new!(CommitLanded {
            commit: made.commit.id.to_string(),
            author: made.plot.author.email.to_owned(),
            worktree: String::new(),
            change: made.change.clone(),
            coverage: match cited.review {
                Some(_) => Coverage::Reviewed,
                None if made.change.parents.len() > 1 => Coverage::Merge,
                None => Coverage::Ungated,
            },
            review: cited.review,
            message_changed: false,
            attempts: cited.attempts,
            same_diff: cited.same_diff,
            text: new!(LandedText { subject }),
        });
        self.push(&made.plot.author.actor(), [Draft::new(landed)]);
    }

    /// The state of a commit that was made in this scene.
    pub fn assess(&self, made: &Made) -> Result<Assessment> {
        assess(&self.drafts, &made.commit.id, &made.change)
    }
}

pub fn ids(commits: &[Commit]) -> Vec<String> {
    commits.iter().map(|it| it.id.to_string()).collect()
}
