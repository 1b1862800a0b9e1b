//! One `Review-Response:` line.

use docket_events::{Digest, Disposition, Label};

/// What the refusal prints where the reason goes. Pasted as it is, it is no reason.
pub const REASON_PLACEHOLDER: &str = "<reason>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Answer(Disposition),
    /// Never enough: a fix changes the diff, and is reviewed afresh.
    Fixed,
    Malformed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    pub label: Option<Label>,
    pub claim: Claim,
    /// For a malformed response, all that was written.
    pub reason: String,
}

impl Response {
    /// Reads what follows the token: `J3 disputed - the reason`.
    pub fn parse(value: &str) -> Self {
        let (name, after_label) = label_word(value);
        let label = name.parse().ok();
        // `J0` stands for all the findings that have no question.
        let has_label = label.is_some() || name.eq_ignore_ascii_case("j0");
        let (verb, rest) = word(if has_label { after_label } else { value });
        let rest = rest.trim_start();
        let reason = rest
            .strip_prefix(':')
            .unwrap_or_else(|| rest.trim_start_matches(is_dash))
            .trim();
        let has_reason =
            rest.starts_with(is_separator) && !reason.is_empty() && reason != REASON_PLACEHOLDER;
        let (claim, reason) = match verb.parse() {
            Ok(disposition) if has_reason => (Claim::Answer(disposition), reason),
            _ if verb.eq_ignore_ascii_case("fixed") => (Claim::Fixed, reason),
            _ => (Claim::Malformed, value.trim()),
        };
        Self {
            label,
            claim,
            reason: reason.to_owned(),
        }
    }

    /// Tells this response from a rewritten one, without keeping its words.
    pub fn digest(&self) -> Digest {
        let verb = match self.claim {
            Claim::Answer(disposition) => disposition.as_str(),
            Claim::Fixed | Claim::Malformed => "",
        };
        let label = self.label.map(String::from).unwrap_or_default();
        Digest::of(format!("{label} {verb} {}", self.reason))
    }
}

/// What follows the token, if `line` begins a response.
///
/// A near miss still counts when a label follows it, so that it never reaches the reviewer.
pub fn value_of(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '-' | '*' | '>'));
    let rest = strip_word(line, "review")?;
    let joint = rest
        .chars()
        .next()
        .filter(|c| is_dash(*c) || matches!(c, ' ' | '_'))?;
    let rest = strip_word(rest.strip_prefix(joint)?, "response")?.trim_start();
    let value = rest.strip_prefix([':', '：']);
    let is_exact = is_dash(joint) && value.is_some();
    let value = value.unwrap_or(rest).trim_start();
    (is_exact || label_word(value).0.parse::<Label>().is_ok()).then_some(value)
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then_some(rest)
}

/// The next run of letters and digits, past any space or separator, and what follows it.
fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || is_separator(c));
    text.split_at(
        text.find(|c: char| !c.is_alphanumeric())
            .unwrap_or(text.len()),
    )
}

/// Like [`word`], but it takes the number in `J4.2` too.
fn label_word(text: &str) -> (&str, &str) {
    let (name, rest) = word(text);
    let digits = rest.strip_prefix('.').unwrap_or_default().bytes();
    let number = digits.take_while(u8::is_ascii_digit).count();
    let from_name = text
        .get(text.len() - rest.len() - name.len()..)
        .unwrap_or_default();
    let whole = from_name.split_at_checked(name.len() + 1 + number);
    whole.filter(|_| number > 0).unwrap_or((name, rest))
}

fn is_dash(c: char) -> bool {
    matches!(c, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{ff0d}')
}

fn is_separator(c: char) -> bool {
    is_dash(c) || c == ':'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<Response> {
        value_of(line).map(Response::parse)
    }

    #[test]
    fn case_and_punctuation_make_no_difference() {
        let plain = read("Review-Response: J3 disputed - it is tested");
        assert_eq!(
            plain.as_ref().unwrap().claim,
            Claim::Answer(Disposition::Disputed)
        );
        for line in [
            "REVIEW-RESPONSE : j3 DISPUTED — it is tested",
            "review-response:J3: disputed: it is tested",
            "    Review-Response: J3 - disputed -- it is tested",
            "- Review response J3\u{a0}disputed–it is tested",
        ] {
            assert_eq!(read(line), plain, "{line}");
        }
    }

    #[test]
    fn a_response_needs_a_verb_and_a_reason() {
        for value in [
            "J3 disputed",
            "J3 disputed -  ",
            "J3 disputed - <reason>",
            "J3 wontfix - no",
            "J3 disputed it",
            "J3, J5 accepted - both",
            "",
        ] {
            assert_eq!(Response::parse(value).claim, Claim::Malformed, "{value}");
        }
        assert_eq!(Response::parse("J3 Fixed").claim, Claim::Fixed);
    }

    #[test]
    fn prose_about_responses_is_not_one() {
        for line in [
            "Review response: handle nulls",
            "Parse Review-Response: lines",
            "Review-Responses are read",
        ] {
            assert_eq!(read(line), None, "{line}");
        }
    }
}
