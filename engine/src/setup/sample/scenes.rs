//! The scenes that chance alone would leave out of a short history, and when each is played.

use docket_events::Disposition::{Accepted, Disputed};
use docket_events::Rewrite;

use super::attempts::{Says, reviewer};
use super::beliefs::{self, Beliefs, Question, Then};
use super::code::{Patch, SECRET};
use super::plot::{AUTHORS, Course, Plot, Sequel};
use super::story::{Made, Story};
use crate::Result;
use crate::git::{CommitObject, TreeId};
use crate::history::decide::ImportedHistory;
use crate::review::decide::begin_and_conclude;
use crate::review::plan;

/// Every history plays all the scenes within this many events of its end.
const LAST_ROUND_EVENTS: u64 = 1200;
/// Squashes and merges are slow to audit, so a long history has no more rounds before that.
const EARLIER_ROUNDS_MAX: u64 = 10;
/// "This is a sample answer: the code in jobs.py already handles this case (see line 12)."
const HEBREW: &str = "זוהי תשובה לדוגמה: הקוד בקובץ jobs.py כבר מטפל במקרה הזה (ראו שורה 12).";
const PLAN: &str = "Sample plan: move the jobs to one queue\n\n1. Add the queue beside the old one.\n\
    2. Move one area a day, and watch the backlog.\n3. Remove the old queue after a quiet week.";

#[derive(Clone, Copy)]
pub enum Scene {
    Commit(Course, Sequel),
    Call(Question, Then),
    Squash {
        is_pruned: bool,
    },
    Merge,
    Rewrite(Rewrite),
    /// An agent's plan is reviewed, and then it commits where no hook runs.
    Agent,
    RightToLeft,
    Leak,
}

/// Those that a later commit must follow come early. The last two are played only once.
const ROUND: [Scene; 29] = [
    Scene::Call(beliefs::SUFFICIENT, Then::Apply),
    Scene::Commit(Course::Answered(Accepted), Sequel::Kept),
    Scene::Commit(Course::Clean, Sequel::Escaped),
    Scene::Squash { is_pruned: true },
    Scene::Commit(Course::Answered(Disputed), Sequel::Escaped),
    Scene::Call(beliefs::PARTIAL, Then::Dismiss),
    Scene::Commit(Course::Clean, Sequel::Blamed),
    Scene::Rewrite(Rewrite::Rebase),
    Scene::Commit(Course::Waived, Sequel::Escaped),
    Scene::Call(beliefs::SUFFICIENT, Then::Apply),
    Scene::Commit(Course::Bypassed, Sequel::Escaped),
    Scene::Merge,
    Scene::Commit(Course::Clean, Sequel::LintedThenAnswered),
    Scene::Call(beliefs::INSUFFICIENT, Then::Wait),
    Scene::Commit(Course::Unreviewed, Sequel::Nothing),
    Scene::Commit(Course::Ungated, Sequel::ReviewedLater),
    Scene::Agent,
    Scene::Call(beliefs::UNCERTAIN, Then::Wait),
    Scene::Commit(Course::Interrupted, Sequel::Trial),
    Scene::Rewrite(Rewrite::Amend),
    Scene::Call(beliefs::SUFFICIENT, Then::Apply),
    Scene::Squash { is_pruned: false },
    Scene::Commit(Course::Reworded, Sequel::Nothing),
    Scene::Call(beliefs::CONTRADICTORY, Then::Wait),
    Scene::Commit(Course::RepeatedThenAnswered(Accepted), Sequel::Nothing),
    Scene::Call(beliefs::SUFFICIENT, Then::Wait),
    Scene::Commit(Course::Clean, Sequel::Linted),
    Scene::RightToLeft,
    Scene::Leak,
];

/// The scenes of a history of `events`, each with the number of events that come before it.
pub fn schedule(events: u64) -> impl Iterator<Item = (u64, Scene)> {
    let (last, repeated) = (events.min(LAST_ROUND_EVENTS), &ROUND[..ROUND.len() - 2]);
    let (before, length) = (events - last, ROUND.len() as u64);
    let count = (before * length / (2 * LAST_ROUND_EVENTS)).min(EARLIER_ROUNDS_MAX * length);
    let earlier = (0..count).map(move |index| before * index / count);
    // A scene may start late, so the end is left free.
    let latest = (0..length).map(move |index| before + last * index / (length + 2));
    (earlier.zip(repeated.iter().copied().cycle())).chain(latest.zip(ROUND))
}

impl Story<'_> {
    /// The first commit, from before the team had Docket.
    pub fn open(&mut self) -> Result<()> {
        let (plot, patch) = (
            Plot {
                author: AUTHORS[0],
                ..self.plot()
            },
            self.code.whole(),
        );
        let message = "Sample: bring in the code from before Docket\n\n\
            Review-Response: J3 accepted - sample reason: the tests are still in the old repository";
        let (commit, author) = (
            self.write((Some("main"), &[]), plot.author, message, &patch)?,
            plot.author,
        );
        let object = CommitObject {
            id: commit.id.clone(),
            tree: TreeId::new(""),
            parents: Vec::new(),
            author_name: author.name.to_owned(),
            author: author.email.to_owned(),
            authored_at: self.now,
            committer: author.email.to_owned(),
            committed_at: self.now,
            message: message.to_owned(),
        };
        let (change, message) = (patch.change(Vec::new()), message.to_owned());
        let made = Made {
            plot,
            commit,
            patch,
            change,
            message,
        };
        self.push_as_lead(ImportedHistory::default().add(&object, &self.assess(&made)?));
        self.waive(&made, "sample waiver: history from before Docket")
    }

    /// `number` tells it from every other scene.
    pub fn play(&mut self, scene: Scene, number: usize, beliefs: &Beliefs) -> Result<()> {
        let area = self.any_area();
        let mut plot = self
            .plot_in(area, true)
            .going(Course::Answered(Disputed), Sequel::Nothing);
        match scene {
            Scene::Call(question, then) => return beliefs.ask(self, question, then),
            Scene::Squash { is_pruned } => return self.squash(number, is_pruned),
            Scene::Merge => return self.merge(number),
            Scene::Rewrite(via) => return self.rewrite(via),
            Scene::Commit(course, sequel) => plot = plot.going(course, sequel),
            Scene::Agent => {
                (plot.author, plot.course) = (AUTHORS[3], Course::Unseen);
                self.review_plan(&plot);
            }
            Scene::RightToLeft => (plot.reason, plot.faults) = (Some(HEBREW), 1),
            Scene::Leak => {
                (plot.spots[0].snippet, plot.faults) = (self.code.leaky.clone(), 1);
                plot.message =
                    format!("Sample: log in to staging\n\nTo try it by hand, use {SECRET}.");
            }
        }
        self.tell(plot).map(drop)
    }

    fn review_plan(&mut self, plot: &Plot) {
        let actor = plot.author.actor();
        let started = plan::start(
            PLAN,
            actor.email.clone(),
            String::new(),
            &reviewer(plot.model),
        );
        let replies = self.reply(&started, (plot, &Patch::default()), Says::Pass);
        self.push(&actor, begin_and_conclude(started, replies).events());
    }
}
