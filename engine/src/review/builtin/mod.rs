//! The reviewer that needs no model: what rules can settle about added lines.

mod code;
mod credentials;
mod leftovers;
mod skips;

use std::fmt::Write;

use docket_events::{Purpose, QuestionId};

use super::patch::TextPatch;
use super::questions::Question;
use code::SourceFile;

/// Each question's number, its wording, and what a PASS says.
const QUESTIONS: [(u16, &str, &str); 3] = [
    (
        3,
        "No test is switched off unconditionally.",
        "no added line switches a test off",
    ),
    (
        CREDENTIALS,
        "No credential is added.",
        "no added line holds a recognisable credential",
    ),
    (
        7,
        "No conflict marker or debugger statement is added.",
        "no conflict marker or debugger statement is added",
    ),
];
/// The one question that rules can settle about a plan.
const CREDENTIALS: u16 = 6;
/// How many places one answer names.
const PLACES_MAX: usize = 10;
const PATH_CHARS_MAX: usize = 200;

/// The index of a line in the new file, and what is wrong with it in words of our own.
type Hit = (usize, &'static str);

/// The questions that the built-in reviewer is asked in place of any others.
pub fn questions(purpose: Purpose) -> Vec<Question> {
    let applies = |number: u16| purpose != Purpose::Plan || number == CREDENTIALS;
    let asked = QUESTIONS.iter().filter(|(number, ..)| applies(*number));
    asked
        .filter_map(|&(number, text, _)| Some(Question::new(QuestionId::new(number)?, text)))
        .collect()
}

/// The answer to the one question that it is asked of a plan.
pub fn review_plan(plan: &str) -> Option<String> {
    let mut rules = Builtin::default();
    rules.inspect(&TextPatch::between("plan.md", "", plan));
    let (review, label) = (rules.finish(), format!("J{CREDENTIALS}"));
    let answer = review.lines().find(|line| line.starts_with(&label));
    answer.map(str::to_owned)
}

/// A review under way, which sees one file at a time.
#[derive(Debug, Default)]
pub struct Builtin {
    /// In the order of `QUESTIONS`.
    found: [Found; 3],
}

#[derive(Debug, Default)]
struct Found {
    places: Vec<String>,
    count: usize,
}

impl Builtin {
    /// Looks at the lines that `patch` adds.
    pub fn inspect(&mut self, patch: &TextPatch<'_>) {
        if patch.added().next().is_none() {
            return;
        }
        let source = SourceFile::of(patch);
        let hits = [
            skips::find(&source),
            credentials::find(&source),
            leftovers::find(&source),
        ];
        for (found, mut hits) in self.found.iter_mut().zip(hits) {
            hits.sort_unstable();
            hits.dedup_by_key(|(line, _)| *line);
            found.count += hits.len();
            let shown = hits.iter().take(PLACES_MAX - found.places.len());
            found.places.extend(
                shown.map(|(line, what)| format!("{}:{} {what}", shown_path(patch.path), line + 1)),
            );
        }
    }

    /// The review, in the form that any reviewer is asked for.
    pub fn finish(self) -> String {
        let mut review = String::new();
        for ((number, _, passed), Found { places, count }) in QUESTIONS.iter().zip(&self.found) {
            let answer = match count - places.len() {
                _ if *count == 0 => format!("PASS - {passed}"),
                0 => format!("FAIL - {}", places.join("; ")),
                more => format!("FAIL - {}; and {more} more", places.join("; ")),
            };
            let _ = writeln!(review, "J{number}: {answer}");
        }
        match self.found.iter().filter(|found| found.count > 0).count() {
            0 => review + "\nCLEAN\n",
            failed => review + &format!("\nFLAGS ({failed})\n"),
        }
    }
}

/// A path is the only text of the author's in the review. Any but a plain one is quoted and
/// escaped, so that it cannot be read as an answer.
fn shown_path(path: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-@+".contains(c);
    let tail = path.chars().count().saturating_sub(PATH_CHARS_MAX);
    let path: String = (tail > 0)
        .then_some('…')
        .into_iter()
        .chain(path.chars().skip(tail))
        .collect();
    let has_answer = path.split(|c: char| !c.is_alphanumeric()).any(|word| {
        word.parse::<QuestionId>().is_ok()
            || ["pass", "passed", "passes", "na", "n", "unknown", "unclear"]
                .iter()
                .any(|known| word.eq_ignore_ascii_case(known))
    });
    if path.chars().all(is_plain) && !has_answer {
        return path;
    }
    let escaped = path.chars().map(|c| {
        if is_plain(c) || " …[]()".contains(c) {
            c.to_string()
        } else {
            c.escape_unicode().to_string()
        }
    });
    format!("in \"./{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests;
