//! Reads lines in order, joining an answer to the question that an earlier line took up.

mod below;

use docket_events::{Answer, QuestionId};

use super::above::Above;
use super::answer::{Force, Given, REVISING};
use super::line::{self, Statement};
use super::problems;
use super::sheet::Sheet;
use super::sign::{self, Place};
use super::table::Header;
use super::tokens::{Kind, Token, before, from, skip, tokens};
use super::verdict::{self, Concluded};
use crate::review::place;

/// Words with which a reviewer takes back what it said.
const CORRECTING: &str = "actually correction corrected correcting revised revising updated wait \
    sorry scratch retract withdraw misread mistake reflection second again wrong";
/// Those that mean so even in the reason of an answer.
const RETRACTING: &str = "actually correction corrected revised wait sorry scratch retract withdraw \
    misread reflection thought";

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
    /// Some question had its answer on a later line.
    are_answers_below: bool,
    is_after_blank: bool,
    above: Above,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    /// The reviewer's own words, for which `text` stands.
    source: &'a str,
    tokens: &'a [Token],
    /// The most force that its answers have.
    force: Force,
}

/// The questions that the lines are now about.
#[derive(Debug)]
struct Open {
    ids: Vec<QuestionId>,
    answer: Option<Answer>,
    /// Whether a reason may still come in a paragraph of its own.
    awaits_reason: bool,
    is_quoting: bool,
    is_heading: bool,
    /// An answer that is theirs if another question follows, and otherwise the whole review's.
    deferred: Option<Given>,
}

impl Reader {
    /// Reads `text`, whose answers have at most the given force and quote `source`.
    pub fn read(&mut self, text: &str, source: &str, force: Force) {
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
            if text.trim().is_empty() || !self.is_after_blank {
                self.quote(source);
            }
            return;
        }
        let is_failing = |&at: &usize| {
            line::field(from(&tokens, at)).is_some_and(|it| it.given == Given::firm(Answer::Fail))
        };
        let at = verdict::after_answer(&tokens).filter(is_failing);
        let (answers, overall) = tokens.split_at(at.unwrap_or(tokens.len()));
        let line = Line {
            text,
            source,
            tokens: answers,
            force,
        };
        self.weigh(line);
        self.is_after_blank = false;
        if !overall.is_empty() {
            // The line has been quoted whole.
            self.open
                .iter_mut()
                .for_each(|open| open.is_quoting = false);
            self.weigh(Line {
                tokens: overall,
                ..line
            });
        }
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

    /// Reads a line, and notes a sign of failure that reading it has not accounted for.
    fn weigh(&mut self, line: Line) {
        let Line { text, tokens, .. } = line;
        if self.above.is_emptied_by(tokens) {
            self.sheet.withdraw_sign();
        }
        // Before any answer, only a line that opens with such a word can be a correction.
        let reach = if self.sheet.has_answers() {
            tokens.len()
        } else {
            1
        };
        let cues = before(skip(tokens, Token::is_stop), reach);
        self.sheet.is_corrected |=
            tokens.iter().all(|t| t.id().is_none()) && cues.iter().any(|t| t.is_in(CORRECTING));
        self.above = if self.take_line(line) {
            self.sheet.note_sign();
            Above::sign(text, tokens)
        } else if self.open.is_none() {
            Above::remark(tokens)
        } else {
            Above::Other
        };
    }

    /// An indented line may be quoted code, unless the review begins with it.
    fn is_own(&self, line: Line) -> bool {
        line.force == Force::Firm || self.above == Above::Nothing
    }

    fn shows_sign(&self, line: Line, place: Place) -> bool {
        self.is_own(line)
            && (self.above != Above::Legend || self.is_after_blank)
            && sign::is_in(line.tokens, place)
    }

    /// Like each other `take_`, it returns whether a sign of failure is left over.
    fn take_line(&mut self, line: Line) -> bool {
        let Line {
            text,
            tokens,
            force,
            ..
        } = line;
        if let Some(row) = self.header.as_ref().and_then(|header| header.read(tokens)) {
            self.take_statements(line, row);
            self.open = None;
            return false;
        }
        if let Some(header) = Header::of(tokens) {
            self.header = Some(header);
        }
        let mut statements = line::statements(tokens);
        if let Some(problem) = self.unlabelled_problem(line, &statements) {
            statements = vec![problem];
        }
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
        let is_second_part = statements
            .first()
            .is_some_and(|it| self.is_second_part(tokens, it));
        let is_sign = if !statements.is_empty() && !is_reply {
            let force = if is_second_part { Force::Weak } else { force };
            self.take_statements(Line { force, ..line }, statements)
        } else if concluded.is_some() {
            self.open = None;
            self.sheet.round += 1;
            self.group = concluded
                .filter(|c| c.objects() && text.trim_end().ends_with(':'))
                .map(|_| Answer::Fail);
            self.shows_sign(line, Place::Apart)
        } else if let Some(answer) = self.heading(text, tokens) {
            let count = skip(tokens, |t| t.kind != Kind::Number(0) && !t.is_stop_in("("));
            let is_empty = sign::is_none(count);
            self.sheet.round += 1;
            (self.group, self.open) = (Some(answer).filter(|_| !is_empty), None);
            answer == Answer::Fail && !is_empty && self.is_own(line)
        } else if let Some(field) = field {
            self.take_field(line, field)
        } else {
            self.take_prose(line)
        };
        if let Some(answer) = others {
            self.sheet.others =
                Some((answer, line.source.trim().to_owned())).max(self.sheet.others.take());
        }
        let force = if concluded.is_some() {
            force
        } else {
            Force::Weak
        };
        let concluded = concluded.or_else(|| verdict::trailing(tokens));
        if let Some(concluded) = concluded {
            self.sheet.conclude(concluded, force);
        }
        is_sign && !concluded.is_some_and(Concluded::objects)
    }

    /// `J3 (printer): PASS` under `J3 (parser): FAIL` is a second part, not a second thought. Nor
    /// does a PASS take back the problem at a place just above it, unless it says so.
    fn is_second_part(&self, tokens: &[Token], first: &Statement) -> bool {
        let is_same = self.open.as_ref().is_some_and(|open| open.ids == first.ids);
        let has = |words: &str| tokens.iter().any(|t| t.is_in(words));
        let after_id = skip(tokens, |t| t.id().is_none()).get(1);
        let is_titled = !self.is_after_blank && after_id.is_some_and(|t| t.is_stop_in("("));
        let has_place = || {
            let failed = first.ids.iter().find_map(|&id| self.sheet.last_fail(id));
            failed.and_then(place::first).is_some()
        };
        is_same
            && ((is_titled && !has(REVISING))
                || (!self.sheet.is_corrected && !has(RETRACTING) && has_place()))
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

    fn take_statements(&mut self, line: Line, statements: Vec<Statement>) -> bool {
        let Line {
            text,
            tokens,
            force,
            ..
        } = line;
        let ids = statements.first().map_or(&[][..], |first| &first.ids);
        self.settle_deferred(ids);
        let next = ids.first();
        // A `FAIL` that stands above the whole review heads no list.
        let is_start = self.sheet.named.is_empty() && next.is_some_and(|id| id.number() == 1);
        self.group
            .take_if(|_| is_start && self.above == Above::Sign && self.is_after_blank);
        let lead = before(
            tokens,
            tokens.iter().take_while(|t| t.id().is_none()).count(),
        );
        let is_sign = statements.iter().all(|it| it.given.is_none())
            && self.shows_sign(
                Line {
                    tokens: lead,
                    ..line
                },
                Place::Apart,
            );
        // `Summary: J3 FAIL` and `J3 fails because` speak of an answer that may have been given.
        let answer = tokens.iter().find(|t| t.answer().is_some());
        let is_retelling = (next.is_some() && problems::begins_round(lead))
            || answer.is_some_and(|t| t.is_lower && t.word == "fails");
        self.sheet.begin_passage(line.source, is_retelling);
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
            self.sheet.named.extend(&ids);
            if let Some(given) = given {
                self.sheet.give(&ids, given.at_most(force));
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
                is_heading,
                deferred: None,
            });
        }
        is_sign
    }
}
