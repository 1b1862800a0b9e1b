//! What happens to each sample commit. The same seed gives the same plots.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, TimeDelta, Utc};
use docket_events::{Actor, Disposition, QuestionId, Ruling};
use fastrand::Rng;

const AREAS: [&str; 8] = [
    "api", "auth", "billing", "cache", "export", "search", "sync", "upload",
];
const FILES: [&str; 8] = [
    "client", "config", "errors", "handler", "model", "retry", "store", "tests",
];
const VERBS: [&str; 6] = ["tidy", "speed up", "extend", "fix", "simplify", "harden"];
/// Who writes, the agent that acts for them, and how often in 100 they dispute a finding.
const AUTHORS: [(&str, Option<&str>, u8); 4] = [
    ("sample-backend@example.com", None, 30),
    ("sample-backend@example.com", Some("sample-agent-a"), 25),
    ("sample-frontend@example.com", None, 35),
    ("sample-platform@example.com", Some("sample-agent-b"), 75),
];
/// Who reviews, how often in 100 they flag a commit and are then right, and their usual time.
const REVIEWERS: [(&str, u8, u8, u64); 2] = [
    ("sample-model-careful", 18, 75, 21_000),
    ("sample-model-eager", 36, 35, 7_000),
];
const FLAGGED_QUESTIONS: [u16; 14] = [1, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 6, 7];

pub struct Plot {
    pub at: DateTime<Utc>,
    pub author: Actor,
    pub reviewer: &'static str,
    pub review_ms: u64,
    pub subject: String,
    /// In git's order.
    pub files: Vec<File>,
    pub question: QuestionId,
    pub course: Course,
    pub ruling: Option<Ruling>,
}

pub struct File {
    pub path: String,
    pub old: Option<String>,
    pub new: String,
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
    RepeatedThenAnswered(Disposition),
    /// A flagged attempt is dropped for something else.
    Abandoned,
    Ungated {
        is_waived: bool,
    },
}

pub struct Plots {
    rng: Rng,
    numbers: std::ops::Range<usize>,
    from: DateTime<Utc>,
    gap: TimeDelta,
    contents: HashMap<String, String>,
}

impl Plots {
    pub fn new(count: usize, from: DateTime<Utc>, to: DateTime<Utc>) -> Self {
        let gap = (to - from) / i32::try_from(count.max(1)).unwrap_or(i32::MAX);
        Self {
            rng: Rng::with_seed(1),
            numbers: 0..count,
            from,
            gap,
            contents: HashMap::new(),
        }
    }

    fn course(&mut self, flags_in_100: u8, disputes_in_100: u8) -> Course {
        let is_disputed = self.rng.u8(..100) < disputes_in_100;
        let answer = if is_disputed {
            Disposition::Disputed
        } else {
            Disposition::Accepted
        };
        match (self.rng.u8(..100) < flags_in_100, self.rng.u16(..1000)) {
            (true, ..80) => Course::RepeatedThenAnswered(answer),
            (true, ..120) => Course::Reworded,
            (true, ..160) => Course::Abandoned,
            (true, roll) if is_disputed || roll < 400 => Course::Answered(answer),
            (true, _) => Course::Fixed,
            (false, ..80) => Course::Unsettled,
            (false, ..88) => Course::Unreviewed,
            (false, ..100) => Course::Interrupted,
            (false, roll @ ..120) => Course::Ungated {
                is_waived: roll < 114,
            },
            (false, _) => Course::Clean,
        }
    }
}

impl Iterator for Plots {
    type Item = Plot;

    fn next(&mut self) -> Option<Plot> {
        let number = self.numbers.next()?;
        let (email, agent, disputes_in_100) = self.rng.choice(AUTHORS)?;
        let (reviewer, flags_in_100, right_in_100, usual_ms) = self.rng.choice(REVIEWERS)?;
        let (area, verb) = (self.rng.choice(AREAS)?, self.rng.choice(VERBS)?);
        let names: BTreeSet<&str> = (0..self.rng.u8(1..4))
            .filter_map(|_| self.rng.choice(FILES))
            .collect();
        let file = |name: &&str| {
            let (path, new) = (
                format!("sample/{area}/{name}.txt"),
                format!("Sample {name}, revision {number}\n"),
            );
            File {
                old: self.contents.insert(path.clone(), new.clone()),
                path,
                new,
            }
        };
        let files = names.iter().map(file).collect();
        let ruling = if self.rng.u8(..100) < right_in_100 {
            Ruling::Upheld
        } else {
            Ruling::Overturned
        };
        let mut author = Actor::new(email);
        author.agent = agent.map(str::to_owned);
        Some(Plot {
            at: self.from + self.gap * i32::try_from(number).ok()?,
            author,
            reviewer,
            review_ms: self.rng.u64(usual_ms / 2..usual_ms * 2),
            subject: format!("Sample: {verb} the {area} {}", names.first()?),
            files,
            question: QuestionId::new(self.rng.choice(FLAGGED_QUESTIONS)?)?,
            course: self.course(flags_in_100, disputes_in_100),
            ruling: (self.rng.u8(..100) < 75).then_some(ruling),
        })
    }
}
