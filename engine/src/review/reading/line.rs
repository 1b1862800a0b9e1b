//! Says what one line holds, without looking at its neighbours.

use docket_events::{Answer, QuestionId};

use super::answer::{self, Force, Given, LABELS, REVISING};
use super::outside;
use super::tokens::{Kind, Token, before, from, skip};
use super::verdict::OVERALL;

/// Words that may lead up to an id.
const ID_LABELS: &str = "question questions q check checks item criterion id question_id for on re \
    regarding and but so however also x no";
const OTHERS: &str = "other others rest remaining else remainder";
/// A longer range is no answer, which bounds the work that one line can cause.
const RANGE_MAX: u16 = 100;

/// Some questions, and the answer that the line gives them, if any. With none, it is about a
/// problem outside the questions.
#[derive(Debug)]
pub struct Statement {
    pub ids: Vec<QuestionId>,
    pub given: Option<Given>,
}

/// An answer on a line that names no question.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub given: Given,
    pub is_labelled: bool,
    pub is_revision: bool,
    /// It may be just a word of a wrapped sentence.
    pub is_quiet: bool,
    /// It is about the whole review, as in `Overall: FAIL`.
    pub is_overall: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    IdFirst,
    AnswerFirst,
}

fn is_ornament(token: &Token) -> bool {
    token.is_stop() || matches!(token.kind, Kind::Number(_))
}

/// The statements of a line, in order. Only the first may withdraw an earlier objection, since the
/// others may be part of its reason.
pub fn statements(tokens: &[Token]) -> Vec<Statement> {
    let mut found = Vec::new();
    let (mut start, mut has_answer) = (0, false);
    let mut take = |tokens: &[Token], start: usize| {
        let force = if start == 0 { Force::Firm } else { Force::Weak };
        found.extend(statement(from(tokens, start), force));
    };
    let order = match answer_first(tokens) {
        Some(_) if id_first(tokens).is_none() => Order::AnswerFirst,
        _ => Order::IdFirst,
    };
    for (at, token) in tokens.iter().enumerate() {
        if has_answer && starts_statement(tokens, at, order) {
            take(before(tokens, at), start);
            (start, has_answer) = (at, false);
        }
        has_answer |= token.answer().is_some();
    }
    take(tokens, start);
    found
}

fn starts_statement(tokens: &[Token], at: usize, order: Order) -> bool {
    let is_answer_first = order == Order::AnswerFirst;
    let (Some(token), Some(previous)) = (tokens.get(at), before(tokens, at).last()) else {
        return false;
    };
    if token.is_quoted && !token.is_set_off {
        return false;
    }
    // A short look ahead keeps the work linear.
    let ahead = before(from(tokens, at), 24);
    let is_parted = previous.is_stop_in(",;.|/ )") || previous.is_in("and but while except");
    if token.answer().is_some() {
        let is_after_id = previous.id().is_some();
        let follows_mark = tokens.first().is_some_and(Token::is_mark) && token.is_mark();
        let objects =
            token.is_upper && token.answer() == Some(Answer::Fail) && previous.is_stop_in(".;");
        return (is_answer_first || follows_mark || objects)
            && (is_parted || is_after_id)
            && answer_first(ahead).is_some();
    }
    if is_parted
        && !token.is_stop()
        && !token.is_lower
        && outside::stated(ahead).flatten().is_some()
    {
        return true;
    }
    let is_list = before(tokens, at)
        .iter()
        .rev()
        .nth(1)
        .is_some_and(|t| t.id().is_some());
    if is_answer_first && is_list {
        return false;
    }
    let follows_answer = previous.answer().is_some()
        && !is_answer_first
        && at > 1
        && !before(tokens, at - 1).iter().rev().take(4).all(is_ornament);
    let follows_mark = previous.is_mark()
        && (tokens.first().is_some_and(Token::is_mark)
            || before(tokens, at - 1)
                .last()
                .is_none_or(|t| t.id().is_none()));
    (is_parted || (follows_answer && !follows_mark))
        && ids(ahead).is_some_and(|(_, rest)| {
            let title = rest.iter().take(5).position(|t| t.is_stop_in(":)"));
            let after_title = from(rest, title.unwrap_or(0));
            [rest, after_title]
                .iter()
                .any(|rest| answer::leading(skip(rest, Token::is_stop)).is_some())
        })
}

fn statement(tokens: &[Token], force: Force) -> Option<Statement> {
    let ids = Vec::new();
    let mut found = (outside::stated(tokens).map(|given| Statement { ids, given }))
        .or_else(|| id_first(tokens))
        .or_else(|| answer_first(tokens))
        .or_else(|| title_first(tokens))
        .or_else(|| change_of_mind(tokens))?;
    found.given = found.given.map(|given| given.at_most(force));
    Some(found)
}

/// `J3: FAIL`, `1. Question J3 (tests) - FAIL`, `❌ J3`.
fn id_first(tokens: &[Token]) -> Option<Statement> {
    let rest = skip(tokens, |t| {
        is_ornament(t) || t.is_mark() || t.is_in(ID_LABELS) || t.is_in(REVISING) || t.is_in(LABELS)
    });
    let lead = before(tokens, tokens.len() - rest.len());
    let (ids, rest) = ids(rest)?;
    let mark = lead.iter().find_map(Token::answer);
    let given = match (mark, answer::anywhere(rest)) {
        (Some(Answer::Fail), Some(given)) if given.answer == Answer::Pass => {
            Some(Given::firm(Answer::Unsettled))
        }
        (Some(mark), None) => Some(Given::weak(mark)),
        (_, given) => given,
    };
    // `The J3 FAIL was wrong` is a sentence about an answer.
    if lead.last().is_some_and(|t| t.is_in("the a my")) {
        return None;
    }
    let is_part = from(tokens, lead.len())
        .first()
        .is_some_and(|id| id.word.ends_with(char::is_alphabetic))
        || matches!(rest, [dot, part, ..] if dot.is_stop_in(".") && part.is_attached && matches!(part.kind, Kind::Number(_)));
    let given = given.map(|given| given.at_most(if is_part { Force::Weak } else { Force::Firm }));
    if has_exception(rest) {
        return Some(excepting(ids, given, rest));
    }
    Some(Statement { ids, given })
}

fn has_exception(rest: &[Token]) -> bool {
    rest.windows(2).take(8).any(|pair| matches!(pair, [word, id] if word.is_in("except but excluding") && id.id().is_some()))
}

/// `J1-J7: PASS except J3` says nothing good of J3.
fn excepting(mut ids: Vec<QuestionId>, given: Option<Given>, rest: &[Token]) -> Statement {
    let at = rest
        .iter()
        .position(|t| t.is_in("except but excluding"))
        .unwrap_or(0);
    let excepted = self::ids(from(rest, at + 1))
        .map(|(ids, _)| ids)
        .unwrap_or_default();
    ids.retain(|id| !excepted.contains(id));
    Statement {
        ids,
        given: answer::anywhere(before(rest, at)).or(given),
    }
}

/// `FAIL on J3`, `[PASS] J1`, `Failed: J3, J5`.
fn answer_first(tokens: &[Token]) -> Option<Statement> {
    let tokens = skip(tokens, |t| {
        is_ornament(t) || t.is_in(REVISING) || t.is_in(LABELS) || t.is_in("x questions checks")
    });
    let tokens = match tokens {
        [mark, word, ..] if mark.is_mark() && heading_word(word).is_some() => from(tokens, 1),
        _ => tokens,
    };
    let (first, rest) = tokens.split_first()?;
    let answer = heading_word(first)?;
    let list = skip(rest, |t| {
        (is_ornament(t) && !t.is_stop_in("?.")) || t.is_mark() || t.is_in(ID_LABELS)
    });
    let (ids, rest) = ids(list)?;
    let stated = answer::leading(skip(rest, Token::is_stop)).filter(|given| given.answer > answer);
    // `PASS - J3 covers this` is a reason that begins with an id.
    let is_ended = rest.first().is_none_or(|t| t.is_stop() || t.is_set_off);
    let given = if is_ended {
        Given::firm(answer)
    } else {
        Given::weak(answer)
    };
    let given = Some(stated.unwrap_or(given));
    Some(if has_exception(rest) {
        excepting(ids, given, rest)
    } else {
        Statement { ids, given }
    })
}

/// `Tests (J3): FAIL`, `| Tests | J3 | FAIL |`.
fn title_first(tokens: &[Token]) -> Option<Statement> {
    let at = tokens.iter().position(|token| token.id().is_some())?;
    let previous = before(tokens, at).last()?;
    let (ids, rest) = ids(from(tokens, at))?;
    let is_enclosed = previous.is_stop_in("(|") && rest.first().is_some_and(|t| t.is_stop_in(")|"));
    let is_quoted = tokens.get(at)?.is_quoted;
    let next = skip(rest, Token::is_stop);
    let given = if is_enclosed && (previous.is_stop_in("|") || next.is_empty()) {
        answer::anywhere(rest)
    } else if is_enclosed {
        Some(answer::leading(next)?)
    } else {
        // `Here are my answers: J1 PASS`, but not `The old review said: J1 FAIL`.
        let is_reported = before(tokens, at).iter().rev().take(10).any(|t| {
            t.is_in("said says was earlier previous previously example e prints reads like")
        });
        let given = answer::leading(next)
            .filter(|_| previous.is_stop_in(":.-)") && !is_quoted && !is_reported)?;
        Some(given)
    };
    Some(Statement {
        ids,
        given: given.map(|given| given.at_most(Force::Weak)),
    })
}

/// `On reflection I am changing J3 to FAIL.` Prose can raise an objection but never lift one.
fn change_of_mind(tokens: &[Token]) -> Option<Statement> {
    let at = tokens
        .iter()
        .position(|token| token.id().is_some() && !token.is_quoted)?;
    let (ids, rest) = ids(from(tokens, at))?;
    let is_revising = tokens
        .iter()
        .any(|t| t.is_in(REVISING) || t.is_in("downgrade downgrading mark marking second revise"));
    let is_supposed = tokens.iter().any(|t| {
        t.is_in(
            "would could might if unless not no earlier previous previously last old was said says",
        )
    });
    let link = skip(rest, |t| {
        t.is_stop()
            || t.is_in("to is as a should must be have been now from really actually")
            || t.answer() == Some(Answer::Pass)
    });
    let answer = link
        .first()
        .filter(|t| !t.is_quoted && (t.is_upper || t.word == "fails"))?
        .answer()?;
    let is_ended = link.get(1).is_none_or(Token::is_stop);
    let given = if is_revising {
        Given::weak(answer)
    } else {
        Given::DOUBT
    };
    (!is_supposed && (is_revising || is_ended)).then_some(Statement {
        ids,
        given: Some(given),
    })
}

/// The ids that `tokens` begin with, as a list or range, and what follows them.
fn ids(tokens: &[Token]) -> Option<(Vec<QuestionId>, &[Token])> {
    let (first, mut rest) = tokens.split_first()?;
    let mut last = first.id()?;
    let mut found = vec![last];
    while found.len() < usize::from(RANGE_MAX) {
        let is_range = |t: &Token| t.is_stop_in("-") || t.is_in("to through thru");
        let is_joint = |t: &Token| t.is_stop_in(",/&+") || t.word == "and";
        let range = match rest {
            [a, b, ..] if a.is_stop_in(".") && b.is_stop_in(".") => {
                skip(rest, |t| t.is_stop_in("."))
            }
            [a, after @ ..]
                if a.is_stop_in(".")
                    && a.is_attached
                    && after.first().is_some_and(|t| t.is_attached) =>
            {
                after
            }
            _ => skip(rest, is_range),
        };
        let end = range
            .first()
            .filter(|_| range.len() < rest.len())
            .and_then(|token| match token.kind {
                Kind::Id(id) => Some(id.number()),
                Kind::Number(number) if token.is_attached => u16::try_from(number).ok(),
                _ => None,
            });
        // `J1 - J4 covers this too` is no range.
        let is_ended = range
            .get(1)
            .is_none_or(|t| t.kind != Kind::Word || t.is_in("and all are"));
        if let Some(end) =
            end.filter(|&end| is_ended && end > last.number() && end - last.number() < RANGE_MAX)
        {
            found.extend((last.number() + 1..=end).filter_map(QuestionId::new));
            (last, rest) = (*found.last()?, from(range, 1));
            continue;
        }
        // A title in brackets may follow each id of a list.
        let title = rest
            .iter()
            .take(12)
            .position(|t| t.is_stop_in(")") || t.answer().is_some());
        let title = title.filter(|&at| {
            rest.first().is_some_and(|t| t.is_stop_in("("))
                && rest.get(at).is_some_and(Token::is_stop)
        });
        let Some((next, after)) =
            skip(from(rest, title.map_or(0, |at| at + 1)), is_joint).split_first()
        else {
            break;
        };
        let Some(id) = next.id() else { break };
        found.push(id);
        (last, rest) = (id, after);
    }
    Some((found, rest))
}

/// The answer that a word stands for at the head of a list.
fn heading_word(token: &Token) -> Option<Answer> {
    (token.answer())
        .or(token.is_in("passing").then_some(Answer::Pass))
        .or(token.is_in("failing failures").then_some(Answer::Fail))
}

/// `Passed:`, `### ❌ Failing checks (2)`.
pub fn group_heading(tokens: &[Token]) -> Option<Answer> {
    let is_filler = |t: &&Token| {
        (is_ornament(t) && !t.is_stop_in("?"))
            || t.is_in("questions checks items criteria answers that the following these")
    };
    let mut words = tokens.iter().filter(|token| !is_filler(token)).peekable();
    let mark = words.next_if(|token| token.is_mark());
    let answer = heading_word(words.next().or(mark)?)?;
    words
        .all(|token| token.answer() == Some(answer))
        .then_some(answer)
}

/// `All others pass`, `Everything else: PASS`, and the same at the end of a line.
pub fn others(tokens: &[Token]) -> Option<Answer> {
    let is_filler = |t: &Token| {
        t.is_in("all the of everything every question questions checks items answers are is six five four three two")
    };
    tokens.split(|t| t.is_stop_in(".;")).find_map(|sentence| {
        // `Other: PASS` says nothing of a question that was left out.
        if outside::after_label(sentence).is_some() {
            return None;
        }
        let sentence = skip(sentence, |t| is_ornament(t) || t.is_mark() || is_filler(t));
        let (first, rest) = sentence.split_first()?;
        let rest = skip(rest, |t| t.is_stop() || is_filler(t));
        let is_plain = !rest
            .iter()
            .any(|t| t.id().is_some() || t.is_in("except but"));
        (first.is_in(OTHERS) && !first.is_quoted && is_plain)
            .then(|| answer::leading(rest))?
            .map(|given| given.answer)
    })
}

/// `Result: PASS`, or an answer that opens the line.
pub fn field(tokens: &[Token]) -> Option<Field> {
    let is_label = |t: &Token| t.is_in(LABELS) || t.is_in(REVISING) || t.is_in(OVERALL);
    let rest = skip(tokens, |t| t.is_stop() || is_label(t) || t.word == "x");
    let labels = before(tokens, tokens.len() - rest.len());
    let given = answer::leading(rest)?;
    let is_labelled = labels.iter().any(|t| !t.is_stop() && !t.is_in("a my the"));
    let after = skip(rest, |t| t.answer().is_some());
    let is_tally = match after {
        [stop, value, more @ ..] if stop.is_stop_in(":|(") => {
            let is_count = matches!(value.kind, Kind::Number(_))
                && more.first().is_none_or(|t| t.kind != Kind::Word);
            let is_empty = value.word == "none"
                && given.answer != Answer::Pass
                && more.iter().all(Token::is_stop);
            is_count || is_empty || (value.is_in("true false no") && more.is_empty())
        }
        _ => false,
    };
    let is_listed = after.first().is_some_and(|t| t.is_stop_in(":"))
        && after.len() > 1
        && from(after, 1).iter().all(Token::is_stop);
    (!is_tally && !is_listed).then(|| Field {
        given,
        is_labelled,
        is_quiet: !is_labelled
            && rest.first().is_some_and(|t| t.is_lower && !t.is_mark())
            && after.iter().any(|t| !t.is_stop()),
        is_revision: labels
            .iter()
            .any(|t| t.is_in(REVISING) && t.word != "final")
            && !(given.answer == Answer::Fail && labels.iter().any(|t| t.word == "verdict")),
        is_overall: labels.iter().any(|t| t.is_in(OVERALL)),
    })
}

/// An answer in capitals that closes a paragraph, as a sentence of its own.
pub fn closing(tokens: &[Token]) -> Option<Answer> {
    let at = tokens.iter().rposition(|token| !token.is_stop_in(".)"))?;
    let token = tokens
        .get(at)
        .filter(|token| token.is_upper && !token.is_quoted)?;
    let is_stop = |t: &Token| t.is_stop_in(".→-");
    let is_apart = match before(tokens, at) {
        [.., label, colon] if colon.is_stop_in(":") => {
            label.is_in(LABELS) || (at <= 3 && token.answer() != Some(Answer::Pass))
        }
        [.., previous] => is_stop(previous),
        [] => false,
    };
    token.answer().filter(|_| is_apart)
}
