//! Reads lines in order, joining an answer to the question that an earlier line took up.

use docket_events::{Answer, QuestionId};

use super::answer::{Force, Given, REVISING};
use super::line::{self, Field, Statement};
use super::sheet::Sheet;
use super::table::Header;
use super::tokens::{Kind, Token, skip, tokens};
use super::verdict::{self, Concluded};

#[derive(Debug, Default)]
pub struct Reader {
    pub sheet: Sheet,
    open: Option<Open>,
    /// The answer of the heading above, such as `Failed:`.
    group: Option<Answer>,
    header: Option<Header>,
    /// An answer that came before any question, as in records that put the id last.
    held: Option<Given>,
    are_ids_last: bool,
    is_after_blank: bool,
}

/// The questions that the lines are now about.
#[derive(Debug)]
struct Open {
    ids: Vec<QuestionId>,
    answer: Option<Answer>,
    /// Whether a reason may still come in a paragraph of its own.
    awaits_reason: bool,
    is_quoting: bool,
}

impl Reader {
    /// Reads a line whose answers have at most the given force.
    pub fn read(&mut self, text: &str, force: Force) {
        let tokens = tokens(text);
        // `FLAGS` may have its count on the next line.
        if let ([open, count, _], Some(concluded)) = (tokens.as_slice(), &mut self.sheet.concluded)
            && let Kind::Number(count) = count.kind
            && count > 0
            && open.is_stop_in("(")
            && *concluded == Concluded::FLAGS
        {
            concluded.declared = Some(count);
        }
        if tokens.iter().all(Token::is_stop) {
            self.is_after_blank |= text.trim().is_empty();
            if text.trim().is_empty() {
                self.quote(text);
            }
            return;
        }
        self.read_tokens(text, &tokens, force);
        self.is_after_blank = false;
    }

    /// Adds a line that cannot be an answer to the passage under way.
    pub fn quote(&mut self, text: &str) {
        if self.open.as_ref().is_some_and(|open| open.is_quoting) {
            self.sheet.extend_passage(text);
        }
    }

    /// Takes over a block that was read apart.
    pub fn absorb(&mut self, block: Sheet, force: Force) {
        self.open = None;
        self.sheet.absorb(block, force);
    }

    fn read_tokens(&mut self, text: &str, tokens: &[Token], force: Force) {
        if let Some(row) = self.header.as_ref().and_then(|header| header.read(tokens)) {
            self.take(text, row, force);
            self.open = None;
            return;
        }
        if let Some(header) = Header::of(tokens) {
            self.header = Some(header);
        }
        let statements = line::statements(tokens);
        let field = line::field(tokens);
        let concluded = verdict::leading(tokens);
        let others = line::others(tokens);
        // Under `J4`, the line `PASS - J3 covers it` answers J4.
        let is_reply = self.is_waiting()
            && field.is_some_and(|field| !field.is_overall)
            && !tokens.first().is_some_and(Token::is_mark)
            && statements
                .first()
                .is_some_and(|first| first.given.is_some_and(|given| given.force == Force::Weak))
            && tokens.iter().position(|t| t.answer().is_some())
                < tokens.iter().position(|t| t.id().is_some());
        // `J3 (printer): PASS` under `J3 (parser): FAIL` is a second part, not a second thought.
        let is_second_part = !self.is_after_blank
            && self
                .open
                .as_ref()
                .zip(statements.first())
                .is_some_and(|(open, first)| open.ids == first.ids)
            && skip(tokens, |t| t.id().is_none())
                .get(1)
                .is_some_and(|t| t.is_stop_in("("))
            && !tokens.iter().any(|t| t.is_in(REVISING));
        if !statements.is_empty() && !is_reply {
            self.take(
                text,
                statements,
                if is_second_part { Force::Weak } else { force },
            );
        } else if concluded.is_some() {
            self.open = None;
            self.group = concluded
                .filter(|c| c.objects() && text.trim_end().ends_with(':'))
                .map(|_| Answer::Fail);
        } else if let Some(answer) = self.heading(text, tokens) {
            (self.group, self.open) = (Some(answer), None);
        } else if let Some(field) = field {
            self.take_field(text, field, force);
        } else {
            self.take_prose(text, tokens, force);
        }
        if let Some(answer) = others {
            self.sheet.others =
                Some((answer, text.trim().to_owned())).max(self.sheet.others.take());
        }
        if let Some(concluded) = concluded {
            self.sheet.conclude(concluded, force);
        } else if let Some(concluded) = verdict::trailing(tokens) {
            self.sheet.conclude(concluded, Force::Weak);
        }
    }

    fn is_waiting(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.answer.is_none())
    }

    fn heading(&self, text: &str, tokens: &[Token]) -> Option<Answer> {
        let answer = line::group_heading(tokens)?;
        let has_colon = tokens.last().is_some_and(|token| token.is_stop_in(":"));
        let is_plain_answer = tokens
            .iter()
            .all(|t| t.is_stop() || t.is_mark() || t.is_in("pass fail n/a"));
        let is_styled = text.trim_start().starts_with(['#', '*'])
            && (self.is_after_blank || self.open.is_none());
        let is_first = self.sheet.named.is_empty();
        let is_heading =
            is_first || has_colon || is_styled || !is_plain_answer || self.group.is_some();
        (is_heading && !self.is_waiting()).then_some(answer)
    }

    fn take(&mut self, text: &str, statements: Vec<Statement>, force: Force) {
        self.sheet.begin_passage(text);
        let held = self
            .held
            .take()
            .filter(|_| text.to_ascii_lowercase().contains("id") || self.are_ids_last);
        let (words, is_heading) = (
            text.split_whitespace().count(),
            text.trim_start().starts_with('#'),
        );
        // Under `Failed:`, a `pass` in lower case is part of the reason.
        let is_emphatic = ["PASS", "Pass", "N/A", "✅"]
            .iter()
            .any(|word| text.contains(word));
        let group = self
            .group
            .filter(|&answer| answer != Answer::Pass || !text.contains('?'));
        for Statement { ids, given } in statements {
            let held = held.filter(|_| given.is_none() && words <= 3);
            self.are_ids_last |= held.is_some();
            let given = match (given.or(held), group.map(Given::weak)) {
                (Some(given), Some(group))
                    if group.answer == Answer::Fail
                        && (given.force == Force::Doubt || !is_emphatic) =>
                {
                    Some(group)
                }
                (given, group) => given.or(group),
            };
            for &id in &ids {
                self.sheet.named.insert(id);
                if let Some(given) = given {
                    self.sheet.give(id, given.at_most(force));
                }
            }
            let answer = given
                .filter(|given| given.force > Force::Doubt)
                .map(|given| given.answer);
            let awaits_reason = is_heading || words <= 5 || answer.is_none();
            self.open = Some(Open {
                ids,
                answer,
                awaits_reason,
                is_quoting: true,
            });
        }
    }

    fn take_field(&mut self, text: &str, field: Field, force: Force) {
        let Field {
            given,
            is_labelled,
            is_revision,
            is_quiet,
            is_overall,
        } = field;
        if self.are_ids_last || (self.open.is_none() && is_labelled && !self.sheet.has_answers()) {
            self.held = Some(given);
        }
        let open = self
            .open
            .as_mut()
            .filter(|_| !is_overall && !self.are_ids_last);
        let is_failing = given.answer == Answer::Fail && given.force == Force::Firm;
        let Some(open) = open else {
            // A FAIL that belongs to no question still objects to the commit.
            if is_failing && !self.are_ids_last && (is_labelled || self.sheet.has_answers()) {
                self.sheet.conclude(Concluded::FLAGS, Force::Weak);
            }
            return;
        };
        let is_near = !self.is_after_blank || open.awaits_reason;

        let given = match open.answer {
            None => Some(given),
            Some(_) if is_revision => Some(given),
            Some(earlier) if earlier >= given.answer || is_quiet => None,
            Some(_) if is_labelled && is_near => Some(given),
            Some(_) if is_labelled || !is_near => {
                if is_failing {
                    self.sheet.conclude(Concluded::FLAGS, Force::Weak);
                }
                (!is_labelled && is_failing).then_some(Given::DOUBT)
            }
            Some(_) => {
                (given.force == Force::Firm || !text.contains("FAIL")).then_some(Given::DOUBT)
            }
        };
        if open.is_quoting {
            self.sheet.extend_passage(text);
        }
        if let Some(given) = given {
            open.answer = Some(given.answer)
                .filter(|_| given.force > Force::Doubt)
                .or(open.answer);
            open.awaits_reason = text.split_whitespace().count() <= 3;
            for &id in &open.ids {
                self.sheet.give(id, given.at_most(force));
            }
        }
    }

    fn take_prose(&mut self, text: &str, tokens: &[Token], force: Force) {
        let is_indented = text.starts_with([' ', '\t']);
        let is_title =
            text.trim_start().starts_with('#') || text.trim_end_matches(['*', ' ']).ends_with(':');
        if !is_indented || is_title {
            self.group = None;
        }
        let Some(open) = &mut self.open else { return };
        // An answer under a later heading is not this question's.
        let is_summary = tokens
            .iter()
            .any(|t| t.is_in("overall summary conclusion final"));
        if is_title && is_summary && tokens.len() <= 4 {
            self.open = None;
            return;
        }
        if self.is_after_blank && !is_indented && !open.awaits_reason || text.starts_with('#') {
            open.is_quoting &= open.answer.is_none();
        }
        open.awaits_reason &= open.answer.is_none();
        if open.is_quoting {
            self.sheet.extend_passage(text);
        }
        let given = match (line::closing(tokens), open.answer) {
            (Some(answer), None) => Given::weak(answer),
            (Some(Answer::Fail), Some(_)) if open.is_quoting => Given::DOUBT,
            _ => return,
        };
        open.answer = open.answer.or(Some(given.answer));
        for &id in &open.ids {
            self.sheet.give(id, given.at_most(force));
        }
    }
}
