//! Cuts a line into ids, answer words, other words and what separates them.

use docket_events::{Answer, QuestionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Id(QuestionId),
    /// An answer in words.
    Said(Answer),
    /// An answer as a tick or a cross.
    Mark(Answer),
    Number(u32),
    Word,
    /// Punctuation. All dashes are `-`, arrows `→`, table rules `|`, brackets `(` and `)`, and a
    /// wide gap is a space.
    Stop(char),
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// The word in lower case.
    pub word: String,
    pub is_upper: bool,
    pub is_lower: bool,
    /// Emphasis or a quotation mark lies between this token and the one before.
    pub is_set_off: bool,
    /// It lies inside quotation marks or a code span.
    pub is_quoted: bool,
    /// No space lies between this token and the one before.
    pub is_attached: bool,
}

impl Token {
    /// Whether this is one of the space-separated `words`.
    pub fn is_in(&self, words: &str) -> bool {
        // Most words are in no list, and one search says so faster than a split.
        let mut each = words.as_bytes().split(|byte| *byte == b' ');
        !self.word.is_empty()
            && words.contains(self.word.as_str())
            && each.any(|word| word == self.word.as_bytes())
    }

    /// Whether this is one of the punctuation marks in `stops`.
    pub fn is_stop_in(&self, stops: &str) -> bool {
        matches!(self.kind, Kind::Stop(stop) if stops.contains(stop))
    }

    pub fn is_stop(&self) -> bool {
        matches!(self.kind, Kind::Stop(_))
    }

    pub fn id(&self) -> Option<QuestionId> {
        match self.kind {
            Kind::Id(id) => Some(id),
            _ => None,
        }
    }

    pub fn answer(&self) -> Option<Answer> {
        match self.kind {
            Kind::Said(answer) | Kind::Mark(answer) => Some(answer),
            _ => None,
        }
    }

    pub fn is_mark(&self) -> bool {
        matches!(self.kind, Kind::Mark(_))
    }
}

/// The tokens from `at` on.
pub fn from(tokens: &[Token], at: usize) -> &[Token] {
    tokens.get(at..).unwrap_or_default()
}

/// The tokens before `at`.
pub fn before(tokens: &[Token], at: usize) -> &[Token] {
    tokens.get(..at).unwrap_or(tokens)
}

/// The part of `text` that comes before its end, `rest`.
pub fn up_to<'a>(text: &'a str, rest: &str) -> &'a str {
    text.get(..text.len().saturating_sub(rest.len()))
        .unwrap_or_default()
}

/// What follows the leading tokens that `is_skipped` accepts.
pub fn skip(tokens: &[Token], is_skipped: impl Fn(&Token) -> bool) -> &[Token] {
    from(
        tokens,
        tokens.iter().take_while(|token| is_skipped(token)).count(),
    )
}

pub fn tokens(line: &str) -> Vec<Token> {
    // Struck text is withdrawn.
    let pieces: Vec<&str> = line.split("~~").collect();
    let step = if pieces.len() % 2 == 1 { 2 } else { 1 };
    let kept = pieces.iter().step_by(step).flat_map(|piece| piece.chars());
    let mut chars = Vec::with_capacity(line.len());
    chars.extend((kept.filter(|c| !matches!(c, '\u{200c}' | '\u{200d}'))).map(narrow));
    let mut found: Vec<Token> = Vec::with_capacity(16);
    let (mut at, mut is_set_off, mut is_attached, mut quote) = (0, false, false, None);
    while let Some(rest @ [first, ..]) = chars.get(at..) {
        let (kind, length) = match rest {
            [c, ..] if c.is_alphanumeric() => (Some(Kind::Word), word_length(rest)),
            ['-' | '=', '>', ..] => (Some(Kind::Stop('→')), 2),
            [' ', ' ', ..] if found.last().is_some_and(|last| !last.is_stop()) => {
                let gap = rest.iter().take_while(|&&c| c == ' ').count();
                let is_between_words = rest.get(gap).is_some_and(|&c| stop(c).is_none());
                (is_between_words.then_some(Kind::Stop(' ')), gap)
            }
            ['\\', '|' | '"', ..] => (None, 2),
            _ => (
                mark(*first)
                    .map(Kind::Mark)
                    .or(stop(*first).map(Kind::Stop)),
                1,
            ),
        };
        at += length;
        let Some(kind) = kind else {
            if matches!(first, '"' | '`') && quote.is_none_or(|open| open == *first) {
                quote = quote.xor(Some(*first));
            }
            is_set_off |= matches!(first, '*' | '_' | '"' | '`' | '\'');
            is_attached &= !first.is_whitespace();
            continue;
        };
        let spelling = rest
            .iter()
            .take(if kind == Kind::Word { length } else { 0 });
        let mut word = String::with_capacity(spelling.len());
        word.extend(spelling.clone().flat_map(|c| c.to_lowercase()));
        let is_lower = word.chars().eq(spelling.clone().copied());
        found.push(Token {
            kind: if kind == Kind::Word {
                kind_of(&word)
            } else {
                kind
            },
            is_lower,
            is_upper: !is_lower && !spelling.clone().any(|c| c.is_lowercase()),
            word,
            is_set_off,
            is_quoted: quote.is_some(),
            is_attached,
        });
        join_phrase(&mut found);
        join_id(&mut found);
        drop_unticked(&mut found, chars.get(at..).unwrap_or_default());
        (is_set_off, is_attached) = (false, true);
    }
    found
}

/// Full-width and typographic characters as their plain forms.
fn narrow(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        '“' | '”' | '„' | '«' | '»' => '"',
        '’' | '‘' => '\'',
        '\u{a0}' | '\u{202f}' | '\u{3000}' => ' ',
        _ => c,
    }
}

fn stop(c: char) -> Option<char> {
    Some(match c {
        '-' | '‐'..='―' | '−' | '~' => '-',
        '|' | '\t' | '│' | '┃' | '║' | '┆' | '¦' => '|',
        '(' | '[' | '{' | '【' | '「' => '(',
        ')' | ']' | '}' | '】' | '」' => ')',
        '→' | '⇒' | '⟶' | '➜' | '➔' | '➡' | '⟹' => '→',
        '.' | '。' | '…' | '!' => '.',
        ',' | '、' => ',',
        ';' | '·' | '•' => ';',
        ':' | '=' => ':',
        '/' | '?' | '&' | '+' | '<' | '>' => c,
        _ => return None,
    })
}

fn mark(c: char) -> Option<Answer> {
    match c {
        '✅' | '✓' | '✔' | '☑' | '🟢' => Some(Answer::Pass),
        '❌' | '✗' | '✘' | '✖' | '✕' | '❎' | '☒' | '🔴' | '🚩' | '⛔' => {
            Some(Answer::Fail)
        }
        '➖' | '❓' | '❔' | '⚠' | '⚪' | '🟡' => Some(Answer::Unsettled),
        _ => None,
    }
}

/// `fail-closed`, `pass.rs` and `can't` are single words; `J1-J4` and `PASS-fine` are not.
fn word_length(chars: &[char]) -> usize {
    let run = |at: usize| {
        let is_word = |&end: &usize| {
            chars.get(end).is_some_and(|c| c.is_alphanumeric()) && !is_seam(chars, end)
        };
        (at..).take_while(is_word).count()
    };
    let mut length = run(0);
    let head = chars.get(..length).unwrap_or_default();
    if head.last().is_some_and(char::is_ascii_digit) {
        return length;
    }
    let is_upper = !head.iter().any(|c| c.is_lowercase());
    while let Some([joint, next, after @ ..]) = chars.get(length..) {
        let starts_id =
            matches!(next, 'J' | 'j') && after.first().is_some_and(char::is_ascii_digit);
        let is_joined = match joint {
            '_' | '\'' => next.is_alphabetic(),
            '-' if is_upper => {
                next.is_uppercase() && after.first().is_some_and(|c| c.is_uppercase())
            }
            '-' | '.' => !is_upper && next.is_lowercase(),
            _ => false,
        };
        if !is_joined || starts_id {
            break;
        }
        length += 1 + run(length + 1);
    }
    length
}

/// Whether an objection meets a script that is written without spaces, as in `判定はFLAGS`.
fn is_seam(chars: &[char], at: usize) -> bool {
    let (head, tail) = chars.split_at(at);
    let is_foreign = |c: Option<&char>| c.is_some_and(|c| !c.is_ascii());
    let objections: [&[char]; 2] = [&['F', 'A', 'I', 'L'], &['F', 'L', 'A', 'G', 'S']];
    (is_foreign(head.last()) && objections.iter().any(|word| tail.starts_with(word)))
        || (is_foreign(tail.first()) && objections.contains(&head))
}

fn kind_of(word: &str) -> Kind {
    match word {
        "pass" | "passed" | "passes" => Kind::Said(Answer::Pass),
        "fail" | "failed" | "fails" | "flag" | "flagged" => Kind::Said(Answer::Fail),
        "na" | "n_a" | "unclear" | "unknown" | "unsettled" | "undetermined" | "indeterminate"
        | "inconclusive" | "unsure" | "uncertain" | "unverifiable" | "not_applicable" => {
            Kind::Said(Answer::Unsettled)
        }
        // `J3b` is a part of J3.
        _ if word.starts_with('j') => {
            let whole = word.strip_suffix(['a', 'b', 'c', 'd']).unwrap_or(word);
            whole.parse().map_or(Kind::Word, Kind::Id)
        }
        _ => word.parse().map_or(Kind::Word, Kind::Number),
    }
}

/// Makes one token of an N/A that is spelt in several, when the last of them has just arrived.
fn join_phrase(found: &mut Vec<Token>) {
    const UNABLE: &str = "cannot can't couldn't";
    const SETTLE: &str = "settle determine tell judge assess verify say";
    const SETTLED: &str = "settled determined judged assessed verified evaluated";
    let length = match found.as_slice() {
        [.., n, slash, a] if n.word == "n" && slash.is_stop_in("/.") && a.word == "a" => 3,
        [.., not, what] if not.word == "not" && what.is_in("applicable assessed sure") => 2,
        [.., can, verb] if can.is_in(UNABLE) && verb.is_in(SETTLE) => 2,
        [.., can, be, verb] if can.is_in(UNABLE) && be.word == "be" && verb.is_in(SETTLED) => 3,
        [.., not, to, verb] if not.word == "unable" && to.word == "to" && verb.is_in(SETTLE) => 3,
        _ => return,
    };
    found.truncate(found.len() + 1 - length);
    if let Some(first) = found.last_mut() {
        first.kind = Kind::Said(Answer::Unsettled);
        first.word = "n/a".to_owned();
    }
}

/// Drops an answer that is only the label of an empty box, as in `[ ] PASS [x] FAIL`.
fn drop_unticked(found: &mut Vec<Token>, rest: &[char]) {
    if let [.., open, close, word] = found.as_slice()
        && word.answer().is_some()
        && open.is_stop_in("(")
        && close.is_stop_in(")")
        && rest
            .iter()
            .find(|c| !c.is_whitespace())
            .is_none_or(|c| matches!(c, '[' | '('))
    {
        found.truncate(found.len() - 3);
    }
}

/// Makes one token of `J-3`.
fn join_id(found: &mut Vec<Token>) {
    if let [.., letter, dash, number] = found.as_mut_slice()
        && letter.word == "j"
        && dash.is_stop_in("-")
        && number.is_attached
        && let Ok(id) = format!("J{}", number.word).parse()
    {
        (letter.kind, letter.word) = (Kind::Id(id), id.to_string());
        found.truncate(found.len() - 2);
    }
}
