//! Parses JSON as models write it: with a comma too many or too few, odd quotes, or no end.

use super::tokens::up_to;

const DEPTH_MAX: usize = 128;

/// A value, with every key of an object in order, repeated ones included.
pub enum Node {
    Object(Vec<(String, Node)>),
    List(Vec<Node>),
    Text(String),
    Number(u32),
    Truth(bool),
    Other,
}

impl Node {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            _ => "",
        }
    }
}

pub struct Parser<'a> {
    /// What follows the value, or the place where it broke off.
    pub rest: &'a str,
    pub is_broken: bool,
}

impl<'a> Parser<'a> {
    /// As much of a value as `text` begins with.
    pub fn parse(text: &'a str) -> (Node, Self) {
        let mut parser = Self {
            rest: text,
            is_broken: false,
        };
        (parser.value(0), parser)
    }

    fn value(&mut self, depth: usize) -> Node {
        if depth < DEPTH_MAX && self.eat("{") {
            let mut fields = Vec::new();
            while self.is_before("}") {
                let key = self.string();
                self.is_broken |= key.is_none() || !self.eat(":");
                fields.extend(
                    key.filter(|_| !self.is_broken)
                        .map(|key| (key, self.value(depth + 1))),
                );
            }
            Node::Object(fields)
        } else if depth < DEPTH_MAX && self.eat("[") {
            let items = std::iter::from_fn(|| self.is_before("]").then(|| self.value(depth + 1)));
            Node::List(items.collect())
        } else {
            self.string().map_or_else(|| self.word(), Node::Text)
        }
    }

    fn eat(&mut self, mark: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(mark);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    /// Whether another item comes before `close`.
    fn is_before(&mut self, close: &str) -> bool {
        while !self.is_broken {
            if self.eat("//") {
                let (comment, after) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                // A comment must not hide an objection.
                self.is_broken = comment.contains("FAIL");
                self.rest = if self.is_broken { self.rest } else { after };
            } else if !self.eat(",") {
                return !self.eat(close);
            }
        }
        false
    }

    fn string(&mut self) -> Option<String> {
        let quote = ["\"", "'"].into_iter().find(|quote| self.eat(quote))?;
        // A quotation mark that a word follows was meant to be escaped.
        let is_end = |&(at, _): &(usize, &str)| {
            let (inside, after) = self.rest.split_at(at);
            let next = after.chars().skip(1).find(|&c| c != ' ');
            (inside.len() - inside.trim_end_matches('\\').len()).is_multiple_of(2)
                && next.is_none_or(|c| ",:]}\"'/\n\t".contains(c))
        };
        let end = self.rest.match_indices(quote).find(is_end);
        let (inside, after) = self
            .rest
            .split_at(end.map_or(self.rest.len(), |(at, _)| at));
        self.is_broken |= end.is_none();
        self.rest = after.get(1..).unwrap_or_default();
        let decoded = serde_json::from_str(&format!("\"{inside}\""));
        Some(decoded.unwrap_or_else(|_| inside.replace("\\n", "\n").replace("\\\"", "\"")))
    }

    fn word(&mut self) -> Node {
        let start = self.rest.trim_start();
        let after = start.trim_start_matches(|c: char| c.is_alphanumeric() || "+-./".contains(c));
        let node = match up_to(start, after) {
            "true" | "True" => Node::Truth(true),
            "false" | "False" => Node::Truth(false),
            "null" | "None" => Node::Other,
            word @ ("PASS" | "FAIL" | "N/A") => Node::Text(word.to_owned()),
            word if word.parse::<f64>().is_ok() => word.parse().map_or(Node::Other, Node::Number),
            _ => {
                self.is_broken = true;
                return Node::Other;
            }
        };
        self.rest = after;
        node
    }
}
