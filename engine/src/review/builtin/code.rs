//! A changed file as code: its language, and its lines without comments or the insides of strings.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::review::patch::TextPatch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    CSharp,
    Dart,
    Elixir,
    Go,
    Jvm,
    Php,
    Python,
    Ruby,
    Rust,
    Script,
    Swift,
    /// Documentation.
    Prose,
    Other,
}

impl Language {
    fn of(path: &str) -> Self {
        // A path that is not UTF-8 comes in quotes.
        let path = path.trim_end_matches('"');
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        match extension.to_ascii_lowercase().as_str() {
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "hh" | "m" | "mm" => Self::C,
            "cs" => Self::CSharp,
            "dart" => Self::Dart,
            "ex" | "exs" => Self::Elixir,
            "go" => Self::Go,
            "java" | "kt" | "kts" | "scala" | "groovy" => Self::Jvm,
            "php" => Self::Php,
            "py" | "pyw" => Self::Python,
            "rb" | "rake" => Self::Ruby,
            "rs" => Self::Rust,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
                Self::Script
            }
            "swift" => Self::Swift,
            "md" | "mdx" | "markdown" | "rst" | "adoc" | "txt" | "org" | "rdoc" | "pod" => {
                Self::Prose
            }
            _ => Self::Other,
        }
    }
}

pub struct SourceFile<'a> {
    pub patch: &'a TextPatch<'a>,
    path: &'a str,
    pub language: Language,
    /// The indexes of the added lines, less those that were only moved or indented.
    pub added: Vec<usize>,
    code: OnceCell<Vec<String>>,
}

impl<'a> SourceFile<'a> {
    pub fn of(patch: &'a TextPatch<'a>) -> Self {
        let mut removed: HashMap<&str, usize> = HashMap::new();
        for line in patch
            .edits
            .iter()
            .filter_map(|edit| patch.old.get(edit.removed.clone()))
            .flatten()
        {
            *removed.entry(line.trim()).or_default() += 1;
        }
        let mut is_moved = |at: usize| {
            let count = patch
                .new
                .get(at)
                .and_then(|line| removed.get_mut(line.trim()));
            count
                .filter(|count| **count > 0)
                .map(|count| *count -= 1)
                .is_some()
        };
        let added = patch.added().filter(|&at| !is_moved(at)).collect();
        Self {
            patch,
            path: patch.path,
            language: Language::of(patch.path),
            added,
            code: OnceCell::new(),
        }
    }

    /// The file as if all of it were added at `path`.
    pub fn whole(patch: &'a TextPatch<'a>, path: &'a str) -> Self {
        Self {
            patch,
            path,
            language: Language::of(path),
            added: (0..patch.new.len()).collect(),
            code: OnceCell::new(),
        }
    }

    pub fn line(&self, at: usize) -> &'a str {
        self.patch.new.get(at).copied().unwrap_or_default()
    }

    /// The line as code. The file is scanned only if some rule gets this far.
    pub fn code(&self, at: usize) -> &str {
        let code = self.code.get_or_init(|| {
            blank(&self.patch.new.concat(), self.language)
                .lines()
                .map(str::to_owned)
                .collect()
        });
        code.get(at).map_or("", String::as_str)
    }

    /// The added lines that hold one of `cues`, as trimmed code.
    pub fn added_code<'s>(&'s self, cues: &'s [&str]) -> impl Iterator<Item = (usize, &'s str)> {
        let cued = self
            .added
            .iter()
            .filter(|&&at| cues.iter().any(|cue| self.line(at).contains(cue)));
        cued.map(|&at| (at, self.code(at).trim()))
    }

    /// The lines of code above `at`, nearest first, within a bound that keeps the work linear.
    pub fn above(&self, at: usize) -> impl Iterator<Item = &str> {
        (at.saturating_sub(200)..at)
            .rev()
            .map(|at| self.code(at))
            .filter(|code| !code.trim().is_empty())
    }

    /// The trimmed line that opens the block in which line `at` lies, going by indentation.
    pub fn parent(&self, at: usize) -> &str {
        let depth = indent(self.code(at));
        let is_opening =
            |code: &&str| indent(code) < depth && !code.trim_start().starts_with([')', '{']);
        self.above(at).find(is_opening).unwrap_or_default().trim()
    }

    /// Whether a folder or a word of the file's name is one of the space-separated `words`.
    pub fn path_has(&self, words: &str) -> bool {
        let mut pieces = self.path.split(['/', '.', '_', '-']);
        pieces.any(|piece| {
            words
                .split(' ')
                .any(|word| piece.eq_ignore_ascii_case(word))
        })
    }
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

pub fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// What follows `name` where it stands in `code` as a whole name, and not as a member.
pub fn after_name<'a>(code: &'a str, name: &str) -> Option<&'a str> {
    code.match_indices(name).find_map(|(at, _)| {
        let (before, after) = (code.get(..at)?, code.get(at + name.len()..)?);
        let is_member = before.ends_with(|c| is_name_part(c) || c == '.') || before.ends_with("->");
        let runs_on = name.ends_with(is_name_part) && after.starts_with(is_name_part);
        (!is_member && !runs_on).then_some(after)
    })
}

/// `text` with its line breaks, but without comments, and with every string as `""`.
fn blank(text: &str, language: Language) -> String {
    let mut code = String::with_capacity(text.len());
    let mut rest = text.trim_start_matches('\u{feff}');
    while let Some(next) = rest.chars().next() {
        let comment = comment_length(rest, language);
        let skipped = comment.or_else(|| string_length(rest, language, &code));
        let (taken, after) = rest
            .split_at_checked(skipped.unwrap_or(next.len_utf8()))
            .unwrap_or((rest, ""));
        match skipped {
            None => code.push(next),
            Some(_) => {
                code.push_str(if comment.is_some() { "" } else { "\"\"" });
                code.extend(taken.matches('\n'));
            }
        }
        rest = after;
    }
    code
}

/// The length of `text` up to the end of the first `close` after `from`, or all of it.
fn through(text: &str, from: usize, close: &str) -> usize {
    let found = text.get(from..).and_then(|rest| rest.find(close));
    found.map_or(text.len(), |at| from + at + close.len())
}

fn comment_length(text: &str, language: Language) -> Option<usize> {
    let uses_hash = matches!(
        language,
        Language::Python | Language::Ruby | Language::Elixir
    );
    let is_hashed = text.starts_with('#')
        && (uses_hash || (language == Language::Php && !text.starts_with("#[")));
    if is_hashed || (!uses_hash && text.starts_with("//")) {
        Some(through(text, 0, "\n"))
    } else if language == Language::Ruby && text.starts_with("\n=begin") {
        Some(through(text, 0, "\n=end"))
    } else {
        (!uses_hash && text.starts_with("/*")).then(|| through(text, 2, "*/"))
    }
}

fn string_length(text: &str, language: Language, before: &str) -> Option<usize> {
    use Language::{Go, Php, Ruby, Rust, Script};
    let first = text.chars().next()?;
    match (first, language) {
        ('r', Rust) if !before.ends_with(is_name_part) || before.ends_with('b') => {
            let hashes = text
                .get(1..)?
                .bytes()
                .take_while(|&byte| byte == b'#')
                .count();
            text.get(1 + hashes..)?
                .starts_with('"')
                .then(|| through(text, hashes + 2, &format!("\"{}", "#".repeat(hashes))))
        }
        ('<', Ruby | Php) => {
            let label = text
                .strip_prefix("<<")?
                .get(..)
                .map(|rest| rest.strip_prefix(['~', '-', '<']).unwrap_or(rest))?
                .trim_start_matches(['\'', '"']);
            let label = label
                .split(|c: char| !c.is_ascii_uppercase() && c != '_')
                .next()
                .filter(|label| label.len() > 1)?;
            let lines = text.split_inclusive('\n').enumerate();
            Some(
                lines
                    .take_while(|(at, line)| *at == 0 || !line.trim_start().starts_with(label))
                    .map(|(_, line)| line.len())
                    .sum(),
            )
        }
        // A lifetime has no closing quote.
        ('\'', Rust) => (text.starts_with("'\\") || text.chars().nth(2) == Some('\''))
            .then(|| quoted(text, "'", Lines::One)),
        ('`', Go) => Some(through(text, 1, "`")),
        ('`', Script) => Some(quoted(text, "`", Lines::Many)),
        ('/', Script | Ruby) => {
            let last = before.chars().rev().take(8).find(|&c| c != ' ');
            last.is_some_and(|c| "(,=:[!&|?~".contains(c))
                .then(|| quoted(text, "/", Lines::One))
        }
        ('"' | '\'', _) => {
            let triple = ["\"\"\"", "'''"]
                .into_iter()
                .find(|triple| text.starts_with(triple) && language != Rust);
            Some(match triple {
                Some(triple) => quoted(text, triple, Lines::Many),
                None if language == Rust => quoted(text, text.get(..1)?, Lines::Many),
                None => quoted(text, text.get(..1)?, Lines::One),
            })
        }
        _ => None,
    }
}

/// How many lines a string may span.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lines {
    One,
    Many,
}

/// The length of the string that `text` begins with. One that may not span lines ends with its
/// line, so that a stray quote hides little.
fn quoted(text: &str, quote: &str, lines: Lines) -> usize {
    let mut chars = text.char_indices().skip(quote.len());
    while let Some((at, c)) = chars.next() {
        if c == '\\' {
            chars.next();
        } else if text.get(at..).is_some_and(|rest| rest.starts_with(quote)) {
            return at + quote.len();
        } else if c == '\n' && lines == Lines::One {
            return at;
        }
    }
    text.len()
}
