//! Reads answers from JSON of any shape, by writing each as the plain line that it stands for.

use docket_events::{Answer, QuestionId};

use super::answer::{self, Force, LABELS};
use super::line;
use super::node::{Node, Parser};
use super::reader::Reader;
use super::sheet::Sheet;
use super::sign::{self, Place};
use super::tokens::{Token, tokens, up_to};
use super::verdict::{self, Concluded, OVERALL};

/// Keys under which a client prints the model's text.
const TEXT_KEYS: &str = "result response content text output output_text message review completion \
    answer answers body stdout generated_text";
/// Keys, and values of `type` or `role`, that mark what is not the review.
const ASIDES: &str = "thinking thought thoughts reasoning reasoning_content scratchpad prompt input \
    user system diff patch example previous previous_review tool_use tool_result";
const COUNT_KEYS: &str = "flags count flag_count flags_count num_flags declared n";

/// What a text that begins with a bracket turns out to hold.
pub struct Found<'a> {
    /// None if it is no JSON, or broken JSON that is no review.
    pub sheet: Option<Sheet>,
    pub rest: &'a str,
    /// The length of the end of the text that was not looked at.
    pub unseen: usize,
}

/// Reads the value that `text` begins with. `read_text` reads a whole review that a string holds.
pub fn read<'a>(text: &'a str, read_text: &dyn Fn(&str) -> Sheet) -> Found<'a> {
    let (node, Parser { rest, is_broken }) = Parser::parse(text);
    let mut walk = Walk {
        sheet: Sheet::default(),
        read_text,
    };
    walk.value("", &node);
    let (mut sheet, mut unseen) = (walk.sheet, rest.len());
    // A checkbox or a footnote is an array too.
    let mut is_json = !is_broken && (matches!(node, Node::Object(_)) || sheet.has_answers());
    if is_broken && up_to(text, rest).contains(['"', '\'']) {
        unseen = rest.split_once("\n\n").map_or(0, |(_, after)| after.len());
        let rubble = text.get(..text.len() - unseen).unwrap_or_default();
        is_json =
            sheet.is_attempt() || rubble.split('"').any(|it| it.parse::<QuestionId>().is_ok());
        sheet.signs += usize::from(sign::is_in_rubble(rubble));
        sheet.is_cut_off = true;
    }
    Found {
        sheet: is_json.then_some(sheet),
        rest,
        unseen,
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
    sheet: Sheet,
    read_text: &'a dyn Fn(&str) -> Sheet,
}

impl Walk<'_> {
    fn line(&mut self, text: &str) {
        let mut reader = Reader::default();
        reader.read(&text.replace('\n', " "), text, Force::Firm);
        self.sheet.absorb(reader.sheet, Force::Weak);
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
                    return self.line(&format!("{id}: {}", joined(&mut rest.iter())));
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
                        (Node::Text(text), None) => self.remark("", text),
                        _ => self.value(key, item),
                    }
                }
            }
            Node::Text(text) if is_in(key, TEXT_KEYS) => {
                self.sheet.absorb((self.read_text)(text), Force::Weak);
            }
            Node::Text(text) if is_in(key, "finish_reason stop_reason done_reason") => {
                self.sheet.is_cut_off |= is_in(text, "length max_tokens");
            }
            Node::Text(text) => self.remark(key, text),
            Node::Truth(false) if is_in(key, "pass passed clean approved") => {
                self.sheet.note_sign()
            }
            Node::Truth(true) | Node::Number(1..) if is_in(key, "fail failed failures flagged") => {
                self.sheet.note_sign();
            }
            _ => {}
        }
    }

    /// A string that belongs to no question.
    fn remark(&mut self, key: &str, text: &str) {
        let is_verdict = |t: &Token| t.is_in(LABELS) || t.is_in(OVERALL) || t.is_in("final");
        let labelled = tokens(&format!("{}: {text}", key.replace('_', " ")));
        let mut concluded = verdict::leading(&tokens(text)).filter(|it| it.declared > Some(0));
        if key_words(key).iter().any(is_verdict) {
            let is_failed = is_in(text, "fail failed flagged");
            self.sheet.signs += usize::from(is_failed);
            // A client's `"status": "failed"` may be about the request.
            concluded = verdict::leading(&tokens(&format!("verdict: {text}")))
                .or((is_failed && key != "status").then_some(Concluded::FLAGS));
        }
        match concluded {
            Some(concluded) => self.sheet.conclude(concluded, Force::Weak),
            None => self.sheet.signs += usize::from(sign::is_in(&labelled, Place::Apart)),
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
                    && self.sheet.has_answers() => {}
                _ => self.value(key, node),
            }
        }
        let count = fields.iter().find_map(|(key, node)| match node {
            Node::Number(count) if is_in(key, COUNT_KEYS) => Some((key, *count)),
            _ => None,
        });
        let concluded = &mut self.sheet.concluded;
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

fn joined(nodes: &mut dyn Iterator<Item = &Node>) -> String {
    let texts = nodes.map(|node| match node {
        Node::List(items) => joined(&mut items.iter()),
        Node::Object(fields) => joined(&mut fields.iter().map(|(_, node)| node)),
        _ => node.text().to_owned(),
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
        _ => joined(&mut [node].into_iter()),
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
    let reason = joined(&mut reasons.map(|(_, node)| node));
    match answer {
        Some(answer) if reason.is_empty() => word(answer),
        // A reason is only ever quoted for an objection, and can do nothing to a PASS.
        Some(Answer::Pass) => word(Answer::Pass),
        Some(answer) if reason.starts_with(&format!("{} - ", word(answer))) => reason,
        Some(answer) => format!("{} - {reason}", word(answer)),
        None => String::new(),
    }
}
