//! Tells the reviewer's own lines from those that it quotes.

use super::answer::{Force, REVISING};
use super::reader::Reader;
use super::sheet::Sheet;
use super::tokens::tokens;
use super::{json, tags};

/// How deep a review may be wrapped in fences and JSON strings.
const DEPTH_MAX: usize = 4;
/// Fence languages in which a review may be written.
const REVIEW_LANGUAGES: &str = "text txt plain plaintext markdown md json jsonc json5 jsonl ndjson \
    yaml yml toml ini xml html csv tsv review output";
/// Words that introduce someone else's text.
const QUOTING: &str = "adds added fixture example template sample contains includes quotes quoted \
    pastes pasted earlier previous prior prints says reads claims snapshot hunk heredoc excerpt";

/// Reads `text`, which lies inside `depth` wrappers.
pub fn read(text: &str, depth: usize) -> Sheet {
    let mut scan = Scan {
        depth,
        ..Scan::default()
    };
    let mut rest = text;
    while !rest.is_empty() && depth <= DEPTH_MAX {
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
    is_in_html_quote: bool,
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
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
        self.is_in_html_quote |= trimmed.starts_with("<blockquote");
        let is_diff = trimmed
            .strip_prefix('+')
            .is_some_and(|after| !after.starts_with([' ', '-']));
        if trimmed.starts_with('>') || is_diff || self.is_in_html_quote {
            self.is_in_html_quote &= !line.contains("</blockquote>");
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
        for line in tags::as_lines(line).split('\n') {
            self.reader.read(line, force);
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
        match json::read(value, &|text| read(text, self.depth + 1)) {
            Ok((sheet, _)) if !sheet.has_answers() && sheet.concluded.is_none() && is_inline => {
                None
            }
            Ok((sheet, length)) => {
                if is_inline {
                    self.reader.read(lead, Force::Firm);
                    self.intro = lead;
                }
                if is_inline || self.intro_has(QUOTING) {
                    self.set_aside(sheet);
                } else {
                    self.reader.absorb(sheet, Force::Weak);
                }
                // One value a line keeps the work linear. Any others are read as text.
                let after = value.get(length..)?;
                self.json_resumes = Some(split_line(after).1.len());
                Some(after)
            }
            Err(length) => {
                self.json_resumes = Some(value.len().saturating_sub(length));
                None
            }
        }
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
        if rest.is_none() {
            // The reviewer may have forgotten to close it and gone on answering.
            let own: Vec<&str> = body
                .lines()
                .filter(|line| may_be_review || !line.starts_with(['+', '-', ' ']))
                .collect();
            let sheet = read(&own.join("\n"), self.depth + 1);
            if self.reader.sheet.has_answers() || !self.intro_has(QUOTING) {
                self.reader.absorb(sheet, Force::Weak);
            }
            return "";
        }
        let through_close = text.len() - rest.map_or(0, str::len);
        for line in text.get(..through_close).unwrap_or_default().lines() {
            self.reader.quote(line);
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
        let is_verdict =
            !block.has_answers() && block.concluded.is_some() && self.intro_has("verdict");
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
                    return (
                        text.get(..text.len() - rest.len()).unwrap_or_default(),
                        Some(after),
                    );
                }
                None => {}
            }
            rest = after;
        }
        (text, None)
    }
}
