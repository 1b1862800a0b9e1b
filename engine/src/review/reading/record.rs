//! Writes what a JSON value says of one question as the words of a plain line.

use docket_events::{Answer, Severity};

use super::answer::{self, LABELS};
use super::node::Node;
use super::tokens::{Token, tokens};
use crate::review::place;

pub const PATH_KEYS: &str = "path file filename file_path";

pub fn is_in(word: &str, words: &str) -> bool {
    words
        .split(' ')
        .any(|known| known.eq_ignore_ascii_case(word))
}

/// The words of a `snake_case` or `camelCase` key.
pub fn key_words(key: &str) -> Vec<Token> {
    let mut spaced = String::new();
    for c in key.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c == '_' { ' ' } else { c });
    }
    tokens(&spaced)
}

pub fn word(answer: Answer) -> String {
    answer.as_str().to_uppercase()
}

pub fn joined(nodes: &mut dyn Iterator<Item = &Node>) -> String {
    let texts = nodes.map(|node| match node {
        Node::List(items) => joined(&mut items.iter()),
        Node::Object(fields) => described(&Vec::from_iter(fields)),
        _ => node.text().to_owned(),
    });
    texts
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join(" - ")
}

pub fn field<'a>(fields: &[&'a (String, Node)], keys: &str) -> Option<&'a Node> {
    let found = fields.iter().find(|(key, _)| is_in(key, keys));
    found.map(|(_, node)| node)
}

/// The strings of an object, after any place and severity as a line of text would give them.
fn described(fields: &[&(String, Node)]) -> String {
    let value = |keys: &str, lead: &str, end: &str| match field(fields, keys) {
        Some(Node::Number(number @ 1..)) => format!("{lead}{number}{end}"),
        Some(Node::Text(text)) if !text.is_empty() => format!("{lead}{text}{end}"),
        _ => String::new(),
    };
    let mut head = value(PATH_KEYS, "", "");
    let mut used = String::from("severity");
    if !head.is_empty() {
        let (first, last) = ("line start_line line_start", "end_line line_end");
        let line = value(first, ":", "");
        let end = if line.is_empty() {
            ""
        } else {
            &value(last, "-", "")
        };
        head.extend([&line, end]);
        used = [&used, PATH_KEYS, first, last].join(" ");
    }
    let rest = fields.iter().filter(|(key, _)| !is_in(key, &used));
    let rest = joined(&mut rest.map(|(_, node)| node));
    let text = format!("{head}{} {rest}", value("severity", " (", ")"));
    text.trim().to_owned()
}

/// What a value under a question's id says, as `ANSWER - reason` for each answer in it.
pub fn stated(node: &Node) -> Vec<String> {
    match node {
        Node::Object(fields) => record(&Vec::from_iter(fields), None),
        Node::List(items) => {
            let each = Vec::from_iter(items.iter().flat_map(stated));
            let is_answer = |text: &String| answer::leading(&tokens(text)).is_some();
            if !each.is_empty() && each.iter().all(is_answer) {
                return each;
            }
            vec![joined(&mut items.iter())]
        }
        _ => vec![node.text().to_owned()],
    }
}

/// The worst answer among the fields meant to hold one, then the other fields as its reason.
/// A FAIL that lists its problems is stated once for each.
pub fn record(fields: &[&(String, Node)], group: Option<Answer>) -> Vec<String> {
    let answer_of = |(key, node): &(String, Node)| {
        let is_answer_key = key_words(key)
            .last()
            .is_some_and(|t| t.is_in(LABELS) || t.is_in("state"));
        match node {
            Node::Truth(truth) if is_in(key, "pass passed passes") => {
                Some(if *truth { Answer::Pass } else { Answer::Fail })
            }
            Node::Truth(true) if is_in(key, "fail failed flagged") => Some(Answer::Fail),
            Node::Text(text) if is_answer_key && !key.contains("previous") => {
                answer::leading(&tokens(text)).map(|given| given.answer)
            }
            _ => None,
        }
    };
    let is_lone_word = |text: &&str| !text.contains(' ');
    let unlabelled = || {
        fields
            .iter()
            .map(|(_, node)| node.text())
            .filter(is_lone_word)
            .filter_map(|text| Some(answer::leading(&tokens(text))?.answer))
            .max()
    };
    let has_faults =
        matches!(field(fields, "faults"), Some(Node::List(items)) if !items.is_empty());
    let answer = fields
        .iter()
        .filter_map(|field| answer_of(field))
        // A fault that is listed objects, whatever the answer beside it says.
        .chain(has_faults.then_some(Answer::Fail))
        .max()
        .or(group)
        .or_else(unlabelled);
    let mut reasons = fields.to_vec();
    reasons.retain(|field| answer_of(field).is_none() || field.1.text().contains(' '));
    // A record that weighs a problem needs no word to object.
    let severity =
        field(fields, "severity").and_then(|it| place::severity(&format!("({})", it.text())));
    let is_grave = severity.is_some_and(|it| it != Severity::Note);
    let Some(answer) = answer.or(is_grave.then_some(Answer::Fail)) else {
        return vec![String::new()];
    };
    let mut each = Vec::new();
    let lists = "findings problems issues faults";
    if let (Answer::Fail, Some(Node::List(items))) = (answer, field(fields, lists)) {
        each.extend(items.iter().map(|item| joined(&mut [item].into_iter())));
        reasons.retain(|(key, node)| !(is_in(key, lists) && matches!(node, Node::List(_))));
    }
    match (each.first_mut(), described(&reasons)) {
        (None, reason) => each.push(reason),
        (Some(first), reason) if !reason.is_empty() => first.extend([" - ", &reason]),
        _ => {}
    }
    let state = |reason: String| match word(answer) {
        // A reason is only ever quoted for an objection, and can do nothing to a PASS.
        word if reason.is_empty() || answer == Answer::Pass => word,
        word if reason.starts_with(&format!("{word} - ")) => reason,
        word => format!("{word} - {reason}"),
    };
    each.into_iter().map(state).collect()
}
