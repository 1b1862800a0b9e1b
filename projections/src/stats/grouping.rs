use std::collections::BTreeMap;

use docket_events::{Answer, How, QuestionId, Severity};
use foldhash::HashMap;
use serde::Serialize;

use super::dimension::Calendar;
use super::figures::Counts;
use super::tally::{Question, TalliedFinding, wording_tag};
use super::{Dimension, Figures, Stats, Tally};
use crate::{Escape, Finding, Result};

/// The figures of the reviews that share a value in each dimension.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// Null stands for no agent, no path, or a finding without a question, a severity or a rule.
    #[serde(flatten)]
    pub values: BTreeMap<Dimension, Option<String>>,
    /// How the question was last put. A label has a group for each question that it has stood for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wording: Option<String>,
    /// The value of the tag `wording` that picks that question alone.
    #[serde(skip)]
    pub wording_tag: String,
    #[serde(flatten)]
    pub figures: Figures,
}

/// The values that may differ within one review: a path, a severity and a rule.
type Cell<'a> = (&'a [u8], Option<Severity>, &'a [u8]);

/// The counts of one question.
#[derive(Default)]
struct Asked {
    question: Question,
    counts: Counts,
    /// The review whose wording is shown: whether it is a model's, its time and its position.
    latest: (bool, i64, u64),
}

/// Sorts tallies into groups as they pass.
pub(super) struct Grouping {
    by: Vec<Dimension>,
    /// `by` without the question, which is split off last and without hashing.
    keyed: Vec<Dimension>,
    total: Counts,
    /// Under the values of `keyed`, each ended by a NUL: the counts by question.
    groups: HashMap<Vec<u8>, Vec<Asked>>,
    key: Vec<u8>,
    calendar: Calendar,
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
            calendar: Calendar::default(),
        }
    }

    /// `position` is that of the review's start.
    pub fn add(&mut self, tally: &Tally, position: u64) {
        self.total.add(tally, None, &tally.findings);
        if self.by.is_empty() {
            return;
        }
        let [by_path, by_severity, by_rule] =
            [Dimension::Path, Dimension::Severity, Dimension::Rule].map(|by| self.by.contains(&by));
        let by_finding = by_severity || by_rule;
        let paths = || {
            let has_paths = by_path && tally.has_paths();
            let own = tally.paths().take_while(move |_| has_paths);
            own.chain((!has_paths).then_some(&b""[..]))
        };
        if tally.findings.is_empty() {
            for path in paths().filter(|_| !by_finding) {
                self.add_under((tally, position), (path, None, b""), &[]);
            }
            return;
        }
        let mut cells = Vec::from_iter(
            paths()
                .filter(|_| !by_finding)
                .map(|path| ((path, None, &b""[..]), None)),
        );
        for finding in &tally.findings {
            let rule = if by_rule { finding.rule } else { b"" };
            let cell = |path| {
                (
                    (path, finding.severity.filter(|_| by_severity), rule),
                    Some(finding),
                )
            };
            // A finding with no place is about all of its review's paths.
            match by_path && !finding.path.is_empty() {
                true => cells.push(cell(finding.path)),
                false => cells.extend(paths().map(cell)),
            }
        }
        cells.sort_by_key(|(cell, _)| *cell);
        for same in cells.chunk_by(|one, next| one.0 == next.0) {
            if let [(cell, _), ..] = same {
                let findings = Vec::from_iter(same.iter().filter_map(|(_, finding)| *finding));
                self.add_under((tally, position), *cell, &findings);
            }
        }
    }

    /// Counts an escape under one review that it got past. `linked` is its finding.
    pub fn add_escape(
        &mut self,
        escape: &Escape,
        linked: Option<&Finding>,
        (tally, position): (&Tally, u64),
    ) {
        let count = |counts: &mut Counts, how: How, is_rated: bool| {
            counts.escapes.insert(escape.id, how);
            counts
                .escaped
                .extend((is_rated && tally.lets_through()).then_some(position));
        };
        count(&mut self.total, escape.how, true);
        if self.by.is_empty() {
            return;
        }
        let [by_reviewer, by_question, by_path] =
            [Dimension::Reviewer, Dimension::Question, Dimension::Path]
                .map(|by| self.by.contains(&by));
        // What one reviewer flagged, another missed.
        let is_anothers = linked.is_some_and(|it| it.reviewer.as_bytes() != tally.reviewer);
        let how = if by_reviewer && is_anothers {
            How::Missed
        } else {
            escape.how
        };
        let number = escape
            .question
            .filter(|_| by_question)
            .map_or(0, QuestionId::number);
        let put = tally
            .asked()
            .map(|(question, _)| question)
            .find(|it| it.0 == number);
        let mut paths = Vec::from_iter(
            escape
                .paths
                .iter()
                .filter(|_| by_path)
                .map(String::as_bytes),
        );
        paths.extend(paths.is_empty().then_some(&b""[..]));
        let rule = linked.and_then(|it| it.rule.as_deref()).unwrap_or_default();
        for path in paths {
            self.write_key(
                tally,
                (path, linked.and_then(|it| it.severity), rule.as_bytes()),
            );
            let group = self.groups.entry(self.key.clone()).or_default();
            // The rate is only of the reviews that are in the group.
            let is_rated =
                (!by_question || put.is_some()) && (!by_path || tally.paths().any(|it| it == path));
            count(
                &mut asked(group, put.unwrap_or((number, 0))).counts,
                how,
                is_rated,
            );
        }
    }

    fn add_under(
        &mut self,
        (tally, position): (&Tally, u64),
        cell: Cell,
        findings: &[&TalliedFinding],
    ) {
        self.write_key(tally, cell);
        let by_question = self.by.len() > self.keyed.len();
        let by_finding = self.by.iter().any(|by| *by >= Dimension::Severity);
        let add = |group: &mut Vec<Asked>| {
            if !by_question {
                return asked(group, (0, 0))
                    .counts
                    .add(tally, None, findings.iter().copied());
            }
            let mut unasked = Vec::from_iter(findings.iter().map(|it| it.question));
            unasked.sort_unstable();
            unasked.dedup();
            unasked.retain(|question| tally.asked().all(|(asked, _)| asked != *question));
            for (question, answer) in tally
                .asked()
                .chain(unasked.into_iter().map(|it| (it, Answer::Fail)))
            {
                let own = || {
                    findings
                        .iter()
                        .copied()
                        .filter(|it| it.question == question)
                };
                if !by_finding || own().next().is_some() {
                    let asked = asked(group, question);
                    asked.counts.add(tally, Some(answer), own());
                    asked.latest = asked.latest.max((!tally.is_builtin, tally.at_us, position));
                }
            }
        };
        match self.groups.get_mut(&self.key) {
            Some(group) => add(group),
            None => add(self.groups.entry(self.key.clone()).or_default()),
        }
    }

    fn write_key(&mut self, tally: &Tally, (path, severity, rule): Cell) {
        self.key.clear();
        for dimension in &self.keyed {
            let value = match dimension {
                Dimension::Question => &[],
                Dimension::Reviewer => tally.reviewer,
                Dimension::Author => tally.author,
                Dimension::Agent => tally.agent.unwrap_or_default(),
                Dimension::Path => path,
                Dimension::Day | Dimension::Week | Dimension::Month => {
                    self.calendar.period(*dimension, tally.at_us).as_bytes()
                }
                Dimension::Severity => severity.map_or("", Severity::as_str).as_bytes(),
                Dimension::Rule => rule,
            };
            self.key.extend_from_slice(value);
            self.key.push(0);
        }
    }

    /// `wording` gives a question as the review at a position put it.
    pub fn finish(
        self,
        mut wording: impl FnMut(u64, QuestionId) -> Result<Option<String>>,
    ) -> Result<Stats> {
        let by_question = self.by.len() > self.keyed.len();
        let by_finding = self.by.iter().any(|by| *by >= Dimension::Severity);
        let mut groups = Vec::new();
        for (key, questions) in self.groups {
            let key = String::from_utf8_lossy(&key);
            let keyed = key
                .split('\0')
                .map(|value| (!value.is_empty()).then(|| value.to_owned()));
            let keyed: BTreeMap<_, _> = self.keyed.iter().copied().zip(keyed).collect();
            for Asked {
                question: question @ (number, _),
                mut counts,
                latest: (.., position),
            } in questions
            {
                let mut values = keyed.clone();
                if by_question {
                    values.insert(
                        Dimension::Question,
                        (number > 0).then(|| format!("J{number}")),
                    );
                }
                // No review is asked a severity, a rule or no question, so none can be said to miss one.
                if by_finding || (by_question && number == 0) {
                    counts.leave_unrated();
                }
                groups.push(Group {
                    values,
                    wording: (QuestionId::new(number).filter(|_| position > 0))
                        .map_or(Ok(None), |id| wording(position, id))?,
                    wording_tag: wording_tag(question),
                    figures: counts.figures(),
                });
            }
        }
        groups.sort_by_cached_key(|group| {
            let rank = |by: &Dimension| {
                let value = group.values.get(by).cloned().flatten();
                // J10 comes after J9, the most severe first, and the group without a value last.
                let order = value.as_ref().and_then(|value| match by {
                    Dimension::Question => Some(value.len()),
                    Dimension::Severity => Severity::ALL.iter().position(|it| it.as_str() == value),
                    _ => None,
                });
                (value.is_none(), order, value)
            };
            (
                self.by.iter().map(rank).collect::<Vec<_>>(),
                group.wording.clone(),
            )
        });
        Ok(Stats {
            total: self.total.figures(),
            by: self.by,
            groups,
            reason: Default::default(),
            message_only: BTreeMap::new(),
        })
    }
}

fn asked(group: &mut Vec<Asked>, question: Question) -> &mut Asked {
    let index = group
        .iter()
        .position(|held| held.question == question)
        .unwrap_or_else(|| {
            group.reserve_exact(1);
            group.push(Asked {
                question,
                latest: (false, i64::MIN, 0),
                ..Asked::default()
            });
            group.len() - 1
        });
    &mut group[index]
}
