//! A shell command line, laid out as the steps that bash would take. Nothing is run.

mod output;
mod redirects;
#[cfg(test)]
mod tests;
mod words;

use tree_sitter::{Node, Parser};

pub use output::printed;

/// Stands in a word for whatever only running the command could tell. No real argument holds it.
pub const UNKNOWN: &str = "\0";
const DEPTH_MAX: usize = 200;
const PARSES_MAX: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Run(Command),
    Open(Scope),
    Close,
    /// The parser lost its way, so any step of this line may be wrong.
    Garbled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Its directory and variables end with it.
    Subshell,
    /// It may not run.
    Maybe,
    /// It may run any number of times, or at any time.
    Unordered,
}

/// A simple command, with quotes removed. It has no words if it only assigns or redirects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub assignments: Vec<(String, String)>,
    pub words: Vec<String>,
    pub input: Input,
    pub writes: Vec<Write>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Input {
    #[default]
    Unknown,
    Text(String),
    File(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub path: String,
    /// Whether the file will hold standard output and nothing else.
    pub is_just_stdout: bool,
}

pub fn is_known(word: &str) -> bool {
    !word.contains(UNKNOWN)
}

/// `home` is what `~` stands for.
pub fn steps(source: &str, home: Option<&str>) -> Vec<Step> {
    let mut parser = Parser::new();
    if parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .is_err()
    {
        return vec![Step::Garbled];
    }
    let (mut smooth, mut steps) = (smoothed(source), vec![Step::Garbled]);
    for _ in 0..PARSES_MAX {
        let Some(tree) = parser.parse(&smooth, None) else {
            break;
        };
        let is_garbled = tree.root_node().has_error() || !is_known(source);
        let mut walk = Walk {
            source,
            home,
            steps: Vec::new(),
            depth: 0,
            is_garbled,
            false_end: None,
        };
        walk.sequence(tree.root_node());
        steps = walk
            .is_garbled
            .then_some(Step::Garbled)
            .into_iter()
            .chain(walk.steps)
            .collect();
        match walk.false_end.and_then(|at| smooth.get_mut(at)) {
            Some(letter) => *letter = b'.',
            None => break,
        }
    }
    steps
}

/// A copy of the same length for the parser, without the few things that it reads unlike bash.
/// Words are always taken from the original.
fn smoothed(source: &str) -> Vec<u8> {
    let mut smooth = Vec::with_capacity(source.len());
    let mut rest = source.as_bytes();
    while let Some((&first, after)) = rest.split_first() {
        let is_spaced = |rest: &[u8]| rest.first().is_none_or(|next| b" \t\n\r".contains(next));
        let plain: &[u8] = match rest {
            // To bash these are letters.
            [b'\\', b' ' | b'\t' | b'\r' | b'\\', ..] => b"..",
            [b'\r' | b'\x0b' | b'\x0c', ..] => b".",
            [b'$', ..] if is_spaced(after) => b".",
            [b'#', ..] if is_mid_word(&smooth) => b".",
            [b'\\', next, ..] => &[first, *next],
            // The parser drops a lone dash before a here-document, as in `-F - <<EOF`.
            [b' ', b'-', tail @ ..] if is_spaced(tail) => b" .",
            // It cannot take a pipe after a here-document and this, which changes nothing here.
            [b' ', b'2', b'>', b'&', b'1', tail @ ..] if is_spaced(tail) => b"     ",
            _ => &[first],
        };
        smooth.extend_from_slice(plain);
        rest = rest.get(plain.len()..).unwrap_or_default();
    }
    smooth
}

/// Whether a backslash and a line break have just cut a word in two.
fn is_mid_word(before: &[u8]) -> bool {
    let mut joined = before;
    while let Some(shorter) = joined.strip_suffix(b"\\\n") {
        joined = shorter;
    }
    joined.len() < before.len()
        && joined
            .last()
            .is_some_and(|last| !b" \t\n;&|(".contains(last))
}

struct Walk<'a> {
    source: &'a str,
    home: Option<&'a str>,
    steps: Vec<Step>,
    depth: usize,
    is_garbled: bool,
    /// Where the parser ended a here-document at a line that only begins with its delimiter.
    false_end: Option<usize>,
}

/// One command of a chain such as `a | b && c`.
struct ChainedCommand<'a> {
    /// The operator before it.
    after: &'a str,
    node: Option<Node<'a>>,
    redirects: Vec<Node<'a>>,
}

fn children(node: Node) -> Vec<Node> {
    let children = node.children(&mut node.walk()).collect::<Vec<_>>();
    children
        .into_iter()
        .filter(|child| child.kind() != "comment")
        .collect()
}

impl<'a> Walk<'a> {
    fn text(&self, node: Node) -> &'a str {
        self.between(node.start_byte(), node.end_byte())
    }

    fn between(&self, start: usize, end: usize) -> &'a str {
        self.source.get(start..end).unwrap_or_default()
    }

    /// Runs `walk` one level down, unless the line is nested past all reason.
    fn deeper<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= DEPTH_MAX {
            self.is_garbled = true;
            return T::default();
        }
        self.depth += 1;
        let walked = walk(self);
        self.depth -= 1;
        walked
    }

    fn within<T: Default>(&mut self, scope: Scope, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.steps.push(Step::Open(scope));
        let walked = self.deeper(walk);
        self.steps.push(Step::Close);
        walked
    }

    /// The statements under a node. Returns what they print, if that is known.
    fn sequence(&mut self, node: Node<'a>) -> Option<String> {
        let mut printed = Some(String::new());
        let mut nodes = children(node).into_iter().peekable();
        while let Some(statement) = nodes.next() {
            if !statement.is_named() {
                continue;
            }
            let more = if nodes.peek().is_some_and(|next| next.kind() == "&") {
                self.within(Scope::Unordered, |walk| walk.chain(statement));
                None
            } else {
                self.deeper(|walk| walk.chain(statement))
            };
            printed = printed.zip(more).map(|(printed, more)| printed + &more);
        }
        printed
    }

    fn chain(&mut self, node: Node<'a>) -> Option<String> {
        let mut links = Vec::new();
        self.flatten(node, "", &mut links);
        let (mut printed, mut is_open, mut has_or) = (None, false, false);
        for pipeline in links.chunk_by(|_, next| next.after.starts_with('|') && next.after != "||")
        {
            let after = pipeline.first().map_or("", |link| link.after);
            has_or |= after == "||";
            // Along `&&`, each command can count on all before it. After `||`, none can.
            if !after.is_empty() && (has_or || !is_open) {
                self.steps.extend(is_open.then_some(Step::Close));
                self.steps.push(Step::Open(Scope::Maybe));
                is_open = true;
            }
            printed = None;
            for link in pipeline {
                let input = printed.take().map_or(Input::Unknown, Input::Text);
                printed = match pipeline {
                    [_] => self.link(link, input),
                    _ => self.within(Scope::Subshell, |walk| walk.link(link, input)),
                };
            }
            printed = printed.filter(|_| after.is_empty());
        }
        self.steps.extend(is_open.then_some(Step::Close));
        printed
    }

    /// Puts the commands of a chain in the order written. The grammar hangs a redirection on the
    /// whole list before it, and the rest of a here-document's line under the here-document.
    fn flatten(&mut self, node: Node<'a>, after: &'a str, links: &mut Vec<ChainedCommand<'a>>) {
        if !matches!(node.kind(), "list" | "pipeline" | "redirected_statement") {
            return links.push(ChainedCommand {
                after,
                node: Some(node),
                redirects: Vec::new(),
            });
        }
        let mut after = after;
        if node.kind() == "redirected_statement" && node.child_by_field_name("body").is_none() {
            links.push(ChainedCommand {
                after,
                node: None,
                redirects: Vec::new(),
            });
        }
        for child in children(node) {
            if !child.is_named() {
                after = self.text(child);
            } else if child.kind().ends_with("_redirect") {
                if let Some(link) = links.last_mut() {
                    link.redirects.push(child);
                }
                let operator = child
                    .child_by_field_name("operator")
                    .map_or("|", |operator| self.text(operator));
                let piped = children(child)
                    .into_iter()
                    .find(|part| part.kind() == "pipeline");
                if let Some(rest) = child.child_by_field_name("right").or(piped) {
                    self.deeper(|walk| walk.flatten(rest, operator, links));
                }
            } else {
                self.deeper(|walk| walk.flatten(child, after, links));
            }
        }
    }

    fn link(&mut self, link: &ChainedCommand<'a>, input: Input) -> Option<String> {
        let mut command = Command {
            input,
            ..Command::default()
        };
        let mut words = Vec::new();
        let simple = [
            "command",
            "declaration_command",
            "unset_command",
            "variable_assignments",
        ];
        match link.node {
            Some(node) if node.kind() == "variable_assignment" => {
                command.assignments.push(self.assignment(node))
            }
            Some(node) if simple.contains(&node.kind()) => {
                for part in children(node) {
                    match part.kind() {
                        "variable_assignment" => command.assignments.push(self.assignment(part)),
                        "file_redirect" | "herestring_redirect" => {
                            self.redirect(part, &mut command, &mut words)
                        }
                        "command_name" => words.extend(children(part)),
                        "subshell" => self.compound(part),
                        _ => words.push(part),
                    }
                }
            }
            _ => {}
        }
        for redirect in &link.redirects {
            self.redirect(*redirect, &mut command, &mut words);
        }
        let compound = link
            .node
            .filter(|node| node.kind() != "variable_assignment" && !simple.contains(&node.kind()));
        command.words = self.words(&words);
        let printed = printed(&command).filter(|_| {
            command.writes.is_empty()
                && link
                    .redirects
                    .iter()
                    .all(|node| node.kind() != "file_redirect")
        });
        self.steps.push(Step::Run(command));
        compound.inspect(|node| self.compound(*node));
        printed
    }

    fn compound(&mut self, node: Node<'a>) {
        let scope = match node.kind() {
            "compound_statement" | "negated_command" | "do_group" => {
                return drop(self.sequence(node));
            }
            "subshell" | "command_substitution" => Scope::Subshell,
            "for_statement"
            | "c_style_for_statement"
            | "while_statement"
            | "process_substitution" => Scope::Unordered,
            "function_definition" => {
                // It may take the name of a command that is read later.
                self.steps.push(Step::Run(Command {
                    words: vec!["function".to_owned()],
                    ..Command::default()
                }));
                Scope::Unordered
            }
            _ if node.named_child_count() == 0 => return,
            "if_statement" => Scope::Maybe,
            "else_clause" | "elif_clause" => Scope::Unordered,
            // The branches of a `case` exclude each other, so none can count on another.
            _ => {
                for branch in children(node).into_iter().filter(Node::is_named) {
                    self.within(Scope::Maybe, |walk| walk.chain(branch));
                }
                return;
            }
        };
        self.within(scope, |walk| walk.sequence(node));
    }
}
