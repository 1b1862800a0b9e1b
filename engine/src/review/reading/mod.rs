//! Reads a reviewer's text as answers and a verdict.
//!
//! The text loses its noise (`noise`), is cut into the reviewer's own words and blocks that may be
//! quotations (`blocks`), has JSON and tags turned into plain lines (`node`, `json`, `record`, `tags`), and is
//! then read line by line (`tokens`, `line`, `table`) onto an answer sheet (`reader`, `sheet`).
//! Each FAIL line that is no restatement is then a problem (`problems`).
//!
//! A wrong PASS is the one fault that nobody sees. So an answer in doubt is unsettled, a sign of
//! failure that no answer accounts for objects to the commit (`sign`, `above`), and a text that
//! cannot be read to its end is no review unless it objects.

mod above;
mod answer;
mod blocks;
mod json;
mod line;
mod node;
mod noise;
mod outside;
mod problems;
mod reader;
mod record;
mod sheet;
mod sign;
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
    /// The reviewer's lines for each problem, with its question if it has one.
    pub problems: Vec<(Option<QuestionId>, String)>,
    pub verdict: Option<Verdict>,
    /// The n of a final `FLAGS (n)`.
    pub declared: Option<u32>,
    /// The text without thinking blocks and terminal noise.
    pub prose: String,
    /// The text could not be read to its end. Unless it objects, it has no answers and no verdict.
    pub is_cut_off: bool,
}

/// An answer, with the words to quote for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answered {
    pub answer: Answer,
    /// The reviewer's lines for this answer, continuation lines included. For a FAIL, see `problems`.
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
    let spoken = noise::without_noise(text);
    let prose = [
        spoken.text.as_str(),
        spoken.unclosed.as_deref().unwrap_or_default(),
    ]
    .concat();
    blocks::read_spoken(&spoken, 0).into_reading(asked, prose.trim().to_owned())
}

#[cfg(test)]
mod tests;
