//! The answers so far, and what a new one may do to them.

use std::collections::{BTreeMap, BTreeSet};

use docket_events::{Answer, QuestionId};

use super::answer::{Force, Given};
use super::problems::{self, Passage};
use super::verdict::Concluded;
use super::{Answered, Reading};

/// The most that is quoted for one answer. The review itself is stored whole.
const PASSAGE_BYTES_MAX: usize = 4_000;
/// How many FAIL lines of one text are told apart. Any more are only counted.
const PROBLEMS_MAX: usize = 1_000;

#[derive(Debug, Default)]
pub struct Sheet {
    /// Each answer, with the index of its passage.
    answers: BTreeMap<QuestionId, (Answer, usize)>,
    /// The passage of every FAIL that stands, by its question if it has one.
    fails: BTreeMap<Option<QuestionId>, Vec<usize>>,
    passages: Vec<Passage>,
    /// The round of the passages to come.
    pub round: usize,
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
        !self.fails.is_empty()
    }

    pub fn has_failed(&self, id: QuestionId) -> bool {
        self.answer(id) == Some(Answer::Fail)
    }

    /// How many of the questions that were taken up have no answer.
    pub fn unanswered(&self) -> usize {
        self.named.len().saturating_sub(self.answers.len())
    }

    /// Whether this is an attempt at a review. In any other text, a sign of failure means nothing.
    pub fn is_attempt(&self) -> bool {
        !self.named.is_empty() || self.has_fail() || self.concluded.is_some() || self.is_cut_off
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
    pub fn begin_passage(&mut self, line: &str, is_retelling: bool) {
        let (text, round) = (String::new(), self.round + usize::from(is_retelling));
        self.passages.push(Passage { text, round });
        self.extend_passage(line.trim_start());
    }

    /// The words of the latest FAIL that stands for `id`.
    pub fn last_fail(&self, id: QuestionId) -> Option<&str> {
        let at = self.fails.get(&Some(id))?.last()?;
        Some(&self.passages.get(*at)?.text)
    }

    /// Adds the reviewer's words as they stand, line ending included.
    pub fn extend_passage(&mut self, words: &str) {
        let Some(Passage { text: passage, .. }) = self.passages.last_mut() else {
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

    /// Answers with the passage under way. With no `ids`, it is about something outside the questions.
    pub fn give(&mut self, ids: &[QuestionId], given: Given) {
        let at = self.passages.len().saturating_sub(1);
        if ids.is_empty() {
            self.take(None, given, at);
        }
        ids.iter().for_each(|&id| self.take(Some(id), given, at));
    }

    fn take(&mut self, id: Option<QuestionId>, given: Given, at: usize) {
        if given.answer == Answer::Fail {
            let fails = self.fails.entry(id).or_default();
            fails.extend((fails.last() != Some(&at)).then_some(at));
            self.is_corrected = false;
        }
        let Some(id) = id else { return };
        let earlier = self.answers.get(&id).copied();
        let is_taken = match given.force {
            Force::Doubt => self.answer(id) == Some(Answer::Pass),
            Force::Weak => self.answer(id) < Some(given.answer),
            Force::Firm => true,
        };
        let length = |at: usize| self.passages.get(at).map_or(0, |it| it.text.len());
        // A closing summary repeats an answer without its reason.
        let fuller =
            earlier.filter(|&(answer, was)| answer == given.answer && length(was) > length(at));
        if is_taken && fuller.is_none() {
            self.answers.insert(id, (given.answer, at));
        }
        if !self.has_failed(id) {
            self.is_corrected |= self.fails.remove(&Some(id)).is_some();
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
        let (start, round) = (self.passages.len(), self.round);
        self.passages
            .extend(later.passages.into_iter().map(|it| Passage {
                round: round + it.round,
                ..it
            }));
        self.round += later.round;
        let fails = later.fails.iter();
        let fails = fails.flat_map(|(&id, all)| all.iter().map(move |&at| (id, Answer::Fail, at)));
        let rest = (later.answers.iter()).filter(|(_, (answer, _))| *answer != Answer::Fail);
        for (id, answer, at) in fails.chain(rest.map(|(&id, &(answer, at))| (Some(id), answer, at)))
        {
            self.take(id, Given { answer, force }, start + at);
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

    fn problems(&self) -> Vec<(Option<QuestionId>, String)> {
        let lines: usize = self.fails.values().map(Vec::len).sum();
        let declared = self.concluded.and_then(|it| it.declared);
        let counts_each = declared.is_some_and(|count| count as usize == lines);
        let (mut found, mut room) = (Vec::new(), PROBLEMS_MAX);
        for (&id, all) in &self.fails {
            let (told, more) = all.split_at(all.len().min(room.max(1)));
            room = room.saturating_sub(told.len());
            let passages = told.iter().filter_map(|&at| self.passages.get(at));
            let mut texts = problems::distinct(passages, counts_each);
            if !more.is_empty() {
                let (label, more) = (id.map_or("Other".to_owned(), String::from), more.len());
                texts.push(format!(
                    "{label}: FAIL - and {more} more in the review's text"
                ));
            }
            found.extend(texts.into_iter().map(|text| (id, text)));
        }
        found
    }

    pub fn into_reading(mut self, asked: &[QuestionId], prose: String) -> Reading {
        let mut problems = self.problems();
        // `Others: FAIL` is a problem of its own if no question is left for it.
        if let Some((Answer::Fail, line)) = &self.others
            && asked.iter().all(|id| self.named.contains(id))
            && !problems.iter().any(|(_, text)| text.contains(line))
        {
            problems.push((None, line.clone()));
        }
        let has_lone_sign = self.signs > 0 && self.is_attempt() && !self.has_fail();
        if has_lone_sign || problems.iter().any(|(id, _)| id.is_none()) {
            self.conclude(Concluded::FLAGS, Force::Weak);
        }
        let mut answers = BTreeMap::new();
        for (&id, &(answer, at)) in &self.answers {
            if answer == Answer::Fail || asked.contains(&id) {
                let lines = self
                    .passages
                    .get(at)
                    .map_or("", |passage| passage.text.trim())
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
            problems,
            verdict: self.concluded.map(|concluded| concluded.verdict),
            declared: self.concluded.and_then(|concluded| concluded.declared),
            prose,
            is_cut_off: self.is_cut_off,
        }
    }
}
