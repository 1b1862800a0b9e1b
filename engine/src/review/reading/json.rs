//! Reads answers from JSON of any shape, by writing each as the plain line that it stands for.

use std::fmt;

use docket_events::{Answer, QuestionId};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::answer::{self, Force, LABELS};
use super::reader::Reader;
use super::sheet::Sheet;
use super::tokens::{Token, tokens};
use super::verdict::{self, Concluded, OVERALL};
use super::{line, noise};

/// Keys under which a client prints the model's text.
const TEXT_KEYS: &str = "result response content text output output_text message review completion \
    answer answers body stdout generated_text";
/// Keys, and values of `type` or `role`, that mark what is not the review.
const ASIDES: &str = "thinking thought thoughts reasoning reasoning_content scratchpad prompt input \
    user system diff patch example previous previous_review tool_use tool_result";
const COUNT_KEYS: &str = "flags count flag_count flags_count num_flags declared n";

/// Reads the value that `text` begins with, and gives its length. If there is none, gives how far
/// the text looked like one. `read_text` reads a whole review that a string holds.
pub fn read(text: &str, read_text: &dyn Fn(&str) -> Sheet) -> Result<(Sheet, usize), usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Node>();
    match values.next() {
        Some(Ok(node)) => {
            let mut walk = Walk {
                reader: Reader::default(),
                read_text,
            };
            walk.value("", &node);
            // A checkbox or a footnote is an array too.
            let is_structure = matches!(node, Node::Object(_)) || walk.reader.sheet.has_answers();
            if is_structure {
                Ok((walk.reader.sheet, values.byte_offset()))
            } else {
                Err(values.byte_offset())
            }
        }
        Some(Err(error)) => Err(text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1))
            .map(str::len)
            .sum()),
        None => Err(0),
    }
}

fn is_in(word: &str, words: &str) -> bool {
    words
        .split(' ')
        .any(|known| known.eq_ignore_ascii_case(word))
}

/// The words of a `snake_case` or `camelCase` key.
fn key_words(key: &str) -> Vec<Token> {
    let mut spaced = String::new();
    for c in key.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c == '_' { ' ' } else { c });
    }
    tokens(&spaced)
}

struct Walk<'a> {
    reader: Reader,
    read_text: &'a dyn Fn(&str) -> Sheet,
}

impl Walk<'_> {
    fn line(&mut self, text: &str) {
        let mut reader = Reader::default();
        reader.read(&text.replace('\n', " "), Force::Firm);
        self.reader.absorb(reader.sheet, Force::Weak);
    }

    fn value(&mut self, key: &str, node: &Node) {
        let words = key_words(key);
        if is_in(key, ASIDES) {
            return;
        }
        if words.first().and_then(Token::id).is_some() {
            return self.line(&format!("{}: {}", key.replace('_', " "), stated(node)));
        }
        let group = line::group_heading(&words).or(is_in(key, "flags").then_some(Answer::Fail));
        match node {
            Node::Object(fields) => self.object(fields, group),
            Node::List(items) => {
                if let [Node::Text(id), rest @ ..] = items.as_slice()
                    && id.parse::<QuestionId>().is_ok()
                    && group.is_none()
                    && !rest.is_empty()
                    && !rest
                        .iter()
                        .any(|item| item.text().parse::<QuestionId>().is_ok())
                {
                    return self.line(&format!("{id}: {}", joined(rest.iter())));
                }
                for item in items {
                    match (item, group) {
                        (Node::Text(text), Some(answer)) => {
                            self.line(&format!("{}: {text}", word(answer)))
                        }
                        (Node::Text(text), None)
                            if key.is_empty()
                                || is_in(key, "answers results lines review findings checks") =>
                        {
                            self.line(text)
                        }
                        (Node::Text(_), None) => {}
                        _ => self.value(key, item),
                    }
                }
            }
            Node::Text(text) if is_in(key, TEXT_KEYS) => {
                let sheet = (self.read_text)(&noise::without_noise(text));
                self.reader.absorb(sheet, Force::Weak);
            }
            Node::Text(text)
                if words
                    .iter()
                    .any(|t| t.is_in(LABELS) || t.is_in(OVERALL) || t.is_in("final")) =>
            {
                let mut sheet = Sheet::default();
                sheet.concluded = verdict::leading(&tokens(&format!("verdict: {text}")));
                // A client's `"status": "failed"` is about the request.
                let is_of_review = key != "status" || self.reader.sheet.has_answers();
                if is_of_review && is_in(text, "fail failed flagged") {
                    sheet.concluded = Some(Concluded::FLAGS);
                }
                self.reader.absorb(sheet, Force::Weak);
            }
            _ => {}
        }
    }

    fn object(&mut self, fields: &[(String, Node)], group: Option<Answer>) {
        if fields
            .iter()
            .any(|(key, node)| is_in(key, "type role") && is_in(node.text(), ASIDES))
        {
            return;
        }
        let is_id = |(key, node): &&(String, Node)| {
            let is_id_key = is_in(
                key,
                "id ids question questions question_id questionid q check label name key criterion item",
            );
            let first = if let Node::List(items) = node {
                items.first().unwrap_or(node)
            } else {
                node
            };
            let is_id = if is_id_key {
                tokens(first.text()).first().and_then(Token::id).is_some()
            } else {
                node.text().parse::<QuestionId>().is_ok()
                    && line::group_heading(&key_words(key)).is_none()
            };
            is_id && fields.iter().any(|(other, _)| other != key)
        };
        if let Some((id_key, id)) = fields.iter().find(is_id) {
            let label = match id {
                Node::List(items) => items.iter().map(Node::text).collect::<Vec<_>>().join(", "),
                _ => id
                    .text()
                    .split([':', '.', '('])
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            };
            let rest: Vec<_> = fields.iter().filter(|(key, _)| key != id_key).collect();
            return self.line(&format!("{label}: {}", record(&rest, group)));
        }
        for (key, node) in fields {
            match (group, node) {
                (Some(answer), Node::Text(reason)) if key.parse::<QuestionId>().is_ok() => {
                    self.line(&format!("{key}: {} - {reason}", word(answer)));
                }
                // Reasons by question stand beside the answers and are not answers themselves.
                _ if is_in(key, "reasons notes comments explanations")
                    && self.reader.sheet.has_answers() => {}
                _ => self.value(key, node),
            }
        }
        let count = fields.iter().find_map(|(key, node)| match node {
            Node::Number(count) if is_in(key, COUNT_KEYS) => {
                Some((key, u32::try_from(*count).ok()?))
            }
            _ => None,
        });
        let concluded = &mut self.reader.sheet.concluded;
        if let Some((key, count)) = count
            && (*concluded == Some(Concluded::FLAGS)
                || (key.contains("flag")
                    && count > 0
                    && !concluded.is_some_and(Concluded::objects)))
        {
            *concluded = Some(Concluded {
                declared: Some(count),
                ..Concluded::FLAGS
            });
        }
    }
}

fn word(answer: Answer) -> String {
    answer.as_str().to_uppercase()
}

fn joined<'a>(nodes: impl Iterator<Item = &'a Node>) -> String {
    let texts = nodes.flat_map(|node| match node {
        Node::List(items) => items.iter().map(Node::text).collect(),
        _ => vec![node.text()],
    });
    texts
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join(" - ")
}

/// What a value under a question's id says, as `ANSWER - reason`.
fn stated(node: &Node) -> String {
    match node {
        Node::Object(fields) => record(&fields.iter().collect::<Vec<_>>(), None),
        _ => joined([node].into_iter()),
    }
}

/// The worst answer among the fields meant to hold one, then the other fields as its reason.
fn record(fields: &[&(String, Node)], group: Option<Answer>) -> String {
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
    let answer = fields
        .iter()
        .filter_map(|field| answer_of(field))
        .max()
        .or(group)
        .or_else(unlabelled);
    let reasons = fields
        .iter()
        .filter(|field| answer_of(field).is_none() || field.1.text().contains(' '));
    let reason = joined(reasons.map(|(_, node)| node));
    match answer {
        Some(answer) if reason.is_empty() => word(answer),
        // A reason is only ever quoted for an objection, and can do nothing to a PASS.
        Some(Answer::Pass) => word(Answer::Pass),
        Some(answer) => format!("{} - {reason}", word(answer)),
        None => String::new(),
    }
}

/// JSON with every key of an object, in order: `serde_json::Value` would drop a repeated one.
enum Node {
    Object(Vec<(String, Node)>),
    List(Vec<Node>),
    Text(String),
    Number(u64),
    Truth(bool),
    Other,
}

impl Node {
    fn text(&self) -> &str {
        if let Self::Text(text) = self {
            text
        } else {
            ""
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Node, E> {
        Ok(Node::Truth(truth))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node, E> {
        Ok(Node::Number(number))
    }

    fn visit_i64<E>(self, _: i64) -> Result<Node, E> {
        Ok(Node::Other)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Node, E> {
        Ok(Node::Other)
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Other)
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Node::Object)
    }
}
