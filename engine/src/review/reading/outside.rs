//! The label of a problem that no question covers: `Other`, `F1` or `J0`.

use docket_events::Answer;

use super::answer::{self, Given};
use super::tokens::{Kind, Token, skip};

/// What follows the label that `tokens` begin with.
pub fn after_label(tokens: &[Token]) -> Option<&[Token]> {
    let is_number = |t: &Token| matches!(t.kind, Kind::Number(_));
    let (label, rest) = skip(tokens, |t| {
        t.is_stop() || t.is_mark() || is_number(t) || t.is_in("fail")
    })
    .split_first()?;
    let rest = match rest {
        [dot, part, rest @ ..] if dot.is_stop_in(".") && is_number(part) => rest,
        _ => skip(rest, |t| {
            is_number(t) || t.is_in("issue issues problem problems finding findings")
        }),
    };
    let is_numbered = (label.word.strip_prefix('f')).is_some_and(|it| it.parse::<u16>().is_ok());
    let ends_label = |t: &Token| {
        t.is_stop_in(":|-()→ ")
            || (label.word != "other" && t.is_stop())
            || (t.answer().is_some() && !t.is_lower)
    };
    let next = skip(rest, Token::is_stop).first();
    ((label.is_in("other j0") || is_numbered)
        && rest.first().is_none_or(ends_label)
        && next.is_none_or(|t| t.id().is_none()))
    .then_some(rest)
}

/// The answer under such a label. A label that stands alone may get its answer below.
pub fn stated(tokens: &[Token]) -> Option<Option<Given>> {
    let rest = after_label(tokens)?;
    let is_crossed = tokens.iter().find(|t| !t.is_stop())?.answer() == Some(Answer::Fail);
    let given = answer::anywhere(rest).or(is_crossed.then_some(Given::weak(Answer::Fail)));
    // A hedged FAIL has no question to leave unsettled.
    let is_hedged = given.is_some_and(|it| it.answer == Answer::Unsettled)
        && rest.iter().any(|t| t.is_upper && t.word == "fail");
    let given = given.map(|it| {
        if is_hedged {
            Given::weak(Answer::Fail)
        } else {
            it
        }
    });
    (given.is_some() || rest.iter().all(Token::is_stop)).then_some(given)
}
