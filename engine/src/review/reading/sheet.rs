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
    /// How many signs of failure belong to no question.
    pub signs: usize,
    /// The reviewer has corrected itself since the last sign, so a `CLEAN` withdraws them.
    pub is_corrected: bool,
    /// Some of the text could not be read.
    pub is_cut_off: bool,
}

impl Sheet {
    pub fn has_answers(&self) -> bool {
        !self.answers.is_empty()
    }

    pub fn has_fail(&self) -> bool {
        self.answers
            .values()
            .any(|&(answer, _)| answer == Answer::Fail)
    }

    /// How many of the questions that were taken up have no answer.
    pub fn unanswered(&self) -> usize {
        self.named.len().saturating_sub(self.answers.len())
    }

    /// Whether this is an attempt at a review. In any other text, a sign of failure means nothing.
    pub fn is_attempt(&self) -> bool {
        !self.named.is_empty() || self.concluded.is_some() || self.is_cut_off
    }

    pub fn note_sign(&mut self) {
        self.signs += 1;
        self.is_corrected = false;
    }

    /// The last sign has turned out to be something else.
    pub fn withdraw_sign(&mut self) {
        self.signs = self.signs.saturating_sub(1);
    }

    fn answer(&self, id: QuestionId) -> Option<Answer> {
        self.answers.get(&id).map(|&(answer, _)| answer)
    }

    /// Starts the passage that the next answers will quote.
    pub fn begin_passage(&mut self, line: &str) {
        self.passages.push(String::new());
        self.extend_passage(line.trim_start());
    }

    /// Adds the reviewer's words as they stand, line ending included.
    pub fn extend_passage(&mut self, words: &str) {
        let Some(passage) = self.passages.last_mut() else {
            return;
        };
        let Some(room) = PASSAGE_BYTES_MAX.checked_sub(passage.len()) else {
            return;
        };
        let kept = words.get(..words.ceil_char_boundary(room)).unwrap_or(words);
        passage.push_str(kept);
        if kept.len() < words.trim_end().len() {
            passage.push('…');
        }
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
            self.is_corrected |=
                self.answer(id) == Some(Answer::Fail) && given.answer != Answer::Fail;
            self.answers.insert(id, (given.answer, latest));
        }
    }

    pub fn conclude(&mut self, concluded: Concluded, force: Force) {
        let objects = self.concluded.is_some_and(Concluded::objects);
        let is_vaguer = objects && concluded == Concluded::FLAGS;
        if !is_vaguer && (force == Force::Firm || !objects || concluded.objects()) {
            self.concluded = Some(concluded);
        }
        if self.is_corrected && force == Force::Firm && !concluded.objects() {
            self.signs = 0;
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
        self.signs += later.signs;
        self.is_cut_off |= later.is_cut_off;
    }

    /// What counts of a block that has no end, and so may be no answer at all: its objections.
    pub fn cut_off(mut self) -> Self {
        self.answers
            .retain(|_, (answer, _)| *answer == Answer::Fail);
        self.concluded = self.concluded.filter(|it| it.objects());
        self.others = self.others.filter(|(answer, _)| *answer == Answer::Fail);
        self.is_cut_off = true;
        self
    }

    pub fn into_reading(mut self, asked: &[QuestionId], prose: String) -> Reading {
        if self.signs > 0 && self.is_attempt() && !self.has_fail() {
            self.conclude(Concluded::FLAGS, Force::Weak);
        }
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
        let objects = self.concluded.is_some_and(Concluded::objects)
            || answers.values().any(|given| given.answer == Answer::Fail);
        if self.is_cut_off && !objects {
            (answers, self.concluded) = (BTreeMap::new(), None);
        }
        Reading {
            answers,
            verdict: self.concluded.map(|concluded| concluded.verdict),
            declared: self.concluded.and_then(|concluded| concluded.declared),
            prose,
            is_cut_off: self.is_cut_off,
        }
    }
}
