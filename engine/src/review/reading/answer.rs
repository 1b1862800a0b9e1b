//! Finds the answer among the words that follow a question's id.

use docket_events::Answer;

use super::tokens::{Token, before, from, skip};

/// Words that announce an answer.
pub const LABELS: &str = "answer result verdict status assessment outcome rating judgement judgment \
    decision conclusion evaluation grade response value finding a my the is";
/// Words that announce a change of mind.
pub const REVISING: &str = "actually correction corrected correcting revised revising revision \
    update updated edit wait amended changed changing change reflection retract sorry scratch final finally";
/// Words that may stand between an id and its answer.
const LINKING: &str = "is are a an all both each also now should be must to gets remains still";
const HEDGES_BEFORE: &str = "not no never cannot can't doesn't don't didn't won't isn't probably \
    likely maybe perhaps possibly partial partially partly conditional conditionally tentative \
    tentatively provisional mostly almost weak soft borderline marginal qualified";
const HEDGES_AFTER: &str = "if unless provided assuming pending probably maybe perhaps possibly \
    would could requires cannot except partially";
const BRACKETED_HEDGES: &str = "partial partially probably tentative tentatively conditional \
    provisional unverified assumed maybe withdrawn retracted";

/// How much an answer may do to one given before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    /// It only withdraws an earlier PASS.
    Doubt,
    /// It fills a gap or makes an answer worse.
    Weak,
    /// It replaces whatever was said.
    Firm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Given {
    pub answer: Answer,
    pub force: Force,
}

impl Given {
    pub const DOUBT: Self = Self {
        answer: Answer::Unsettled,
        force: Force::Doubt,
    };

    pub fn firm(answer: Answer) -> Self {
        Self {
            answer,
            force: Force::Firm,
        }
    }

    pub fn weak(answer: Answer) -> Self {
        Self {
            answer,
            force: Force::Weak,
        }
    }

    pub fn at_most(self, force: Force) -> Self {
        Self {
            force: self.force.min(force),
            ..self
        }
    }
}

/// The answer in `tokens`, which may hold a title or a reason before it.
pub fn anywhere(tokens: &[Token]) -> Option<Given> {
    if let Some(given) = in_cells(tokens) {
        return Some(given);
    }
    let start = tokens.len() - skip(tokens, |t| t.is_stop() || t.is_in(LINKING)).len();
    let is_placed = |at: usize| {
        let token = tokens.get(at).filter(|token| token.answer().is_some());
        token.is_some_and(|token| {
            if at == start {
                token.is_upper || token.is_mark() || ends_phrase(tokens, at)
            } else {
                starts_phrase(tokens, at) && (ends_phrase(tokens, at) || leads_reason(tokens, at))
            }
        })
    };
    // A title may be a plain `Unknown` or `Fail`, so capitals are looked for first.
    let is_loud = |at: usize| tokens.get(at).is_some_and(|t| t.is_upper || t.is_mark());
    let first = (0..tokens.len()).find(|&at| is_placed(at));
    let is_title =
        |at: usize| !is_loud(at) && tokens.get(at).and_then(Token::answer) != Some(Answer::Fail);
    let loud = || {
        (0..tokens.len()).find(|&at| {
            is_loud(at) && is_placed(at) && ends_phrase(tokens, at) && is_worse(tokens, at, first)
        })
    };
    let is_label = |at: usize| {
        !is_loud(at)
            && tokens.get(at + 1).is_some_and(|t| t.is_stop_in(":"))
            && is_loud(at + 2)
            && is_placed(at + 2)
            && ends_phrase(tokens, at + 2)
    };
    match first {
        Some(at) if is_label(at) => settle(tokens, at + 2),
        Some(at) if is_title(at) => settle(tokens, loud().unwrap_or(at)),
        Some(at) => settle(tokens, at),
        None => unplaced(tokens, start),
    }
}

fn is_worse(tokens: &[Token], at: usize, than: Option<usize>) -> bool {
    let answer = |at: usize| tokens.get(at).and_then(Token::answer);
    answer(at) > than.and_then(answer) && !tokens.get(at).is_some_and(|t| t.is_quoted)
}

/// The answer that `tokens` begin with.
pub fn leading(tokens: &[Token]) -> Option<Given> {
    let first = tokens.first().filter(|token| token.answer().is_some())?;
    let is_placed = first.is_upper || first.is_mark() || ends_phrase(tokens, 0);
    is_placed.then(|| settle(tokens, 0))?
}

/// In a table row, a cell that holds only an answer outranks any word in another cell.
fn in_cells(tokens: &[Token]) -> Option<Given> {
    let cells = tokens.split(|token| token.is_stop_in("|")).skip(1);
    let whole = cells.filter(|cell| !cell.is_empty() && cell.iter().all(|t| t.answer().is_some()));
    let whole: Vec<&[Token]> = whole.collect();
    // A later cell may say N/A about something else, such as a fix.
    let mut answers = whole.iter().filter_map(|cell| leading(cell));
    let worst = answers
        .clone()
        .find(|given| given.answer == Answer::Fail)
        .or_else(|| answers.next())?;
    let opens_with_answer = skip(tokens, Token::is_stop).first().and_then(Token::answer);
    let is_choice = !tokens.first()?.is_stop_in("|") && opens_with_answer.is_some();
    let is_aside = opens_with_answer == Some(Answer::Pass) && worst.answer == Answer::Unsettled;
    (!is_choice && !is_aside && opens_with_answer <= Some(worst.answer)).then_some(worst)
}

/// An answer word that runs into the sentence around it.
fn unplaced(tokens: &[Token], start: usize) -> Option<Given> {
    let rest = from(tokens, start);
    let hedged = skip(rest, |token| {
        token.is_in(HEDGES_BEFORE) || token.is_in("does did do a")
    });
    let first = hedged.first()?;
    match first.answer() {
        Some(_) if hedged.len() < rest.len() => {
            Some(Given::firm(Answer::Unsettled).at_most(Force::Weak))
        }
        Some(Answer::Unsettled) if first.word == "n/a" => Some(Given::weak(Answer::Unsettled)),
        // `J3 fails because`, but not a title such as `J4: Failed uploads`.
        Some(Answer::Fail) if start == 0 && first.word == "fails" => {
            Some(Given::weak(Answer::Fail))
        }
        Some(answer) if start == 0 && first.is_lower && first.is_in("pass fail") => {
            settle(rest, 0).filter(|given| given.answer >= answer)
        }
        Some(answer)
            if start == 0 && hedged.get(1).is_some_and(|t| t.is_in("because since as")) =>
        {
            Some(Given::weak(answer))
        }
        _ => {
            let is_objection = |token: &Token| {
                let is_negative = token.answer() > Some(Answer::Pass);
                token.is_upper && !token.is_quoted && is_negative
            };
            let is_other_answer = first.is_upper
                && first
                    .is_in("no warn warning partial concern blocker reject rejected issue error");
            let is_supposed = rest
                .iter()
                .any(|token| token.is_in("would if earlier previous"));
            let is_denial = |token: &Token| token.is_in(HEDGES_BEFORE) || token.word == "n/a";
            let is_denied = skip(rest, |token| !is_denial(token))
                .iter()
                .take(6)
                .any(|t| t.is_upper && t.answer() == Some(Answer::Pass));
            (is_other_answer || is_denied || (rest.iter().any(is_objection) && !is_supposed))
                .then_some(Given::DOUBT)
        }
    }
}

fn starts_phrase(tokens: &[Token], at: usize) -> bool {
    let (Some(token), Some(previous)) = (tokens.get(at), before(tokens, at).last()) else {
        return true;
    };
    if token.is_quoted && !token.is_set_off {
        return false;
    }
    if previous.is_stop() {
        // A comma parts CSV fields, but in a sentence only an answer in capitals follows one.
        let is_csv = previous.is_stop_in(",") && token.is_attached;
        let is_plain =
            !previous.is_stop_in(",/<&+") || (token.is_upper && previous.is_stop_in(","));
        return is_csv || is_plain;
    }
    // After a colon, a word before the answer qualifies it: `J7: weak PASS`.
    let is_qualified =
        token.answer() == Some(Answer::Pass) && tokens.first().is_some_and(|t| t.is_stop_in(":"));
    let is_short_title = at <= 4
        && !is_qualified
        && !previous.is_in(HEDGES_BEFORE)
        && !previous.is_in("would should will to must can may could might or and");
    let is_last = skip(from(tokens, at + 1), Token::is_stop).is_empty();
    previous.is_mark()
        || (token.is_mark() && (is_short_title || is_last))
        || (token.is_upper && !token.is_quoted && is_short_title)
        || (token.is_upper && is_last && previous.is_in("so therefore hence thus"))
        || (token.is_upper
            && token.is_set_off
            && !token.is_quoted
            && is_last
            && !previous.is_in(HEDGES_BEFORE))
}

fn ends_phrase(tokens: &[Token], at: usize) -> bool {
    let is_mark = tokens.get(at).is_some_and(Token::is_mark);
    tokens.get(at + 1).is_none_or(|next| {
        next.is_stop()
            || next.is_set_off
            || next.is_mark()
            || next.id().is_some()
            || (is_mark && next.answer().is_some())
    })
}

/// `Title: PASS the reason`, where only capitals part the answer from its reason.
fn leads_reason(tokens: &[Token], at: usize) -> bool {
    tokens
        .get(at)
        .is_some_and(|token| (token.is_upper || token.is_mark()) && !token.is_quoted)
        && before(tokens, at)
            .last()
            .is_some_and(|previous| previous.is_stop_in(":|→?") || previous.is_mark())
}

/// The answer at `at`, after any choice, hedge or change of mind that follows it.
fn settle(tokens: &[Token], mut at: usize) -> Option<Given> {
    let mut answer = tokens.get(at)?.answer()?;
    // A word outranks the mark beside it, unless a cross stands beside a PASS.
    if tokens.get(at)?.is_mark()
        && let Some(word) = tokens
            .get(at + 1)
            .filter(|t| t.is_upper || ends_phrase(tokens, at + 1))
        && let Some(said) = word.answer()
    {
        answer = if (answer, said) == (Answer::Fail, Answer::Pass) {
            Answer::Unsettled
        } else {
            said
        };
        at += 1;
    }
    let rest = from(tokens, at + 1);
    let is_joint = |token: &Token| token.is_stop_in("/|,") || token.word == "or";
    let other = skip(rest, is_joint);
    if other.len() < rest.len()
        && other
            .first()
            .and_then(Token::answer)
            .is_some_and(|other| other != answer)
        && (ends_phrase(other, 0) || other.get(1).is_some_and(is_joint))
    {
        // A list of all three is the prompt's own; a pair is a reviewer who cannot choose.
        let is_template = skip(from(other, 1), is_joint)
            .first()
            .and_then(Token::answer)
            .is_some();
        return (!is_template).then_some(Given::DOUBT);
    }
    if let [.., open, word, close] = rest
        && rest.len() <= 4
        && open.is_stop_in("<")
        && word.is_in("reason why")
        && close.is_stop_in(">")
    {
        return None;
    }
    let is_hedged = match rest {
        [colon, value] if colon.is_stop_in(":") => value.is_in("no false"),
        [next, ..] if next.is_stop_in("?") || next.is_in(HEDGES_AFTER) => true,
        [open, next, ..] if open.is_stop_in("(,") && next.is_in("if unless assuming provided") => {
            true
        }
        [open, next, after @ ..] if open.is_stop_in("(,") => {
            next.is_in(BRACKETED_HEDGES) && after.first().is_none_or(Token::is_stop)
        }
        [next, ..] => next.is_mark() && next.answer() == Some(Answer::Fail),
        [] => false,
    };
    if is_hedged && answer == Answer::Pass {
        return Some(Given::weak(Answer::Unsettled));
    }
    let force = if ends_phrase(tokens, at) {
        Force::Firm
    } else {
        Force::Weak
    };
    Some(Given {
        answer: revised(rest, answer),
        force,
    })
}

/// What `answer` becomes by the end of `rest`, the remainder of its line.
fn revised(rest: &[Token], mut answer: Answer) -> Answer {
    let (mut depth, mut since_cue, mut words) = (0_usize, usize::MAX, 0);
    for (at, token) in rest.iter().enumerate() {
        since_cue = if token.is_in(REVISING) && starts_phrase(rest, at) {
            0
        } else {
            since_cue.saturating_add(1)
        };
        depth = (depth + usize::from(token.is_stop_in("(")))
            .saturating_sub(usize::from(token.is_stop_in(")")));
        let previous = before(rest, at).last();
        // `PASS for the library, FAIL for the script`.
        let is_split = token.is_upper
            && !token.is_quoted
            && token.answer() == Some(Answer::Fail)
            && previous.is_some_and(|t| t.is_stop_in(",;.(") || t.is_in("but otherwise"))
            && rest
                .get(at + 1)
                .is_some_and(|t| t.is_in("for on in because") || t.is_stop_in("("));
        if is_split {
            answer = answer.max(Answer::Unsettled);
        }
        let later = token
            .answer()
            .filter(|_| !token.is_quoted && ends_phrase(rest, at));
        let Some(later) = later else {
            words += usize::from(!token.is_stop());
            continue;
        };
        let is_arrowed = words == 0
            && before(rest, at)
                .iter()
                .rev()
                .take(2)
                .any(|t| t.is_stop_in("→"));
        let is_last = from(rest, at + 1).iter().take(3).all(Token::is_stop);
        let is_apart =
            token.is_upper && depth == 0 && previous.is_some_and(|t| t.is_stop_in(".:-→;| "));
        let is_listed = rest.get(at + 1).is_some_and(|next| next.is_stop_in(",/"));
        if is_arrowed || (token.is_upper && since_cue <= 5 && (later > answer || is_last)) {
            answer = later;
        } else if answer == Answer::Pass && later > answer && !is_listed {
            let is_contrary = token.is_upper
                && before(rest, at)
                    .iter()
                    .rev()
                    .take(3)
                    .any(|t| t.is_in("but so"));
            if is_apart || is_contrary {
                answer = Answer::Unsettled;
            }
        }
    }
    answer
}
