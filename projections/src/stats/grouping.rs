use std::collections::BTreeMap;

use chrono::DateTime;
use docket_events::Answer;
use foldhash::HashMap;
use serde::Serialize;

use super::figures::Counts;
use super::{Figures, Stats, Tally};

const DAY_US: i64 = 86_400_000_000;

/// Something to group reviews by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dimension {
    Question,
    Reviewer,
    Author,
    Agent,
    Path,
    Day,
    Week,
    Month,
}

impl Dimension {
    pub const ALL: [Self; 8] = [
        Self::Question,
        Self::Reviewer,
        Self::Author,
        Self::Agent,
        Self::Path,
        Self::Day,
        Self::Week,
        Self::Month,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Question => "question",
            Self::Reviewer => "reviewer",
            Self::Author => "author",
            Self::Agent => "agent",
            Self::Path => "path",
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
        }
    }
}

/// The figures of the reviews that share a value in each dimension.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// Null stands for no agent, no path, or a finding without a question.
    #[serde(flatten)]
    pub values: BTreeMap<Dimension, Option<String>>,
    #[serde(flatten)]
    pub figures: Figures,
}

/// Sorts tallies into groups as they pass.
pub(super) struct Grouping {
    by: Vec<Dimension>,
    /// `by` without the question, which is split off last and without hashing.
    keyed: Vec<Dimension>,
    total: Counts,
    /// Under the values of `keyed`, each ended by a NUL: the counts by question number.
    groups: HashMap<Vec<u8>, Vec<(u16, Counts)>>,
    key: Vec<u8>,
    /// The day, week and month of the last day seen; neighbours mostly share one.
    dates: (i64, [String; 3]),
}

impl Grouping {
    pub fn new(by: &[Dimension]) -> Self {
        let mut distinct = Vec::new();
        for dimension in by {
            if !distinct.contains(dimension) {
                distinct.push(*dimension);
            }
        }
        Self {
            keyed: distinct
                .iter()
                .copied()
                .filter(|by| *by != Dimension::Question)
                .collect(),
            by: distinct,
            total: Counts::default(),
            groups: HashMap::default(),
            key: Vec::new(),
            dates: (i64::MIN, Default::default()),
        }
    }

    pub fn add(&mut self, tally: &Tally) {
        self.total.add(tally, None);
        if self.by.contains(&Dimension::Path) && tally.has_paths() {
            for path in tally.paths() {
                self.add_under(tally, path);
            }
        } else if !self.by.is_empty() {
            self.add_under(tally, b"");
        }
    }

    fn add_under(&mut self, tally: &Tally, path: &[u8]) {
        self.write_key(tally, path);
        let by_question = self.by.len() > self.keyed.len();
        let add = |group: &mut Vec<(u16, Counts)>| {
            if !by_question {
                return counts_for(group, 0).add(tally, None);
            }
            for (number, answer) in tally.asked() {
                counts_for(group, number).add(tally, Some((number, answer)));
            }
            for finding in &tally.findings {
                if tally.asked().all(|(number, _)| number != finding.question) {
                    counts_for(group, finding.question)
                        .add(tally, Some((finding.question, Answer::Fail)));
                }
            }
        };
        match self.groups.get_mut(&self.key) {
            Some(group) => add(group),
            None => add(self.groups.entry(self.key.clone()).or_default()),
        }
    }

    fn write_key(&mut self, tally: &Tally, path: &[u8]) {
        let day = tally.at_us.div_euclid(DAY_US);
        if day != self.dates.0 && self.keyed.iter().any(|by| *by >= Dimension::Day) {
            let time = DateTime::from_timestamp_micros(tally.at_us).unwrap_or_default();
            self.dates = (
                day,
                ["%Y-%m-%d", "%G-W%V", "%Y-%m"].map(|form| time.format(form).to_string()),
            );
        }
        self.key.clear();
        for dimension in &self.keyed {
            let [day, week, month] = &self.dates.1;
            let value = match dimension {
                Dimension::Question => &[],
                Dimension::Reviewer => tally.reviewer,
                Dimension::Author => tally.author,
                Dimension::Agent => tally.agent.unwrap_or_default(),
                Dimension::Path => path,
                Dimension::Day => day.as_bytes(),
                Dimension::Week => week.as_bytes(),
                Dimension::Month => month.as_bytes(),
            };
            self.key.extend_from_slice(value);
            self.key.push(0);
        }
    }

    pub fn finish(self) -> Stats {
        let by_question = self.by.len() > self.keyed.len();
        let mut groups = Vec::new();
        for (key, questions) in self.groups {
            let key = String::from_utf8_lossy(&key);
            let keyed = key
                .split('\0')
                .map(|value| (!value.is_empty()).then(|| value.to_owned()));
            let keyed: BTreeMap<_, _> = self.keyed.iter().copied().zip(keyed).collect();
            for (number, counts) in questions {
                let mut values = keyed.clone();
                if by_question {
                    values.insert(
                        Dimension::Question,
                        (number > 0).then(|| format!("J{number}")),
                    );
                }
                groups.push(Group {
                    values,
                    figures: counts.figures(),
                });
            }
        }
        groups.sort_by_cached_key(|group| {
            let rank = |by: &Dimension| {
                let value = group.values.get(by).cloned().flatten();
                // J10 comes after J9, and the group without a value last.
                let width = value
                    .as_ref()
                    .filter(|_| *by == Dimension::Question)
                    .map(String::len);
                (value.is_none(), width, value)
            };
            self.by.iter().map(rank).collect::<Vec<_>>()
        });
        Stats {
            total: self.total.figures(),
            by: self.by,
            groups,
            reason: Default::default(),
            message_only: BTreeMap::new(),
        }
    }
}

fn counts_for(group: &mut Vec<(u16, Counts)>, number: u16) -> &mut Counts {
    let index = group
        .iter()
        .position(|(held, _)| *held == number)
        .unwrap_or_else(|| {
            group.reserve_exact(1);
            group.push((number, Counts::default()));
            group.len() - 1
        });
    &mut group[index].1
}
