//! Quote removal, and the few expansions whose result is written in the command itself.

use tree_sitter::Node;

use super::{Scope, UNKNOWN, Walk, children};

#[derive(Default)]
struct Word {
    text: String,
    /// Whether the shell may make more words of it, or none.
    may_split: bool,
}

impl Word {
    fn push_unquoted_expansion(&mut self) {
        self.text += UNKNOWN;
        self.may_split = true;
    }
}

impl<'a> Walk<'a> {
    /// A word that may split is followed by an unknown one, which stands for the rest.
    pub(super) fn words(&mut self, nodes: &[Node<'a>]) -> Vec<String> {
        let gaps: Vec<_> = nodes
            .chunk_by(|a, b| {
                self.between(a.end_byte(), b.start_byte())
                    .replace("\\\n", "")
                    .is_empty()
            })
            .collect();
        let mut words = Vec::new();
        for pieces in gaps {
            let word = self.word(pieces);
            words.push(word.text);
            words.extend(word.may_split.then(|| UNKNOWN.to_owned()));
        }
        words
    }

    /// One word, where the shell does no splitting.
    pub(super) fn value(&mut self, node: Node<'a>) -> String {
        self.word(&[node]).text
    }

    pub(super) fn assignment(&mut self, node: Node<'a>) -> (String, String) {
        let name = node
            .child_by_field_name("name")
            .map_or("", |name| self.text(name));
        let value = node
            .child_by_field_name("value")
            .map(|value| self.value(value));
        (name.to_owned(), value.unwrap_or_default())
    }

    fn word(&mut self, pieces: &[Node<'a>]) -> Word {
        let mut word = Word::default();
        let (start, end) = (
            pieces.first().map_or(0, Node::start_byte),
            pieces.last().map_or(0, Node::end_byte),
        );
        let mut bare = String::new();
        for piece in pieces {
            self.piece(*piece, &mut word, &mut bare);
        }
        // The parser has taken the rest of this word for a comment.
        self.is_garbled |= self.between(end, self.source.len()).starts_with('#');
        let has_braces = bare.contains('{') && (bare.contains(',') || bare.contains(".."));
        if has_braces || bare.contains(['*', '?', '[']) {
            word.push_unquoted_expansion();
        }
        let written = self.between(start, end);
        if written.starts_with('~') {
            let home = self
                .home
                .filter(|_| written == "~" || written.starts_with("~/"));
            word.text = word.text.replacen('~', home.unwrap_or(UNKNOWN), 1);
        }
        word
    }

    /// `bare` gathers the characters that no quote or backslash protects.
    fn piece(&mut self, node: Node<'a>, word: &mut Word, bare: &mut String) {
        let text = self.text(node);
        let inside = |open: usize| {
            text.get(open..text.len().saturating_sub(1))
                .unwrap_or_default()
        };
        match node.kind() {
            "concatenation" => {
                let mut at = node.start_byte();
                for part in children(node) {
                    // Whatever the parser skipped inside a word is part of it to bash.
                    self.is_garbled |= !self
                        .between(at, part.start_byte())
                        .replace("\\\n", "")
                        .is_empty();
                    at = part.end_byte();
                    self.deeper(|walk| walk.piece(part, word, bare));
                }
            }
            "raw_string" => word.text += inside(1),
            "ansi_c_string" => word.text += ansi_c(inside(2)).as_deref().unwrap_or(UNKNOWN),
            "string" => {
                word.text += &self.expanded(
                    node,
                    node.start_byte() + 1,
                    node.end_byte().saturating_sub(1),
                    "$`\"\\",
                );
                word.may_split |=
                    text.contains("$@") || text.contains("@}") || text.contains("[@]");
            }
            kind if node.named_child_count() == 0
                && (!node.is_named() || ["word", "number", "variable_name"].contains(&kind)) =>
            {
                let mut chars = text.chars();
                while let Some(c) = chars.next() {
                    match c {
                        '\\' => word.text.extend(chars.next().filter(|next| *next != '\n')),
                        '$' | '`' | '\n' | ' ' | '\t' => word.push_unquoted_expansion(),
                        _ => {
                            word.text.push(c);
                            bare.push(c);
                        }
                    }
                }
            }
            _ => {
                self.compound(node);
                word.push_unquoted_expansion();
            }
        }
    }

    /// The text of a double-quoted string or a here-document. A backslash protects only `special`.
    pub(super) fn expanded(
        &mut self,
        node: Node<'a>,
        start: usize,
        end: usize,
        special: &str,
    ) -> String {
        let (mut text, mut at) = (String::new(), start);
        let is_expansion = |part: &Node| part.is_named() && !part.kind().ends_with("_content");
        for part in children(node).into_iter().filter(is_expansion) {
            // The parser counts the spaces before an expansion as part of it.
            let written = self.text(part);
            let begins = part.end_byte() - written.trim_start().len();
            text += &unescaped(self.between(at, begins), special);
            if text.ends_with('$') {
                // To bash this may be `$$`, and what follows no expansion.
                text += UNKNOWN;
            }
            let printed = if part.kind() == "command_substitution" {
                let printed = self.within(Scope::Subshell, |walk| walk.sequence(part));
                // Backquotes have their own rules for backslashes.
                printed.filter(|_| written.trim_start().starts_with("$("))
            } else {
                self.compound(part);
                None
            };
            text += printed
                .as_deref()
                .map_or(UNKNOWN, |printed| printed.trim_end_matches('\n'));
            at = part.end_byte();
        }
        text + &unescaped(self.between(at, end), special)
    }
}

/// An expansion that the parser passed over is still seen here, and is unknown.
fn unescaped(text: &str, special: &str) -> String {
    let mut plain = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let begins_expansion =
            |next: &char| next.is_ascii_alphanumeric() || "_{([@*#?$!-".contains(*next);
        match c {
            '\\' if chars.next_if_eq(&'\n').is_some() => {}
            '\\' => plain.push(chars.next_if(|next| special.contains(*next)).unwrap_or(c)),
            '`' => plain += UNKNOWN,
            '$' if chars.peek().is_some_and(begins_expansion) => plain += UNKNOWN,
            _ => plain.push(c),
        }
    }
    plain
}

/// The common escapes of `$'…'`. `None` for any other.
fn ansi_c(text: &str) -> Option<String> {
    let mut plain = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        plain.push(match c {
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                quoted @ ('\\' | '\'' | '"') => quoted,
                _ => return None,
            },
            _ => c,
        });
    }
    Some(plain)
}
