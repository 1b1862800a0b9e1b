//! Reads answers from JSON of any shape, by writing each as the plain line that it stands for.

use docket_events::{Answer, QuestionId};

use super::answer::{Force, LABELS};
use super::node::{Node, Parser};
use super::reader::Reader;
use super::record::{PATH_KEYS, field, is_in, joined, key_words, record, stated, word};
use super::sheet::Sheet;
use super::sign::{self, Place};
use super::tokens::{Token, tokens, up_to};
use super::verdict::{self, Concluded, OVERALL};
use super::{line, outside, problems};
use crate::review::place;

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
    let mut is_json =
        !is_broken && (matches!(node, Node::Object(_)) || sheet.has_answers() || sheet.has_fail());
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

/// Whether `text` is the label of a problem outside the questions.
fn is_outside(text: &str) -> bool {
    outside::after_label(&key_words(text)).is_some_and(<[_]>::is_empty)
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

    fn answers(&mut self, label: &str, stated: &[String]) {
        for answer in stated {
            self.line(&format!("{label}: {answer}"));
        }
    }

    fn value(&mut self, key: &str, node: &Node) {
        let words = key_words(key);
        if is_in(key, ASIDES) {
            return;
        }
        if words.first().and_then(Token::id).is_some() {
            return self.answers(&key.replace('_', " "), &stated(node));
        }
        if is_outside(key) {
            let stated = stated(node);
            if stated
                .iter()
                .any(|it| it.starts_with("FAIL") || place::first(it).is_some())
            {
                return self.answers("Other", &stated);
            }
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
                    || is_outside(first.text())
            } else {
                node.text().parse::<QuestionId>().is_ok()
                    && line::group_heading(&key_words(key)).is_none()
            };
            is_id && fields.iter().any(|(other, _)| other != key)
        };
        // A record may have both a question and a label such as `F1`.
        let id = fields
            .iter()
            .filter(is_id)
            .min_by_key(|(_, id)| is_outside(id.text()));
        if let Some((id_key, id)) = id {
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
            return self.answers(&label, &record(&rest, group));
        }
        let all = Vec::from_iter(fields);
        let is_flat = (fields.iter()).all(|(_, it)| !matches!(it, Node::Object(_) | Node::List(_)));
        let is_placed = self.sheet.has_answers() && field(&all, PATH_KEYS).is_some();
        if is_flat && (is_placed || field(&all, "question").is_some()) {
            let stated = record(&all, group);
            if stated.iter().any(|it| it.starts_with("FAIL")) {
                return self.answers("Other", &stated);
            }
        }
        for (key, node) in fields {
            self.sheet.round += usize::from(problems::begins_round(&key_words(key)));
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
