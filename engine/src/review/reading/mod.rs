//! Reads a reviewer's text as answers and a verdict.
//!
//! The text loses its noise (`noise`), is cut into the reviewer's own words and blocks that may be
//! quotations (`blocks`), has JSON and tags turned into plain lines (`json`, `tags`), and is then
//! read line by line (`tokens`, `line`, `table`) onto an answer sheet (`reader`, `sheet`).
//! Whatever is in doubt falls toward unsettled: a wrong PASS is the one fault that nobody sees.

mod answer;
mod blocks;
mod json;
mod line;
mod noise;
mod reader;
mod sheet;
mod table;
mod tags;
mod tokens;
mod verdict;

use std::collections::BTreeMap;

use docket_events::{Answer, QuestionId, Verdict};

/// What one review text says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The standing answer to each asked question, and any FAIL for one that was not asked.
    pub answers: BTreeMap<QuestionId, Answered>,
    pub verdict: Option<Verdict>,
    /// The n of a final `FLAGS (n)`.
    pub declared: Option<u32>,
    /// The text without thinking blocks and terminal noise.
    pub prose: String,
}

/// An answer, with the words to quote for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answered {
    pub answer: Answer,
    /// The reviewer's lines for this answer, continuation lines included.
    pub lines: String,
}

impl Reading {
    /// Whether the text holds an answer or a verdict.
    pub fn is_review(&self) -> bool {
        !self.answers.is_empty() || self.verdict.is_some()
    }
}

/// Reads `text` as a review of the `asked` questions, in time linear in its length.
pub fn read(text: &str, asked: &[QuestionId]) -> Reading {
    let prose = noise::without_noise(text);
    let sheet = blocks::read(&prose, 0);
    sheet.into_reading(asked, prose.trim().to_owned())
}

#[cfg(test)]
mod tests;
