//! Reads `CLEAN` and `FLAGS (n)`.

use docket_events::Verdict;

use super::answer::{LABELS, REVISING};
use super::tokens::{Kind, Token, before, from, skip};

/// Words that speak of the whole review.
pub const OVERALL: &str = "overall summary total review line last bottom recommendation";
/// Words that a sentence has and a label has not.
const SENTENCE: &str = "the a an it its this that now old last prints printed says said gave reads";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Concluded {
    pub verdict: Verdict,
    pub declared: Option<u32>,
}

impl Concluded {
    pub const FLAGS: Self = Self {
        verdict: Verdict::Flags,
        declared: None,
    };

    pub fn objects(self) -> bool {
        self.verdict == Verdict::Flags && self.declared != Some(0)
    }
}

/// The verdict of a line that is there to give one.
pub fn leading(tokens: &[Token]) -> Option<Concluded> {
    let is_label =
        |token: &Token| token.is_in(LABELS) || token.is_in(REVISING) || token.is_in(OVERALL);
    let tokens = skip(tokens, |t| t.is_stop() || t.is_mark());
    let tokens = match tokens {
        [number, dot, rest @ ..]
            if matches!(number.kind, Kind::Number(_)) && dot.is_stop_in(".)") =>
        {
            rest
        }
        _ => tokens,
    };
    let rest = skip(tokens, |token| {
        token.is_stop() || token.is_mark() || is_label(token)
    });
    let is_labelled = rest.len() < tokens.len();
    let (first, after) = rest.split_first()?;
    if let (Kind::Number(count), [flags, after @ ..]) = (first.kind, after) {
        let is_count = flags.is_in("flags flag")
            && (flags.is_upper || is_labelled)
            && after.first().is_none_or(Token::is_stop);
        return is_count.then_some(Concluded {
            declared: Some(count),
            ..Concluded::FLAGS
        });
    }
    if first.word == "not"
        && after
            .first()
            .is_some_and(|t| t.word == "clean" && (t.is_upper || is_labelled))
    {
        return Some(Concluded::FLAGS);
    }
    let concluded = at_start(rest)?;
    let is_alone = after.iter().all(Token::is_stop) && concluded.verdict == Verdict::Clean;
    let is_singular = first.word != "flags" && concluded.verdict == Verdict::Flags;
    let is_meant = match concluded.declared {
        // `Flagged (2):` heads a list.
        Some(_) => first.is_upper || is_labelled || !is_singular,
        None => is_alone || (!is_singular && (first.is_upper || is_labelled)),
    };
    is_meant.then_some(concluded)
}

/// A verdict in capitals that stands apart later in a line.
pub fn trailing(tokens: &[Token]) -> Option<Concluded> {
    let at = tokens
        .iter()
        .rposition(|token| token.is_upper && token.is_in("clean flags"))?;
    let (head, tail) = (before(tokens, at), from(tokens, at));
    let concluded = at_start(tail)?;
    let is_last = from(tail, 1)
        .iter()
        .all(|t| t.is_stop() || t.is_mark() || matches!(t.kind, Kind::Number(_)));
    let is_apart = head
        .last()
        .is_some_and(|t| t.is_stop_in(".:;,-→| ") || t.answer().is_some());
    let is_supposed = head
        .iter()
        .any(|t| t.is_in("would if or either earlier previous was not no"));
    let is_choice = head
        .iter()
        .rev()
        .take(5)
        .any(|t| t.is_upper && t.is_in("clean flags"));
    let is_counted = concluded.declared.is_some() && !is_supposed;
    let is_quoted = tail.first().is_some_and(|t| t.is_quoted);
    // A few words before a count are its label, in whatever language, unless they begin a sentence.
    let is_labelled = head.iter().filter(|t| !t.word.is_empty()).count() <= 3
        && !head
            .iter()
            .any(|t| t.answer().is_some() || t.is_in(SENTENCE));
    let is_followed_by_stop = skip(from(tail, 1), Token::is_stop)
        .get(2)
        .is_some_and(Token::is_stop);
    let is_announced = is_counted && (is_labelled || (is_apart && is_followed_by_stop));
    let is_meant = is_announced || (is_last && (is_apart || is_counted));
    (is_meant && !is_choice && !is_quoted).then_some(concluded)
}

/// Where `Verdict: …` begins on a line that has already given an answer.
pub fn after_answer(tokens: &[Token]) -> Option<usize> {
    let answered = tokens.iter().position(|t| t.answer().is_some())?;
    (answered..tokens.len()).find_map(|at| {
        let (stop, after) = from(tokens, at).split_first()?;
        let label = skip(before(after, 2), |t| t.word == "final").first()?;
        (stop.is_stop_in(".;,| ") && label.is_in("verdict overall") && !label.is_quoted)
            .then_some(at + 1)
    })
}

pub fn at_start(tokens: &[Token]) -> Option<Concluded> {
    let (first, rest) = tokens.split_first()?;
    let next = skip(rest, Token::is_stop);
    let is_ended = rest
        .first()
        .is_none_or(|t| t.is_stop() || t.is_mark() || t.is_set_off);
    let is_choice = |rest: &[Token]| {
        let other = skip(rest, |t| t.is_stop_in("/|),") || t.word == "or");
        other
            .first()
            .is_some_and(|t| t.is_upper && t.is_in("clean flags") && t.word != first.word)
    };
    if is_choice(rest) {
        return None;
    }
    if first.word == "clean" {
        if let [_, arrow, later @ ..] = tokens
            && arrow.is_stop_in("→")
            && later.first().is_some_and(|t| t.word == "flags")
        {
            return at_start(later);
        }
        let is_asked = rest.first().is_some_and(|t| t.is_stop_in("?"));
        let is_conditional = next.first().is_some_and(|t| t.is_in("if when"));
        return (is_ended && !is_asked && !is_conditional).then_some(Concluded {
            verdict: Verdict::Clean,
            declared: None,
        });
    }
    if !first.is_in("flags flag flagged") {
        return None;
    }
    let is_bracketed = rest.first().is_some_and(|t| t.is_stop_in("("));
    let is_whole = next.get(1).is_none_or(Token::is_stop);
    let declared = match next.first() {
        Some(token) if token.is_in("n count number") && is_whole => return None,
        Some(token) if token.word == "none" && is_whole => Some(0),
        Some(Token {
            kind: Kind::Number(count),
            ..
        }) if is_bracketed || is_whole || *count > 0 && is_ended => Some(*count),
        _ if is_ended => None,
        Some(token) if first.is_upper && token.is_in("raised found on for") => None,
        _ => return None,
    };
    Some(Concluded {
        declared,
        ..Concluded::FLAGS
    })
}
