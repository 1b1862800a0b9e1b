//! Reads a line that names no question: it may answer the one above, give its reason, or object.

use docket_events::{Answer, QuestionId, Severity};

use super::{Line, Open, Reader};
use crate::review::place;
use crate::review::reading::answer::{Force, Given, LABELS, REVISING};
use crate::review::reading::line::{self, Field, Statement};
use crate::review::reading::sign::Place;
use crate::review::reading::tokens::{Token, before, skip};
use crate::review::reading::verdict::{Concluded, OVERALL};
use crate::review::reading::{outside, problems};

impl Reader {
    /// Where a line below an answer lies.
    fn place(&self) -> Place {
        if self.is_after_blank {
            Place::Apart
        } else {
            Place::Reason
        }
    }

    /// A line that reports a problem at a place, although it lacks a known label or the word FAIL.
    pub(super) fn unlabelled_problem(&self, line: Line, said: &[Statement]) -> Option<Statement> {
        if said.iter().any(|it| it.given.is_some()) || place::first(line.text).is_none() {
            return None;
        }
        let is_grave = place::severity(line.text).is_some_and(|it| it != Severity::Note);
        let is_fail = |t: &Token| t.is_upper && !t.is_quoted && t.answer() == Some(Answer::Fail);
        let at = before(line.tokens, 8).iter().position(is_fail);
        let lead = at.map(|at| {
            skip(before(line.tokens, at), |t| {
                !t.word.starts_with(char::is_alphabetic)
            })
        });
        let is_label = |t: &Token| t.is_in(LABELS) || t.is_in(OVERALL) || t.is_in(REVISING);
        let failed = self
            .open
            .as_ref()
            .filter(|it| it.answer == Some(Answer::Fail));
        let ids = match (said.first(), lead, failed) {
            (Some(Statement { ids, .. }), ..) => {
                let has_failed = ids.iter().all(|&id| self.sheet.has_failed(id));
                (is_grave && has_failed).then(|| ids.clone())
            }
            _ if outside::after_label(line.tokens).is_some() => is_grave.then(Vec::new),
            (_, Some([]), Some(open)) => Some(open.ids.clone()),
            (_, Some(lead), _) if !self.is_waiting() && !lead.iter().any(is_label) => {
                (is_grave && lead.last().is_none_or(Token::is_stop)).then(Vec::new)
            }
            // An item of the list under `Other problems:`.
            (_, None, _) if self.open.as_ref().is_some_and(|it| it.ids.is_empty()) => {
                let is_item = line
                    .text
                    .trim_start()
                    .starts_with(|c: char| !c.is_alphabetic());
                (is_grave && (is_item || self.is_waiting() || !line.text.starts_with(' ')))
                    .then(Vec::new)
            }
            _ => None,
        }?;
        let given = Some(Given::weak(Answer::Fail));
        Some(Statement { ids, given })
    }

    /// Gives the open questions their deferred answer, if the review goes on to the `next` one.
    pub(super) fn settle_deferred(&mut self, next: &[QuestionId]) {
        let next = next.first();
        if let Some(Open {
            ids,
            deferred: Some(given),
            ..
        }) = self.open.take()
            && (next > ids.last() || next.is_none_or(|id| !self.sheet.named.contains(id)))
        {
            self.are_answers_below = true;
            if given.answer == Answer::Fail {
                self.sheet.withdraw_sign();
            }
            self.sheet.give(&ids, given);
        }
    }

    /// Whether an answer below the open questions may be the whole review's instead.
    fn may_be_overall(&self, open: &Open, line: Line, given: Given) -> bool {
        if open.answer.is_some() {
            return given.answer == Answer::Fail;
        }
        let label = skip(line.tokens, Token::is_stop).first();
        let is_set_apart = self.is_after_blank
            && label.is_some_and(|t| t.answer().is_none() && t.word != "answer")
            && line.tokens.iter().take(6).any(|t| t.is_stop_in(":"));
        let are_others_unanswered = self.sheet.unanswered() > open.ids.len();
        if self.are_answers_below {
            is_set_apart && are_others_unanswered
        } else {
            are_others_unanswered || (is_set_apart && !open.is_heading && self.sheet.has_answers())
        }
    }

    /// Gives the open questions an answer from a line below theirs, now or once it is surely theirs.
    fn take_answer(&mut self, line: Line, given: Given) -> bool {
        let is_deferred =
            (self.open.as_ref()).is_some_and(|open| self.may_be_overall(open, line, given));
        if let Some(open) = self.open.as_mut().filter(|_| is_deferred) {
            open.answer = open.answer.or(Some(given.answer));
            open.deferred = Some(given.at_most(line.force));
        } else {
            self.are_answers_below |= self.is_waiting();
            self.give(given.at_most(line.force));
        }
        is_deferred && given.answer == Answer::Fail
    }

    fn give(&mut self, given: Given) {
        let Some(open) = &mut self.open else { return };
        if given.force > Force::Doubt {
            (open.answer, open.deferred) = (Some(given.answer), None);
        }
        self.sheet.give(&open.ids, given);
    }

    pub(super) fn take_field(&mut self, line: Line, field: Field) -> bool {
        let Field {
            given, is_labelled, ..
        } = field;
        if self.are_ids_last || (self.open.is_none() && is_labelled && !self.sheet.has_answers()) {
            self.held = Some(given);
        }
        let is_failing = given == Given::firm(Answer::Fail);
        let open = self.open.as_mut();
        let Some(open) = open.filter(|_| !field.is_overall && !self.are_ids_last) else {
            if is_failing && is_labelled {
                self.sheet.conclude(Concluded::FLAGS, Force::Weak);
            }
            return (is_failing && (is_labelled || self.sheet.has_answers()))
                || self.shows_sign(line, Place::Apart);
        };
        let is_near = !self.is_after_blank || open.awaits_reason;
        let earlier = open.answer;
        open.awaits_reason = (earlier < Some(given.answer) || field.is_revision)
            && line.text.split_whitespace().count() <= 3;
        if is_near || !is_failing {
            self.quote(line.source);
        }
        if field.is_revision && earlier.is_some() {
            self.give(given.at_most(line.force));
            return false;
        }
        if earlier.is_none() {
            return self.take_answer(line, given);
        }
        if earlier >= Some(given.answer) || field.is_quiet {
            return false;
        }
        if is_labelled && is_near {
            return self.take_answer(line, given);
        }
        let is_sign = is_failing || self.shows_sign(line, self.place());
        if is_near && !is_sign && (given.force == Force::Firm || !line.text.contains("FAIL")) {
            self.give(Given::DOUBT);
        }
        is_sign
    }

    pub(super) fn take_prose(&mut self, line: Line) -> bool {
        let Line { text, tokens, .. } = line;
        let is_indented = text.starts_with([' ', '\t']);
        let is_title =
            text.trim_start().starts_with('#') || text.trim_end_matches(['*', ' ']).ends_with(':');
        if !is_indented || is_title {
            self.group = None;
        }
        // Directly under a FAIL, `Details:` is part of its reason.
        let is_apart = self.is_after_blank
            || self
                .open
                .as_ref()
                .is_none_or(|it| it.answer != Some(Answer::Fail));
        let is_short = tokens.iter().filter(|t| !t.is_stop()).count() <= 2;
        let opens = before(skip(tokens, Token::is_stop), 2)
            .iter()
            .any(|t| t.is_in("summary recap"));
        if opens || (is_apart && (is_title || is_short) && problems::begins_round(tokens)) {
            self.sheet.round += 1;
        }
        // An answer under a later heading is not this question's.
        let is_summary = tokens
            .iter()
            .any(|t| t.is_in("overall summary conclusion final"));
        self.open
            .take_if(|_| is_title && is_summary && tokens.len() <= 4);
        let Some(open) = &mut self.open else {
            return self.shows_sign(line, Place::Apart);
        };
        if self.is_after_blank && !is_indented && !open.awaits_reason || text.starts_with('#') {
            open.is_quoting &= open.answer.is_none();
        }
        open.awaits_reason &= open.answer.is_none();
        let (earlier, is_reason) = (open.answer, open.is_quoting);
        self.quote(line.source);
        match (line::closing(tokens), earlier) {
            (Some(answer), None) => self.take_answer(line, Given::weak(answer)),
            (_, Some(Answer::Fail)) if is_reason => false,
            (Some(Answer::Fail), _) if is_reason => {
                let is_sign = self.shows_sign(line, Place::Apart);
                if !is_sign {
                    self.give(Given::DOUBT);
                }
                is_sign
            }
            _ if is_reason => self.shows_sign(line, self.place()),
            _ => self.shows_sign(line, Place::Apart),
        }
    }
}
