//! Where a command's input comes from, and which files it writes.

use tree_sitter::Node;

use super::{Command, Input, Walk, Write, children};

impl<'a> Walk<'a> {
    /// The grammar leaves the arguments that follow a redirection inside it; they go to `words`.
    pub(super) fn redirect(
        &mut self,
        node: Node<'a>,
        command: &mut Command,
        words: &mut Vec<Node<'a>>,
    ) {
        let descriptor = node
            .child_by_field_name("descriptor")
            .map(|number| self.text(number));
        let parts = children(node);
        let operator = parts
            .iter()
            .find(|part| !part.is_named())
            .map_or("", |part| self.text(*part));
        let field = |name| {
            node.children_by_field_name(name, &mut node.walk())
                .collect::<Vec<_>>()
        };
        let input = match node.kind() {
            "heredoc_redirect" => {
                words.extend(field("argument"));
                let text = self.here_document(&parts, operator == "<<-");
                self.is_garbled |= text.is_none();
                if descriptor.is_none_or(|number| number == "0") {
                    command.input = text.map_or(Input::Unknown, Input::Text);
                }
                for inner in field("redirect") {
                    self.redirect(inner, command, words);
                }
                return;
            }
            "herestring_redirect" => parts
                .last()
                .map_or(Input::Unknown, |word| Input::Text(self.value(*word) + "\n")),
            _ => {
                let mut targets = field("destination").into_iter();
                let path = (!operator.ends_with('-'))
                    .then(|| targets.next())
                    .flatten()
                    .map(|target| self.value(target));
                words.extend(targets);
                match (operator, path) {
                    ("<", Some(path)) => Input::File(path),
                    _ if operator.starts_with('<') => Input::Unknown,
                    (_, path) => {
                        let is_descriptor = |path: &String| {
                            operator == ">&" && path.bytes().all(|byte| byte.is_ascii_digit())
                        };
                        let is_just_stdout =
                            operator == ">" && descriptor.is_none_or(|number| number == "1");
                        let path =
                            path.filter(|path| !is_descriptor(path) && !path.starts_with("/dev/"));
                        return command.writes.extend(path.map(|path| Write {
                            path,
                            is_just_stdout,
                        }));
                    }
                }
            }
        };
        if descriptor.is_none_or(|number| number == "0") {
            command.input = input;
        }
    }

    /// `None` if the parser ended it where bash would not.
    fn here_document(&mut self, parts: &[Node<'a>], strips_tabs: bool) -> Option<String> {
        let find = |kind| parts.iter().position(|part| part.kind() == kind);
        let (opening, body, closing) = (
            parts.get(find("heredoc_start")?)?,
            find("heredoc_body")?,
            parts.get(find("heredoc_end")?)?,
        );
        let (line_end, body) = (
            parts.get(body.checked_sub(1)?)?.end_byte(),
            parts.get(body)?,
        );
        // The parser leaves out the blank lines and the indentation that the text begins with.
        let start = line_end + self.between(line_end, closing.end_byte()).find('\n')? + 1;
        let end = self.between(0, closing.start_byte()).rfind('\n')? + 1;
        let written = self.text(*opening);
        let delimiter = written.replace(['\'', '"', '\\'], "");
        let unindented = |line: &'_ str| {
            if strips_tabs {
                line.trim_start_matches('\t').to_owned()
            } else {
                line.to_owned()
            }
        };
        let mut lines = self.between(start, self.source.len()).split('\n');
        let length: usize = lines
            .by_ref()
            .take_while(|line| unindented(line) != delimiter)
            .map(|line| line.len() + 1)
            .sum();
        if start + length != end {
            self.false_end.get_or_insert(closing.start_byte());
            return None;
        }
        // Inside `$(…)`, bash may end the text at such a line.
        let may_end = |line: &str| {
            line.trim_start_matches('\t').starts_with(&delimiter) && line.contains(')')
        };
        self.is_garbled |= self.between(start, end).lines().any(may_end);
        let text = if written == delimiter {
            // Bash joins such lines before it looks for the delimiter or takes off tabs.
            self.is_garbled |= self.between(start, end).contains("\\\n");
            self.expanded(*body, start, end, "$`\\")
        } else {
            self.between(start, end).to_owned()
        };
        Some(text.split_inclusive('\n').map(unindented).collect())
    }
}
