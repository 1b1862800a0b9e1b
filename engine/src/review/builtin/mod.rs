//! The reviewer that needs no model: what rules can settle about added lines.

mod ciphertext;
mod code;
mod credentials;
mod leftovers;
mod skips;

use std::collections::HashSet;
use std::fmt::Write;

use docket_events::{Purpose, QuestionId, Severity};

use super::patch::TextPatch;
use super::place;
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
/// How many places are named for one question.
const PLACES_MAX: usize = 100;

/// The index of a line in the new file, and what is wrong with it in words of our own.
type Hit = (usize, Severity, &'static str);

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
    rules.inspect(&TextPatch::between("plan.md", "", plan), None);
    let (review, label) = (rules.finish(), format!("J{CREDENTIALS}"));
    let answers = Vec::from_iter(review.lines().filter(|line| line.starts_with(&label)));
    Some(answers.join("\n")).filter(|text| !text.is_empty())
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
    /// Looks at the lines that `patch` adds, and at those that were harmless where it moved `from`.
    pub fn inspect(&mut self, patch: &TextPatch<'_>, from: Option<&str>) {
        let mut hits = find(&SourceFile::of(patch));
        if let Some(from) = from {
            let here = find(&SourceFile::whole(patch, patch.path));
            if here.iter().any(|found| !found.is_empty()) {
                let there = find(&SourceFile::whole(patch, from));
                for ((hits, here), there) in hits.iter_mut().zip(here).zip(there) {
                    let known: HashSet<_> = there.iter().map(|(line, ..)| line).collect();
                    hits.extend(here.into_iter().filter(|(line, ..)| !known.contains(line)));
                }
            }
        }
        for (found, mut hits) in self.found.iter_mut().zip(hits) {
            hits.sort_by_key(|(line, ..)| *line);
            hits.dedup_by_key(|(line, ..)| *line);
            found.count += hits.len();
            let shown = hits.iter().take(PLACES_MAX - found.places.len());
            found.places.extend(shown.map(|(line, severity, what)| {
                format!(
                    "{}:{} ({severity}) {what}",
                    shown_path(patch.path),
                    line + 1
                )
            }));
        }
    }

    /// What it found, if anything, as one more part of a review that asks other questions.
    pub fn failures(self, asked: &[Question]) -> Option<String> {
        let (review, mut failed, mut text) = (self.finish(), HashSet::new(), String::new());
        for (label, problem) in review
            .lines()
            .filter_map(|line| line.split_once(": FAIL - "))
        {
            let fits =
                |it: &&Question| it.id.to_string() == label && it.id.is_default_wording(&it.text);
            let question = asked.iter().find(fits).map(|it| it.id);
            failed.insert(question);
            let _ = writeln!(
                text,
                "{}: FAIL - {problem}",
                question.map_or("Other", |_| label)
            );
        }
        // The worst answer of any part counts, so these leave the reviewer's own as they are.
        for question in asked.iter().filter(|it| !failed.contains(&Some(it.id))) {
            let _ = writeln!(
                text,
                "{}: PASS - the rules found nothing in the files that were not shown",
                question.id
            );
        }
        (!failed.is_empty()).then_some(text)
    }

    /// The review, in the form that any reviewer is asked for.
    pub fn finish(self) -> String {
        let (mut review, mut failed) = (String::new(), 0);
        for ((number, _, passed), Found { mut places, count }) in QUESTIONS.iter().zip(self.found) {
            match count - places.len() {
                _ if count == 0 => review += &format!("J{number}: PASS - {passed}\n"),
                0 => {}
                more => places.push(format!("and {more} more")),
            }
            failed += places.len();
            for place in places {
                let _ = writeln!(review, "J{number}: FAIL - {place}");
            }
        }
        match failed {
            0 => review + "\nCLEAN\n",
            failed => review + &format!("\nFLAGS ({failed})\n"),
        }
    }
}

/// In the order of `QUESTIONS`.
fn find(source: &SourceFile<'_>) -> [Vec<Hit>; 3] {
    [skips::find, credentials::find, leftovers::find].map(|rule| rule(source))
}

/// A path is the only text of the author's in the review. Any but a plain one is quoted and
/// escaped, so that it cannot be read as an answer.
fn shown_path(path: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-@+".contains(c);
    let has_answer = path.split(|c: char| !c.is_alphanumeric()).any(|word| {
        word.parse::<QuestionId>().is_ok()
            || ["pass", "passed", "passes", "na", "n", "unknown", "unclear"]
                .iter()
                .any(|known| word.eq_ignore_ascii_case(known))
    });
    let escaped = place::escaped(path);
    if path.chars().all(is_plain) && !has_answer && escaped.ends_with(path) {
        return path.to_owned();
    }
    format!("in {escaped}\"")
}

#[cfg(test)]
mod tests;
