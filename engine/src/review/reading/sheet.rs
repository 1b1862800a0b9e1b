//! The answers so far, and what a new one may do to them.

use std::collections::{BTreeMap, BTreeSet};

use docket_events::{Answer, QuestionId};

use super::answer::{Force, Given};
use super::verdict::Concluded;
use super::{Answered, Reading};

/// The most that is quoted for one answer. The review itself is stored whole.
const PASSAGE_BYTES_MAX: usize = 4_000;

#[derive(Debug, Default)]
pub struct Sheet {
    /// Each answer, with the index of its passage.
    answers: BTreeMap<QuestionId, (Answer, usize)>,
    passages: Vec<String>,
    /// Questions that the reviewer took up, answered or not.
    pub named: BTreeSet<QuestionId>,
    /// The answer to "all the others", and its line.
    pub others: Option<(Answer, String)>,
    pub concluded: Option<Concluded>,
}

impl Sheet {
    pub fn has_answers(&self) -> bool {
        !self.answers.is_empty()
    }

    pub fn answer(&self, id: QuestionId) -> Option<Answer> {
        self.answers.get(&id).map(|&(answer, _)| answer)
    }

    /// Starts the passage that the next answers will quote.
    pub fn begin_passage(&mut self, line: &str) {
        self.passages.push(String::new());
        self.extend_passage(line.trim_start());
    }

    pub fn extend_passage(&mut self, line: &str) {
        let Some(passage) = self.passages.last_mut() else {
            return;
        };
        let Some(room) = PASSAGE_BYTES_MAX.checked_sub(passage.len()) else {
            return;
        };
        let kept = line.get(..line.ceil_char_boundary(room)).unwrap_or(line);
        passage.push_str(kept);
        passage.push_str(if kept.len() < line.len() {
            "…\n"
        } else {
            "\n"
        });
    }

    pub fn give(&mut self, id: QuestionId, given: Given) {
        let earlier = self.answers.get(&id).copied();
        let is_taken = match given.force {
            Force::Doubt => self.answer(id) == Some(Answer::Pass),
            Force::Weak => self.answer(id) < Some(given.answer),
            Force::Firm => true,
        };
        let latest = self.passages.len().saturating_sub(1);
        let length = |at: usize| self.passages.get(at).map_or(0, String::len);
        // A closing summary repeats an answer without its reason.
        let fuller =
            earlier.filter(|&(answer, at)| answer == given.answer && length(at) > length(latest));
        if is_taken && fuller.is_none() {
            self.answers.insert(id, (given.answer, latest));
        }
    }

    pub fn conclude(&mut self, concluded: Concluded, force: Force) {
        let objects = self.concluded.is_some_and(Concluded::objects);
        let is_vaguer = objects && concluded == Concluded::FLAGS;
        if !is_vaguer && (force == Force::Firm || !objects || concluded.objects()) {
            self.concluded = Some(concluded);
        }
    }

    /// Takes over what a later block says.
    pub fn absorb(&mut self, later: Self, force: Force) {
        for (&id, &(answer, at)) in &later.answers {
            self.begin_passage(
                later
                    .passages
                    .get(at)
                    .map_or("", |passage| passage.trim_end()),
            );
            self.give(id, Given { answer, force });
        }
        self.named.extend(later.named);
        self.others = later.others.max(self.others.take());
        if let Some(concluded) = later.concluded {
            self.conclude(concluded, force);
        }
    }

    pub fn into_reading(self, asked: &[QuestionId], prose: String) -> Reading {
        let mut answers = BTreeMap::new();
        for (&id, &(answer, at)) in &self.answers {
            if answer == Answer::Fail || asked.contains(&id) {
                let lines = self
                    .passages
                    .get(at)
                    .map_or("", |passage| passage.trim())
                    .to_owned();
                answers.insert(id, Answered { answer, lines });
            }
        }
        if let Some((answer, lines)) = self.others.filter(|_| !answers.is_empty()) {
            for &id in asked.iter().filter(|id| !self.named.contains(id)) {
                answers.entry(id).or_insert_with(|| Answered {
                    answer,
                    lines: lines.clone(),
                });
            }
        }
        Reading {
            answers,
            verdict: self.concluded.map(|concluded| concluded.verdict),
            declared: self.concluded.and_then(|concluded| concluded.declared),
            prose,
        }
    }
}
