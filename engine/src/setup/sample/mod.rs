//! Invented history, for the demo and the benchmark. Every name in it says that it is a sample.

mod attempts;
mod beliefs;
mod branches;
mod code;
mod import;
mod plot;
mod record;
mod scenes;
mod sequels;
mod signature;
mod story;

use chrono::{TimeDelta, Utc};
use docket_events::Actor;

pub use code::SECRET;

use crate::Result;
use crate::git::Repo;
use crate::progress::Task;
use crate::store::{Sink, Store};
use beliefs::Beliefs;
use import::Import;
use story::Story;

/// The most events that one call invents.
pub const EVENTS_MAX: u64 = 10_000_000;
const PERIOD: TimeDelta = TimeDelta::days(180);
const TICK_MAX: TimeDelta = TimeDelta::seconds(20);

/// Gives a repository with no commit a branch `main` of sample commits, and about `events` events
/// about them.
pub fn add_sample_history(repo: &Repo, store: &Store, events: u64) -> Result<()> {
    store.write_stream(&Actor::new(plot::LEAD), |_, sink| {
        let task = Task::begin(&*store.progress, "inventing sample history", Some(events));
        invent(repo, events, sink, &task)
    })?;
    repo.git.run(&["reset", "-q", "--hard", "main"])?;
    signature::sign(repo, store)
}

fn invent(repo: &Repo, events: u64, sink: &mut Sink, task: &Task) -> Result<()> {
    let start = Utc::now() - TimeDelta::hours(2) - PERIOD;
    let count = |events: u64| i32::try_from(events).unwrap_or(i32::MAX);
    let step = PERIOD / count(events.max(1));
    let mut story = Story::new(Import::start(repo)?, start, step.min(TICK_MAX))?;
    story.open()?;
    let beliefs = Beliefs::new(&mut story)?;
    let mut scenes = (1..).zip(scenes::schedule(events)).peekable();
    loop {
        sink.push(story.drafts.drain(..))?;
        task.reach(sink.events);
        if sink.events >= events {
            return story.git.finish();
        }
        story.now = start + step * count(sink.events);
        let later = std::mem::take(&mut story.later);
        story.push_as_lead(later);
        if story.debts.len() > story.rng.usize(..8) {
            story.mend()?;
        } else if let Some((number, (_, scene))) = scenes.next_if(|it| it.1.0 <= sink.events) {
            story.play(scene, number, &beliefs)?;
        } else {
            let plot = story.plot();
            story.tell(plot)?;
        }
    }
}
