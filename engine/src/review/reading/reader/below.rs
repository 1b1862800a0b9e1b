//! Reads a line that names no question: it may answer the one above, give its reason, or object.

use docket_events::{Answer, QuestionId};

use super::{Line, Open, Reader};
use crate::review::reading::answer::{Force, Given};
use crate::review::reading::line::{self, Field};
use crate::review::reading::sign::Place;
use crate::review::reading::tokens::{Token, skip};
use crate::review::reading::verdict::Concluded;

impl Reader {
    /// Where a line below an answer lies.
    fn place(&self) -> Place {
        if self.is_after_blank {
            Place::Apart
        } else {
            Place::Reason
        }
    }

    /// Gives the open questions their deferred answer, if the review goes on to the `next` one.
    pub(super) fn settle_deferred(&mut self, next: Option<&QuestionId>) {
        if let Some(Open {
            ids,
            deferred: Some(given),
            ..
        }) = self.open.take()
            && (next > ids.last() || next.is_some_and(|id| !self.sheet.named.contains(id)))
        {
            self.are_answers_below = true;
            if given.answer == Answer::Fail {
                self.sheet.withdraw_sign();
            }
            ids.into_iter().for_each(|id| self.sheet.give(id, given));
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
        open.ids.iter().for_each(|&id| self.sheet.give(id, given));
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
