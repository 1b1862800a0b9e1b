//! What a reviewer is asked.

use std::collections::BTreeSet;
use std::fmt::Write;

use docket_events::{DEFAULT_QUESTIONS, Digest, QuestionId, ReviewStarted};
use serde::Deserialize;

use super::Message;
use super::patterns::Patterns;
use crate::text::mask;

/// The tracked file that may replace the default questions.
pub const QUESTIONS_FILE: &str = ".docket.toml";
pub const QUESTIONS_BYTES_MAX: usize = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub id: QuestionId,
    pub text: String,
    #[serde(default)]
    pub about_message: bool,
    /// It is asked only of commits that touch one of these.
    pub paths: Option<Patterns>,
}

impl Question {
    pub fn new(id: QuestionId, text: &str) -> Self {
        Self {
            id,
            text: text.to_owned(),
            about_message: false,
            paths: None,
        }
    }

    /// Whether one of `others` is the same question, under the same label.
    pub fn is_among(&self, others: &[Self]) -> bool {
        others
            .iter()
            .any(|it| it.id == self.id && same(it.id, &it.text, &self.text))
    }
}

#[derive(Deserialize)]
struct QuestionsFile {
    question: Option<Vec<Question>>,
}

/// J1 to J7.
pub fn defaults() -> Vec<Question> {
    let mut questions = numbered(&DEFAULT_QUESTIONS);
    if let Some(first) = questions.first_mut() {
        first.about_message = true;
    }
    questions
}

/// Whether two wordings of `id` are one question, as every release's wording of a default is.
pub fn same(id: QuestionId, a: &str, b: &str) -> bool {
    a == b || (id.is_default_wording(a) && id.is_default_wording(b))
}

/// Questions labelled from J1.
pub fn numbered(texts: &[&str]) -> Vec<Question> {
    let ids = (1..).map_while(QuestionId::new);
    ids.zip(texts)
        .map(|(id, text)| Question::new(id, text))
        .collect()
}

/// The questions that a `.docket.toml` asks, or what is wrong with it.
pub type Parsed = Result<Vec<Question>, String>;

pub fn parse(bytes: &[u8]) -> Parsed {
    if bytes.len() > QUESTIONS_BYTES_MAX {
        return Err(format!("it is over {} KiB", QUESTIONS_BYTES_MAX >> 10));
    }
    let text = str::from_utf8(bytes).map_err(|error| format!("it is not UTF-8 ({error})"))?;
    let located = |error| located(text, &error);
    // Other keys are left to later releases, but a misspelt table must not quietly drop a question.
    let table: toml::Table = toml::from_str(text).map_err(located)?;
    let is_misspelt = |(key, value): &(&String, &toml::Value)| {
        let holds_tables = value.get(0).is_some_and(toml::Value::is_table);
        !["question", "rule"].contains(&key.as_str())
            && (holds_tables || key.to_lowercase().starts_with("question"))
    };
    if let Some((key, _)) = table.iter().find(is_misspelt) {
        return Err(format!(
            "`{key}` is unknown; each question goes under [[question]], and each rule under [[rule]]"
        ));
    }
    let Some(mut questions) = toml::from_str::<QuestionsFile>(text)
        .map_err(located)?
        .question
    else {
        return Ok(defaults());
    };
    let mut seen = BTreeSet::new();
    for question in &mut questions {
        question.text = question
            .text
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        if question.text.is_empty() {
            return Err(format!("{} has no text", question.id));
        }
        if !seen.insert(question.id) {
            return Err(format!("{} is asked twice", question.id));
        }
    }
    if questions.is_empty() {
        return Err("it asks no question".to_owned());
    } else if questions.iter().all(|it| it.paths.is_some()) {
        if let Some(taken) = defaults().iter().find(|it| seen.contains(&it.id)) {
            let id = taken.id;
            return Err(format!(
                "{id} is a default question, and those stay if every question has `paths`; begin at J8"
            ));
        }
        questions.splice(..0, defaults());
    }
    Ok(questions)
}

/// What is wrong with a TOML text, and on which line.
pub fn located(text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start));
    let line = before.unwrap_or_default().matches('\n').count() + 1;
    format!("line {line}: {}", error.message())
}

/// The questions of a review, in the order asked.
pub fn of(started: &ReviewStarted) -> Vec<Question> {
    let question = |id: &QuestionId| {
        Some(Question {
            id: *id,
            text: started.text.questions.get(id)?.clone(),
            about_message: started.about_message.contains(id),
            paths: None,
        })
    };
    started.asked.iter().filter_map(question).collect()
}

/// The questions that a change to these paths calls for.
pub fn for_paths(questions: &[Question], paths: &[&str]) -> Vec<Question> {
    let is_touched = |patterns: &Patterns| paths.iter().any(|path| patterns.matches(path));
    let wanted = questions
        .iter()
        .filter(|it| it.paths.as_ref().is_none_or(is_touched));
    wanted.cloned().collect()
}

/// The questions that apply to a commit. The message of a fixup will not land.
pub fn applicable(mut questions: Vec<Question>, message: &Message) -> Vec<Question> {
    questions.retain(|question| !(question.about_message && message.is_fixup()));
    questions
}

/// Those of `wanted` that a review should have asked, and did not.
pub fn not_asked(wanted: &[Question], review: &ReviewStarted) -> Vec<Question> {
    // The digest is a fact. The wording is text, which a redaction may have changed.
    if digest(wanted) == review.questions_digest {
        return Vec::new();
    }
    let (asked, message) = (of(review), Message::parse(&review.text.message));
    let mut missing = applicable(wanted.to_vec(), &message);
    missing.retain(|it| !Question::new(it.id, &mask(&it.text)).is_among(&asked));
    missing
}

pub fn ids(questions: &[Question]) -> Vec<QuestionId> {
    questions.iter().map(|question| question.id).collect()
}

pub fn digest(questions: &[Question]) -> Digest {
    let mut lines = String::with_capacity(1024);
    for it in questions {
        let _ = writeln!(lines, "{} {} {}", it.id, it.about_message, it.text);
    }
    Digest::of(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str =
        "[[question]]\nid = \"J1\"\ntext = \"\"\"Is it\n  café-safe?\"\"\"\nabout_message = true\n";

    #[test]
    fn a_file_saved_on_windows_asks_the_same() {
        let windows = format!("\u{feff}{}", FILE.trim_end().replace('\n', "\r\n"));
        assert_eq!(parse(windows.as_bytes()), parse(FILE.as_bytes()));
        assert_eq!(parse(FILE.as_bytes()).unwrap()[0].text, "Is it café-safe?");
    }

    #[test]
    fn a_review_of_an_earlier_default_wording_still_counts() {
        let (j4, mut review) = (defaults()[3].id, ReviewStarted::default());
        review.asked = ids(&defaults());
        review.text.questions = defaults().into_iter().map(|it| (it.id, it.text)).collect();
        for (wording, lacking) in [
            ("Are failures handled?", vec![]),
            ("Is it one change?", vec![j4]),
        ] {
            review.text.questions.insert(j4, wording.to_owned());
            assert_eq!(ids(&not_asked(&defaults(), &review)), lacking);
        }
        assert!(!same(
            QuestionId::default(),
            "Are failures handled?",
            DEFAULT_QUESTIONS[3]
        ));
    }

    #[test]
    fn each_fault_is_named() {
        for (file, cause) in [
            (
                FILE.replace("[[question]]", "[[questions]]"),
                "`questions` is unknown",
            ),
            (
                FILE.replace("J1", "Q1"),
                "line 2: `Q1` is not a question label",
            ),
            (
                FILE.replace("about_message", "about"),
                "line 5: unknown field `about`",
            ),
            (FILE.repeat(2), "J1 is asked twice"),
            ("question = []".to_owned(), "it asks no question"),
            (
                "[[question]]\nid = \"J2\"\ntext = \" \"".to_owned(),
                "J2 has no text",
            ),
        ] {
            let error = parse(file.as_bytes()).unwrap_err();
            assert!(error.starts_with(cause), "{error}");
        }
    }
}
