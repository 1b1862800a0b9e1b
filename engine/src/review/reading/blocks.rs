//! Tells the reviewer's own lines from those that it quotes.

use super::answer::{Force, REVISING};
use super::noise::{self, Spoken};
use super::reader::Reader;
use super::sheet::Sheet;
use super::tokens::{tokens, up_to};
use super::verdict::Concluded;
use super::{json, sign, tags};

/// How deep a review may be wrapped in fences and JSON strings.
const DEPTH_MAX: usize = 4;
/// Fence languages in which a review may be written.
const REVIEW_LANGUAGES: &str = "text txt plain plaintext markdown md json jsonc json5 jsonl ndjson \
    yaml yml toml ini xml html csv tsv review output";
/// Words that introduce someone else's text.
const QUOTING: &str = "adds added fixture example template sample contains includes quotes quoted \
    pastes pasted earlier previous prior prints says reads claims snapshot hunk heredoc excerpt";
/// Marks around text that is quoted, or not meant to be read.
const ENCLOSING: [(&str, &str); 2] = [("<blockquote", "</blockquote>"), ("<!--", "-->")];

/// Reads what a reviewer said, which lies inside `depth` wrappers.
pub fn read_spoken(spoken: &Spoken, depth: usize) -> Sheet {
    let mut sheet = read(&spoken.text, depth);
    if let Some(unclosed) = &spoken.unclosed {
        sheet.absorb(read(unclosed, depth).cut_off(), Force::Weak);
    }
    sheet
}

fn read(text: &str, depth: usize) -> Sheet {
    if depth > DEPTH_MAX {
        let mut unread = Sheet::default();
        (unread.is_cut_off, unread.signs) = (true, sign::is_in_rubble(text).into());
        return unread;
    }
    let mut scan = Scan {
        depth,
        ..Scan::default()
    };
    let mut rest = text;
    while !rest.is_empty() {
        rest = scan.step(rest);
    }
    scan.finish()
}

#[derive(Default)]
struct Scan<'a> {
    depth: usize,
    reader: Reader,
    /// What the blocks say that are the review only if nothing else is.
    wrapped: Sheet,
    /// The last line of prose, which introduces any block that follows.
    intro: &'a str,
    /// The length of the text from which on JSON may be looked for again.
    json_resumes: Option<usize>,
}

/// The first line with its ending, and the rest.
fn split_line(text: &str) -> (&str, &str) {
    text.split_at(text.find('\n').map_or(text.len(), |at| at + 1))
}

/// What follows the mark that closes the block which `text` lies in.
fn after_closing<'a>(text: &'a str, close: &str) -> Option<&'a str> {
    let (inside, after) = text.split_once(close)?;
    // Lines later, `-->` may be an arrow, or the end of another comment.
    let is_anothers = close == "-->"
        && inside.contains('\n')
        && (inside.contains("<!--") || after.trim_start_matches(' ').starts_with(|c| c != '\n'));
    (!is_anothers).then_some(after)
}

impl<'a> Scan<'a> {
    /// Reads the line or block that `text` begins with, and returns what follows it.
    fn step(&mut self, text: &'a str) -> &'a str {
        let (line, rest) = split_line(text);
        let trimmed = line.trim_start();
        if let Some(fence) = Fence::opened_by(line) {
            self.reader.quote(line);
            return self.fenced(&fence, rest);
        }
        if let Some((open, close)) = ENCLOSING.iter().find(|(open, _)| trimmed.starts_with(open)) {
            let inside = text.split_once(open).map_or("", |(_, inside)| inside);
            let after = after_closing(inside, close);
            self.reader.quote(up_to(text, after.unwrap_or_default()));
            if after.is_none() {
                let block = read(inside.trim_start_matches('>'), self.depth + 1);
                self.reader.absorb(block.cut_off(), Force::Weak);
            }
            return after.unwrap_or_default();
        }
        let is_diff = trimmed
            .strip_prefix('+')
            .is_some_and(|after| !after.starts_with([' ', '-']));
        if trimmed.starts_with('>') || is_diff {
            self.reader.quote(line);
            return rest;
        }
        if let Some(after) = self.json(text, line) {
            return after;
        }
        let is_indented = line.starts_with("    ") || line.starts_with('\t');
        if is_indented
            && !self.intro.starts_with([' ', '\t'])
            && self.intro.trim_end().ends_with(':')
            && self.intro_has(QUOTING)
        {
            self.reader.quote(line);
            return rest;
        }
        // These may be quoted code or the lines of a diff, so they cannot lift an objection.
        let may_be_quoted = is_indented || trimmed.starts_with("+ ") || trimmed.starts_with("-J");
        let force = if may_be_quoted {
            Force::Weak
        } else {
            Force::Firm
        };
        for (plain, source) in tags::as_lines(line) {
            self.reader.read(&plain, source, force);
        }
        if !trimmed.is_empty() {
            self.intro = line;
        }
        rest
    }

    fn intro_has(&self, words: &str) -> bool {
        let start = self
            .intro
            .floor_char_boundary(self.intro.len().saturating_sub(200));
        let end = self.intro.get(start..).unwrap_or_default().trim_end();
        let sentence = end.rsplit(". ").next().unwrap_or(end);
        tokens(sentence).iter().any(|token| token.is_in(words))
    }

    fn json(&mut self, text: &'a str, line: &'a str) -> Option<&'a str> {
        if self.json_resumes.is_some_and(|length| text.len() > length) {
            return None;
        }
        let (lead, value) = text.split_at_checked(line.find(['{', '['])?)?;
        let is_inline = !lead.trim().is_empty();
        // JSON after an id is part of a reason, and after a key it is part of a larger value.
        if is_inline
            && (lead.contains('"')
                || tokens(lead)
                    .iter()
                    .any(|t| t.id().is_some() || t.answer().is_some()))
        {
            return None;
        }
        let read_string = |text: &str| read_spoken(&noise::without_noise(text), self.depth + 1);
        let json::Found {
            sheet,
            rest,
            unseen,
        } = json::read(value, &read_string);
        // One value a line keeps the work linear. Any others are read as text.
        self.json_resumes = Some(unseen.min(text.len() - line.len()));
        let sheet = sheet?;
        let has_answers = self.reader.sheet.has_answers();
        // After answers in JSON lines, a value that is no review may still be the verdict.
        let is_json_lines = self.intro.is_empty() && has_answers;
        let is_review = sheet.is_attempt() || (is_json_lines && sheet.signs > 0);
        // A quoted fragment has no end to skip to, so it is read as text.
        let is_quoted = self.intro_has(QUOTING) || (is_inline && has_answers);
        if (is_inline && !is_review) || (sheet.is_cut_off && is_quoted) {
            return None;
        }
        if is_inline {
            self.reader.read(lead, lead, Force::Firm);
            self.intro = lead;
        }
        if is_inline && !sheet.is_cut_off {
            self.set_aside(sheet);
        } else if is_review && !is_quoted {
            self.reader.absorb(sheet, Force::Weak);
        } else {
            self.reader.quote(up_to(text, rest));
        }
        self.json_resumes = Some(unseen.min(split_line(rest).1.len()));
        Some(rest)
    }

    fn fenced(&mut self, fence: &Fence<'_>, text: &'a str) -> &'a str {
        let (body, rest) = fence.split(text);
        let may_be_review = fence.language.is_empty()
            || REVIEW_LANGUAGES
                .split(' ')
                .any(|l| l.eq_ignore_ascii_case(fence.language));
        let is_diff = body
            .lines()
            .any(|line| line.starts_with("@@ ") || line.starts_with("diff --git"));
        let is_whole = self.intro.is_empty() && rest.is_some_and(|rest| rest.trim().is_empty());
        self.reader.quote(up_to(text, rest.unwrap_or_default()));
        if rest.is_none() {
            // The reviewer may have forgotten to close it, and gone on to a verdict.
            let is_own = self.reader.sheet.has_answers() || !self.intro_has(QUOTING);
            let (own, code): (String, String) = body
                .split_inclusive('\n')
                .partition(|line| is_own && (may_be_review || !line.starts_with(['+', '-', ' '])));
            let (own, mut code) = (
                read(&own, self.depth + 1),
                read(&code, self.depth + 1).cut_off(),
            );
            let is_ended = own.concluded.is_some() && !fence.language.starts_with("think");
            code.is_cut_off = !is_ended && !body.trim().is_empty();
            self.reader.absorb(own, Force::Weak);
            self.reader.absorb(code, Force::Weak);
            return "";
        }
        if (may_be_review && !is_diff) || (is_whole && !is_diff && fence.language != "diff") {
            self.set_aside(read(body, self.depth + 1));
        }
        rest.unwrap_or_default()
    }

    fn set_aside(&mut self, block: Sheet) {
        if self.intro_has(QUOTING) {
            return;
        }
        let is_about_one_answer = tokens(
            self.intro
                .get(..self.intro.floor_char_boundary(40))
                .unwrap_or_default(),
        )
        .iter()
        .any(|t| t.id().is_some());
        let is_correction =
            self.intro_has(REVISING) && !is_about_one_answer && self.reader.sheet.has_answers();
        let is_verdict = !block.has_answers() && self.intro_has("verdict");
        if !is_verdict && !block.is_attempt() {
            return;
        }
        // Among the answers, an objection that no sentence introduces may be the reviewer's own.
        let (own, intro) = (&mut self.reader.sheet, self.intro.trim());
        let objects = block.has_fail() || block.concluded.is_some_and(|it| it.declared > Some(0));
        let is_introduced = intro.ends_with(':') && intro.contains(' ');
        if objects && !is_introduced && own.has_answers() && own.concluded.is_none() {
            own.conclude(Concluded::FLAGS, Force::Weak);
        }
        if is_correction || is_verdict {
            self.reader.absorb(block, Force::Weak);
        } else {
            let force = if self.intro_has(REVISING) {
                Force::Firm
            } else {
                Force::Weak
            };
            self.wrapped.absorb(block, force);
        }
    }

    fn finish(mut self) -> Sheet {
        let own = self.reader.sheet;
        if !own.has_answers() {
            self.wrapped.absorb(own, Force::Weak);
            return self.wrapped;
        }
        own
    }
}

struct Fence<'a> {
    mark: char,
    length: usize,
    language: &'a str,
}

impl<'a> Fence<'a> {
    fn opened_by(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let mark = line
            .chars()
            .next()
            .filter(|mark| matches!(mark, '`' | '~'))?;
        let info = line.trim_start_matches(mark);
        let length = line.len() - info.len();
        let language = info.split_whitespace().next().unwrap_or_default();
        (length >= 3 && !info.contains(mark)).then_some(Self {
            mark,
            length,
            language,
        })
    }

    /// The body, and the text after the closing line if there is one.
    fn split<'t>(&self, text: &'t str) -> (&'t str, Option<&'t str>) {
        // Models nest fences of one length inside a fence of Markdown.
        let may_nest = matches!(self.language, "" | "markdown" | "md" | "text");
        let (mut rest, mut nested) = (text, 0_usize);
        while !rest.is_empty() {
            let (line, after) = split_line(rest);
            match Fence::opened_by(line).filter(|f| f.mark == self.mark && f.length >= self.length)
            {
                Some(inner) if !inner.language.is_empty() => nested += usize::from(may_nest),
                Some(_) if nested > 0 => nested -= 1,
                Some(_) => {
                    return (up_to(text, rest), Some(after));
                }
                None => {}
            }
            rest = after;
        }
        (text, None)
    }
}
