//! What happens to each sample commit. The same seed gives the same plots.

use docket_events::Disposition::{Accepted, Disputed};
use docket_events::{Actor, Disposition, Ruling};
use fastrand::Rng;

use super::code::{AREAS, Spot};

pub const LEAD: &str = "sample-lead@example.com";
const BACKEND: Author = Author {
    name: "Sample Backend",
    email: "sample-backend@example.com",
    agent: None,
    disputes_in_100: 30,
};
pub const AUTHORS: [Author; 4] = [
    BACKEND,
    Author {
        agent: Some("sample-agent-a"),
        ..BACKEND
    },
    Author {
        name: "Sample Frontend",
        email: "sample-frontend@example.com",
        ..BACKEND
    },
    Author {
        name: "Sample Platform",
        email: "sample-platform@example.com",
        agent: Some("sample-agent-b"),
        disputes_in_100: 75,
    },
];
pub const MODELS: [Model; 2] = [
    Model {
        name: "sample-model-careful",
        flags_in_100: 16,
        right_in_100: 75,
        usual_ms: 21_000,
        usd_per_million: 5.0,
    },
    Model {
        name: "sample-model-eager",
        flags_in_100: 32,
        right_in_100: 35,
        usual_ms: 7_000,
        usd_per_million: 1.0,
    },
];
const BODIES: [&str; 4] = [
    "The old limit was a guess. This one comes from last month's sample traffic.",
    "A sample customer ran into this twice in one week.\n\nCallers need no change.",
    "This prepares for the sample migration, which needs the same limits\nin every area.",
    "Measured on the sample staging server:\n\n- the median is unchanged\n- the slowest requests take half as long",
];

#[derive(Clone, Copy)]
pub struct Author {
    pub name: &'static str,
    pub email: &'static str,
    /// The coding agent that acts for them.
    agent: Option<&'static str>,
    disputes_in_100: u8,
}

#[derive(Clone, Copy)]
pub struct Model {
    pub name: &'static str,
    flags_in_100: u8,
    right_in_100: u8,
    pub usual_ms: u64,
    /// For input. Output costs five times as much.
    pub usd_per_million: f64,
}

#[derive(Clone)]
pub struct Plot {
    pub author: Author,
    pub model: Model,
    pub message: String,
    /// The functions that it edits. Any faults are in the first of them.
    pub spots: Vec<Spot>,
    /// How many faults a flagged attempt has.
    pub faults: usize,
    pub course: Course,
    pub sequel: Sequel,
    /// The author's reason for an answer, in place of the usual one.
    pub reason: Option<&'static str>,
}

/// How a commit gets in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Course {
    Clean,
    Unsettled,
    Unreviewed,
    Interrupted,
    Answered(Disposition),
    Fixed,
    Reworded,
    /// One of two faults is fixed, and the other comes back.
    RepeatedThenAnswered(Disposition),
    /// A flagged attempt is dropped for something else.
    Abandoned,
    /// A flagged attempt lands with `--no-verify`.
    Bypassed,
    Ungated,
    Waived,
    /// No hook runs.
    Unseen,
}

/// What follows its landing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sequel {
    Nothing,
    Approved,
    Ruled(Ruling),
    /// A later commit keeps its promise.
    Kept,
    /// Its fault does harm, and a later commit fixes that.
    Escaped,
    /// The same, but the escape is withdrawn.
    Blamed,
    Linted,
    LintedThenAnswered,
    ReviewedLater,
    Trial,
}

impl Author {
    pub fn actor(self) -> Actor {
        let mut actor = Actor::new(self.email);
        actor.agent = self.agent.map(str::to_owned);
        actor
    }
}

impl Plot {
    pub fn draw(rng: &mut Rng, spots: Vec<Spot>) -> Self {
        let (author, model) = (pick(rng, &AUTHORS), pick(rng, &MODELS));
        let subjects = &spots[0].snippet.subjects;
        let subject = &subjects[rng.usize(..subjects.len())];
        let mut message = format!("Sample: {subject} in {}", AREAS[spots[0].area()]);
        if rng.u8(..100) < 35 {
            message.extend(["\n\n", pick(rng, &BODIES)]);
        }
        let course = course(rng, model.flags_in_100, author.disputes_in_100);
        Self {
            author,
            model,
            message,
            spots,
            faults: if rng.u8(..100) < 15 { 2 } else { 1 },
            course,
            sequel: sequel(rng, course, model.right_in_100),
            reason: None,
        }
    }

    /// The same commit, with another fate.
    pub fn going(mut self, course: Course, sequel: Sequel) -> Self {
        (self.course, self.sequel) = (course, sequel);
        self
    }

    /// How many faults are in what lands.
    pub fn faults_landed(&self) -> usize {
        match (self.course, self.sequel) {
            (Course::Answered(_) | Course::Reworded | Course::Bypassed, _) => self.faults,
            (Course::RepeatedThenAnswered(_), _) => 1,
            (_, Sequel::Escaped | Sequel::Blamed) => 1,
            (_, Sequel::Linted | Sequel::LintedThenAnswered) => 1,
            _ => 0,
        }
    }
}

pub fn pick<T: Copy, const N: usize>(rng: &mut Rng, among: &[T; N]) -> T {
    among[rng.usize(..N)]
}

fn course(rng: &mut Rng, flags_in_100: u8, disputes_in_100: u8) -> Course {
    let is_disputed = rng.u8(..100) < disputes_in_100;
    let answer = if is_disputed { Disputed } else { Accepted };
    match (rng.u8(..100) < flags_in_100, rng.u16(..1000)) {
        (true, ..70) => Course::RepeatedThenAnswered(answer),
        (true, ..100) => Course::Reworded,
        (true, ..140) => Course::Abandoned,
        (true, roll) if roll < 400 || (is_disputed && roll < 850) => Course::Answered(answer),
        (true, _) => Course::Fixed,
        (false, ..60) => Course::Unsettled,
        (false, ..64) => Course::Unreviewed,
        (false, ..76) => Course::Interrupted,
        (false, ..88) => Course::Waived,
        (false, ..92) => Course::Ungated,
        (false, _) => Course::Clean,
    }
}

fn sequel(rng: &mut Rng, course: Course, right_in_100: u8) -> Sequel {
    let ruled = Sequel::Ruled(match rng.u8(..100) < right_in_100 {
        true => Ruling::Upheld,
        false => Ruling::Overturned,
    });
    match (course, rng.u16(..1000)) {
        (Course::Answered(_) | Course::Ungated | Course::Waived, ..30) => Sequel::Escaped,
        (Course::Answered(Accepted), ..550) => Sequel::Kept,
        (Course::Answered(_) | Course::RepeatedThenAnswered(_), ..720) => ruled,
        (Course::Clean, ..3) => Sequel::Escaped,
        (Course::Clean, ..8) => Sequel::Linted,
        (Course::Clean, ..13) => Sequel::LintedThenAnswered,
        (Course::Clean | Course::Fixed, ..50) => Sequel::Approved,
        _ => Sequel::Nothing,
    }
}
