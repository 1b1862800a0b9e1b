//! Tells a report's format by its keys. It does not parse, so it knows a broken report too.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use docket_events::{QuestionId, ReportFormat};
use memchr::memchr2;

use super::severity;

/// The keys that formats are known by, each after its parent's key.
const MARKS: [(&str, &str); 26] = [
    ("", "runs"),
    ("", "version"),
    ("", "diagnostics"),
    ("", "message"),
    ("", "description"),
    ("", "fingerprint"),
    ("", "check_name"),
    ("", "location"),
    ("", "diff_hunk"),
    ("", "pull_request_review_id"),
    ("", "path"),
    ("", "body"),
    ("", "overall_correctness"),
    ("", "fileName"),
    ("", "codegenInstructions"),
    ("", "phase"),
    ("", "errorType"),
    ("runs", "results"),
    ("user", "login"),
    ("source", "name"),
    ("code", "value"),
    ("location", "path"),
    ("location", "lines"),
    ("location", "positions"),
    ("diagnostics", "location"),
    ("findings", "code_location"),
];
/// Where the formats keep a tool's own words, in which `J4` answers no question.
const TOOLS_WORDS: &str = "message description title body value check_name path fileName comment \
    codegenInstructions suggestions text original_output originalOutput overall_explanation login \
    absolute_file_path fingerprint diff_hunk reviewedFiles currentBranch baseBranch";

pub struct Found<'a> {
    pub format: ReportFormat,
    /// The report without what surrounds it, on the lines that it had.
    pub json: Result<Cow<'a, str>, String>,
}

pub fn report(text: &str) -> Option<Found<'_>> {
    let (mut at, mut first_start) = (0, None);
    let mut found: Option<(ReportFormat, Range<usize>)> = None;
    let mut codex_reviews = 0;
    loop {
        let start = next_value(text, at);
        if has_review_words(&text[at..start.unwrap_or(text.len())]) {
            return None;
        }
        let Some(start) = start else { break };
        let is_alone = first_start.is_none() && text[..start].trim().is_empty();
        let first_start = *first_start.get_or_insert(start);
        let outline = Outline::scan(&text[start..], is_alone);
        if outline.answers_a_question && !outline.is_sarif {
            return None;
        }
        at = start + outline.len;
        match outline.format() {
            Some(ReportFormat::Sarif) if is_alone => {
                let (format, json) = (ReportFormat::Sarif, Ok(text.into()));
                return Some(Found { format, json });
            }
            Some(ReportFormat::Codex) => {
                codex_reviews += 1;
                found.get_or_insert((ReportFormat::Codex, start..at));
            }
            // The values before this one may be lines of the same report that say too little.
            Some(format) if found.is_none() && begins_line(text, first_start) => {
                found = Some((format, first_start..text.len()));
            }
            _ => {}
        }
    }
    let (format, span) = found?;
    let json = match codex_reviews {
        2.. => Err("it holds more than one review".to_owned()),
        _ => cut_out(text, span, format),
    };
    Some(Found { format, json })
}

/// A model may chat round its review. Text round a check is more likely the tool's error.
fn cut_out(text: &str, span: Range<usize>, format: ReportFormat) -> Result<Cow<'_, str>, String> {
    let (before, json) = (&text[..span.start], &text[span.clone()]);
    if before.trim().is_empty() {
        return Ok(text[..span.end].into());
    }
    let json = match before.trim().strip_prefix("```") {
        Some(language) if !language.contains('\n') => json.trim_end().trim_end_matches('`'),
        _ if !format.is_check() => json,
        _ => return Err("other text comes before it. Save only the tool's standard output".into()),
    };
    Ok(("\n".repeat(before.matches('\n').count()) + json).into())
}

fn begins_line(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// Where the next object, or list of objects, begins.
fn next_value(text: &str, mut at: usize) -> Option<usize> {
    loop {
        let start = at + memchr2(b'{', b'[', &text.as_bytes()[at..])?;
        let inner =
            text[start..].trim_start_matches(|c: char| "[]".contains(c) || c.is_whitespace());
        match inner.strip_prefix('{') {
            Some(fields) if fields.trim_start().starts_with(['"', '}']) => return Some(start),
            _ => at = (text.len() - inner.len()).max(start + 1),
        }
    }
}

/// Whether prose is a review in Docket's own form, which may quote a report.
fn has_review_words(prose: &str) -> bool {
    prose
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| {
            word.parse::<QuestionId>().is_ok() || ["VERDICT", "FLAGS", "FAIL"].contains(&word)
        })
}

fn begins_with_question(text: &str) -> bool {
    let word = text.split(|c: char| !c.is_ascii_alphanumeric()).next();
    word.is_some_and(|word| word.parse::<QuestionId>().is_ok())
}

/// What one JSON value shows of its format. Lists are looked through, as if they were their items.
#[derive(Default)]
struct Outline<'a> {
    len: usize,
    is_list: bool,
    marks: BTreeSet<(&'a str, &'a str)>,
    /// It has a key at the top that rdjson does not have.
    has_other_keys: bool,
    event_type: &'a str,
    status: &'a str,
    is_sarif: bool,
    has_priority_title: bool,
    has_comment_url: bool,
    answers_a_question: bool,
}

impl<'a> Outline<'a> {
    /// Scans the value that `text` begins with, to its end or the text's.
    fn scan(text: &'a str, may_stop_at_sarif: bool) -> Self {
        let bytes = text.as_bytes();
        let mut outline = Self {
            is_list: text.starts_with('['),
            ..Self::default()
        };
        // The current key in each of the outermost objects, and in the innermost.
        let (mut keys, mut last_key) = ([""; 2], "");
        let (mut at, mut brackets, mut objects) = (0, 0_usize, 0_usize);
        while let Some(byte) = bytes.get(at) {
            at += 1;
            match byte {
                b'{' | b'[' => {
                    brackets += 1;
                    objects += usize::from(*byte == b'{');
                }
                b'}' | b']' if brackets <= 1 => break,
                b'}' | b']' => {
                    brackets -= 1;
                    objects = objects.saturating_sub(usize::from(*byte == b'}'));
                }
                b'"' => {
                    let end = string_end(bytes, at);
                    let string = &text[at..end];
                    at = text.len().min(end + 1);
                    let is_key = text[at..].trim_start().starts_with(':');
                    if is_key {
                        last_key = string;
                    }
                    outline.answers_a_question |= begins_with_question(string)
                        && (is_key || !TOOLS_WORDS.split(' ').any(|key| key == last_key));
                    if is_key && let Some(key) = keys.get_mut(objects.wrapping_sub(1)) {
                        *key = string;
                    }
                    let value = (!is_key).then_some(string);
                    match objects {
                        1 => outline.note(("", keys[0]), value),
                        2 => outline.note((keys[0], keys[1]), value),
                        _ => {}
                    }
                    if outline.is_sarif && may_stop_at_sarif {
                        break;
                    }
                }
                _ => {}
            }
        }
        Self { len: at, ..outline }
    }

    /// Takes in a key, or a string under it.
    fn note(&mut self, key: (&'a str, &'a str), value: Option<&'a str>) {
        match (key, value) {
            (("", "$schema"), Some(url)) => self.is_sarif |= url.contains("sarif"),
            (("", "type"), Some(name)) => self.event_type = name,
            (("", "status"), Some(status)) => self.status = status,
            (("", "url"), Some(url)) => self.has_comment_url |= url.contains("/pulls/comments/"),
            (("findings", "title"), Some(title)) => {
                self.has_priority_title |= severity::split_priority(title).is_some();
            }
            (("runs", "tool"), None) => self.is_sarif = true,
            ((parent, name), None) => {
                let is_rdjsons = ["$schema", "diagnostics", "source", "severity"].contains(&name);
                self.has_other_keys |= parent.is_empty() && !is_rdjsons;
                if MARKS.contains(&key) {
                    self.marks.insert(key);
                }
            }
            _ => {}
        }
    }

    fn format(&self) -> Option<ReportFormat> {
        let under = |parent, key| self.marks.contains(&(parent, key));
        let has = |key| under("", key);
        let is_comment = self.has_comment_url
            || has("diff_hunk")
            || has("pull_request_review_id")
            || (has("path") && has("body") && under("user", "login"));
        let is_code_quality = (has("check_name") && (has("description") || has("location")))
            || (has("description") && has("fingerprint"))
            || under("location", "lines")
            || under("location", "positions");
        let is_diagnostic = under("location", "path")
            || (has("message") && (under("source", "name") || under("code", "value")));
        let is_rdjson = under("diagnostics", "location")
            || (!self.has_other_keys && (has("diagnostics") || under("source", "name")));
        let is_event = match self.event_type {
            "review_context" => true,
            "finding" => has("fileName") || has("codegenInstructions"),
            "status" => has("phase"),
            "error" => has("errorType"),
            "complete" => self.status.starts_with("review_"),
            _ => false,
        };
        Some(match self.is_list {
            _ if self.is_sarif || (has("runs") && has("version")) => ReportFormat::Sarif,
            false if under("runs", "results") => ReportFormat::Sarif,
            _ if is_comment => ReportFormat::Github,
            true if is_code_quality || has("check_name") => ReportFormat::Gitlab,
            true if has("description") && under("location", "path") => ReportFormat::Gitlab,
            true => return None,
            false if is_event => ReportFormat::Coderabbit,
            false if is_code_quality => ReportFormat::Gitlab,
            false if has("overall_correctness") || self.has_priority_title => ReportFormat::Codex,
            false if under("findings", "code_location") => ReportFormat::Codex,
            false if is_rdjson => ReportFormat::Rdjson,
            false if is_diagnostic => ReportFormat::Rdjsonl,
            false => return None,
        })
    }
}

/// Where the string that goes on at `at` has its closing quote, or else the text's length.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return at + found;
        }
        at += found + 2;
    }
    bytes.len()
}
