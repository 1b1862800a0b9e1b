//! Finds signs of failure: words that object without answering a question or being part of a sentence.

use docket_events::Answer;

use super::tokens::{Kind, Token, before, from, skip, tokens};
use super::verdict::{self, Concluded};

/// Words that object, although they are no answer.
const REJECTING: &str = "failure failing reject rejected block blocked blocker nack veto";
/// Words after which the rest of a sentence is supposed or reported.
const REPORTING: &str = "would if unless earlier previous previously prior old before last initial \
    draft example e.g expected without test said says prints reads was";
/// Words that make the one before them the subject of a sentence.
const DEFINING: &str = "is are was were means marks requires needs would should applies and or only \
    answer answers verdict verdicts line lines count";
/// Labels under which any word is a judgement of the commit.
const DECIDING: &str = "verdict overall recommendation decision conclusion";

/// Where a line lies. A reason may speak of failure more freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Reason,
    Apart,
}

/// Whether a line holds a sign of failure.
pub fn is_in(tokens: &[Token], place: Place) -> bool {
    let mut is_reported = false;
    let is_sign = |(at, token): (usize, &Token)| {
        let previous = before(tokens, at).last();
        let ends_sentence = token.is_stop_in(".")
            && token.is_attached
            && previous.is_some_and(|t| !t.is_stop() && t.word != "e.g");
        is_reported = token.is_in(REPORTING) || (is_reported && !ends_sentence);
        !is_reported && objection(from(tokens, at)).is_some_and(|n| is_apart(tokens, at, n, place))
    };
    tokens.iter().enumerate().any(is_sign) || (place == Place::Apart && counts_failures(tokens))
}

/// Whether any line or string holds one, in a text whose structure could not be followed.
pub fn is_in_rubble(text: &str) -> bool {
    let text = text.replace("\\n", "\n");
    text.split(['"', '\'', '\n'])
        .any(|piece| is_in(&tokens(piece), Place::Apart))
}

/// Whether `tokens`, which follow a word of failure, say that there was none.
pub fn is_none(tokens: &[Token]) -> bool {
    match skip(tokens, |t| t.is_stop_in(":|(-")) {
        // `0-day` is a word, and no count.
        [_, dash, word, ..] if dash.is_stop_in("-") && dash.is_attached && word.is_attached => {
            false
        }
        [first, ..] if first.is_in("0 none zero") || first.is_stop_in(")?") => true,
        [first, rest @ ..] => {
            first.is_in("no false nothing n/a") && rest.iter().all(Token::is_stop)
        }
        [] => false,
    }
}

/// How many tokens the objection has that `tokens` begin with.
fn objection(tokens: &[Token]) -> Option<usize> {
    match tokens {
        [a, b, c, ..] if a.is_in("do does did") && b.word == "not" && c.is_in("merge pass") => {
            Some(3)
        }
        [a, b, ..]
            if a.word == "not" && b.is_in("pass passed met clean approved ok acceptable") =>
        {
            Some(2)
        }
        [a, b, ..] if a.is_in("request needs") && b.is_in("changes work") => Some(2),
        [a, b, ..] if a.word == "changes" && b.is_in("requested required") => Some(2),
        [a, ..] if a.word == "flags" => verdict::at_start(before(tokens, 12))
            .is_some_and(Concluded::objects)
            .then_some(1),
        [a, ..] => (a.answer() == Some(Answer::Fail) || a.is_in(REJECTING)).then_some(1),
        [] => None,
    }
}

/// Whether the `length` tokens at `at` make a phrase of their own, and are meant.
fn is_apart(tokens: &[Token], at: usize, length: usize, place: Place) -> bool {
    // A short look to either side keeps the work linear.
    let head = from(before(tokens, at), at.saturating_sub(12));
    let (tail, Some(token)) = (before(from(tokens, at + length), 12), tokens.get(at)) else {
        return false;
    };
    let words = head.iter().filter(|t| !t.word.is_empty()).count();
    let is_first = words == 0 && at < 12;
    let is_last = tail
        .iter()
        .all(|t| t.is_stop() || matches!(t.kind, Kind::Number(_)));
    let previous = head.iter().rfind(|t| !t.is_mark());
    // Some scripts join a label to its value with neither a space nor a colon.
    let ends_label =
        |t: &Token| t.is_stop_in(":|→-") || (token.is_attached && !t.word.is_ascii() && is_last);
    let is_labelled = (1..=4).contains(&words) && previous.is_some_and(ends_label);
    let is_decided = is_labelled
        && head
            .iter()
            .any(|t| t.is_in(DECIDING) || (token.is_upper && t.word == "result"));
    let is_valued = is_labelled && words <= 2 && is_last;
    let is_loud = token.is_upper
        || token.is_mark()
        || (length > 1 && is_first && is_last)
        || (token.is_in("fail failed rejected") && is_first && (is_last || !token.is_lower))
        || (token.word == "fail" && is_valued && words == 1 && place == Place::Apart)
        || (token.word == "flags" && is_valued && tail.len() >= 3);
    let is_placed = match place {
        Place::Reason => is_labelled && (token.is_in("fail failed flags") || words == 1),
        Place::Apart => is_labelled || previous.is_none_or(|t| t.is_stop_in(":|→-.;( ")),
    };
    let is_ended = tail.first().is_none_or(|t| {
        t.is_stop() || t.is_mark() || t.is_set_off || t.is_in("because due since the this no fail")
    });
    // `FAIL hardcoded password` gives its reason with nothing between. `FAIL means` defines a word.
    let leads_reason = token.is_mark()
        || (token.is_upper
            && token.word == "fail"
            && !tail.first().is_some_and(|t| t.is_in(DEFINING)));
    let is_meant = (is_decided && (is_ended || token.is_upper))
        || (is_loud && is_placed && (is_ended || (is_first && leads_reason)));
    let is_nil = is_none(tail)
        || previous.is_some_and(|t| t.word == "0")
        || (token.is_mark() && tail.iter().any(|t| t.is_in("0 none")));
    // `PASS | FAIL | N/A` offers a choice.
    let is_between = |t: &&Token| t.is_stop() || t.answer() == Some(Answer::Fail);
    let neighbours = [
        head.iter().rfind(|t| !is_between(t)),
        tail.iter().find(|t| !is_between(t)),
    ];
    let is_choice =
        (neighbours.into_iter().flatten()).any(|t| t.answer().is_some() || t.is_in("or clean"));
    // `QUEUED → FAILED` names states.
    let is_state = matches!(head, [.., other, joint] if other.is_upper && joint.is_stop_in("|→"))
        && !is_decided
        && !tokens.first().is_some_and(|t| t.is_stop_in("|"));
    is_meant
        && !is_nil
        && !is_choice
        && !is_state
        && (!token.is_quoted || is_valued || (is_first && is_last))
}

/// `Summary: 6 passed, 1 failed`, but not a count of something else, such as tests.
fn counts_failures(tokens: &[Token]) -> bool {
    let is_tally = tokens.iter().all(|t| {
        t.kind != Kind::Word || t.is_in(verdict::OVERALL) || t.is_in("result results tally and of")
    });
    let count = |token: Option<&Token>| match token?.kind {
        Kind::Number(count) => Some(count),
        _ => None,
    };
    let is_counted = |(at, token): (usize, &Token)| {
        let after = skip(before(from(tokens, at + 1), 3), |t| t.is_stop_in(":|(")).first();
        let counts = [count(before(tokens, at).last()), count(after)];
        token.answer() == Some(Answer::Fail) && counts.into_iter().flatten().min() > Some(0)
    };
    is_tally && tokens.iter().enumerate().any(is_counted)
}
