//! Finds places and severities in a reviewer's words.

use docket_events::Severity;

use crate::git::paths::normalise;

/// What ends the name of a host, and hardly ever that of a file.
const DOMAINS: &str = "com org net io dev edu gov cloud internal local localhost invalid";
const SEVERITIES: [(Severity, &str); 5] = [
    (Severity::Critical, "critical blocker"),
    (Severity::High, "high major"),
    (Severity::Medium, "medium moderate"),
    (Severity::Low, "low minor"),
    (Severity::Note, "note nit info"),
];
/// Emphasis and quotation marks.
const MARKS: [char; 6] = ['`', '*', '"', '\'', '”', '’'];
const PATH_CHARS_MAX: usize = 200;

/// A file, and perhaps some of its lines, counted from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub path: String,
    pub line: Option<u32>,
    /// The last line, if the reviewer gave one. It is never before `line`.
    pub end_line: Option<u32>,
}

/// Something in the form `path:line`, which may yet be a host's port or an image's tag.
pub struct Mention<'a> {
    pub place: Place,
    /// The text up to the end of the path.
    pub head: &'a str,
    /// The text after the line.
    tail: &'a str,
}

impl Mention<'_> {
    /// Whether it is a place even if no file of that name is known.
    pub fn is_place(&self) -> bool {
        let path = &self.place.path;
        let has_folder = path.contains('/') && path.starts_with(|c: char| !c.is_ascii_digit());
        has_folder
            || is_file_name(path)
            || (path.starts_with(char::is_alphabetic) && self.severity().is_some())
    }

    fn severity(&self) -> Option<Severity> {
        bracketed(self.tail.trim_start_matches(|c| " -–—:,|`*\"".contains(c)))
    }
}

/// The first place in `text`.
pub fn first(text: &str) -> Option<Place> {
    mentions(text).find(Mention::is_place).map(|it| it.place)
}

/// The severity beside the first place, or else the first one.
pub fn severity(text: &str) -> Option<Severity> {
    let beside = mentions(text).find(Mention::is_place);
    beside.and_then(|it| it.severity()).or_else(|| {
        text.match_indices(['(', '[']).find_map(|(at, _)| {
            let (before, rest) = text.split_at(at);
            // `sizes[low]` is code, and `app/(note)/` is a folder.
            let is_joined = before.ends_with(|c: char| c.is_alphabetic() || c == '/');
            bracketed(rest).filter(|_| !is_joined)
        })
    })
}

/// The severity that `text` begins with: `(high)`, `[**High**]`, `(severity: high)`.
fn bracketed(text: &str) -> Option<Severity> {
    let inside = text.strip_prefix(['(', '['])?;
    let (inside, _) = inside
        .get(..inside.floor_char_boundary(32))?
        .split_once([')', ']', ',', ';'])?;
    let mut words = (inside.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty() && !is_in(word, "severity priority"));
    let word = words.next().filter(|_| words.next().is_none())?;
    let known = SEVERITIES.iter().find(|(_, names)| is_in(word, names));
    known.map(|&(severity, _)| severity)
}

fn is_in(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

/// `a.py`, `.env` and `Makefile`, but not `example.com` or `v1.2`.
pub fn is_file_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    match name.rsplit_once('.') {
        Some((stem, ending)) => {
            let is_host = name == path && !stem.starts_with('.') && is_in(ending, DOMAINS);
            ending.starts_with(char::is_alphabetic) && !is_host
        }
        None => name.starts_with(char::is_uppercase) && name.ends_with("file"),
    }
}

pub fn is_path_part(c: char) -> bool {
    c.is_alphanumeric() || "/\\._-+@~$%()[]{}".contains(c)
}

/// Each `path:line`, `path:line-line`, `path:line:column` and `path#Lline` outside a URL.
pub fn mentions(text: &str) -> impl Iterator<Item = Mention<'_>> {
    let mut url_end = 0;
    text.match_indices([':', '#']).filter_map(move |(at, _)| {
        let (head, rest) = text.split_at(at);
        if at >= url_end && rest.starts_with("://") {
            let length = rest.find(|c: char| c.is_whitespace() || ")>|".contains(c));
            url_end = at + length.unwrap_or(rest.len());
        }
        if at < url_end {
            return None;
        }
        let leads = [":L", "#L", ":"];
        let (line, rest) = number(leads.iter().find_map(|lead| rest.strip_prefix(lead))?)?;
        let rest = (rest.strip_prefix([':', 'C']).and_then(number)).map_or(rest, |(_, rest)| rest);
        let range = rest.strip_prefix(['-', '–']).or(rest.strip_prefix(".."));
        let end = range.and_then(|range| number(range.strip_prefix('L').unwrap_or(range)));
        let tail = end.map_or(rest, |(_, tail)| tail);
        // `python:3.12` and `node:22-slim` go on.
        let is_version = tail.starts_with(|c: char| c.is_ascii_alphabetic())
            || tail.strip_prefix('.').and_then(number).is_some();
        let head = head.trim_end_matches(MARKS);
        let path = last_path(head);
        let is_tag = range.is_some() && end.is_none() && !is_file_name(path);
        (!path.is_empty() && !is_version && !is_tag).then(|| Mention {
            place: Place {
                path: path.to_owned(),
                line: (line > 0).then_some(line),
                end_line: end
                    .map(|(end, _)| end)
                    .filter(|&end| line > 0 && end >= line),
            },
            head,
            tail,
        })
    })
}

fn number(text: &str) -> Option<(u32, &str)> {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, rest) = text.split_at(length);
    Some((digits.parse().ok()?, rest))
}

/// The path that `text` ends with. It holds a bracket only if it closes it, as `[id].ts` does.
pub fn last_path(text: &str) -> &str {
    let (mut start, mut depth) = (text.len(), 0_usize);
    for (at, c) in text.char_indices().rev() {
        match c {
            ')' | ']' | '}' => depth += 1,
            '(' | '[' | '{' if depth == 0 => break,
            '(' | '[' | '{' => depth -= 1,
            _ if !is_path_part(c) => break,
            _ => {}
        }
        start = at;
    }
    text.get(start..).unwrap_or_default()
}

/// The one of the `changed` files that a reviewer means by `path`, with which `head` ends.
pub fn resolve<'a>(path: &str, head: &str, changed: &[&'a str]) -> Option<&'a str> {
    let only = |is_meant: &dyn Fn(&str) -> bool| {
        let mut meant = changed.iter().copied().filter(|it| is_meant(it));
        meant.next().filter(|_| meant.next().is_none())
    };
    let longest = |is_meant: &dyn Fn(&str) -> bool| {
        let meant = changed.iter().copied().filter(|it| is_meant(it));
        meant.max_by_key(|it| it.len())
    };
    let is_below = |long: &str, short: &str| {
        (long.strip_suffix(short)).is_some_and(|folder| folder.ends_with('/'))
    };
    // A space, or any other odd character, cuts a path short.
    let is_written = |name: &str| {
        let before = head.strip_suffix(name).filter(|_| name.len() > path.len());
        before.is_some_and(|before| !before.ends_with(char::is_alphanumeric))
    };
    let is_escaped = head.contains("\"./");
    let plain = normalise(&path.replace('\\', "/"));
    let bare = (plain.strip_prefix("a/").or(plain.strip_prefix("b/"))).unwrap_or(&plain);
    let is_absolute = path.starts_with(['/', '\\', '~']);
    longest(&|it| is_written(it) || (is_escaped && head.ends_with(&escaped(it))))
        .or_else(|| only(&|it| is_written(it.rsplit('/').next().unwrap_or(it))))
        .or_else(|| only(&|it| it == plain))
        .or_else(|| only(&|it| it == bare))
        .or_else(|| only(&|it| is_below(it, &plain)))
        .or_else(|| longest(&|it| is_absolute && is_below(&plain, it)))
}

/// A path in a form that cannot be read as an answer, but for its closing quotation mark.
pub fn escaped(path: &str) -> String {
    let cut = path.chars().count().saturating_sub(PATH_CHARS_MAX);
    let mut escaped = String::from(if cut > 0 { "\"./…" } else { "\"./" });
    for c in path.chars().skip(cut) {
        if c.is_alphanumeric() || "/._-@+ []()".contains(c) {
            escaped.push(c);
        } else {
            escaped.extend(c.escape_unicode());
        }
    }
    escaped
}
