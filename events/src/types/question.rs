use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Invalid;

/// J1 to J7.
#[doc(hidden)]
pub const DEFAULT_QUESTIONS: [&str; 7] = [
    "Does the message say what the diff does?",
    "Is it one change?",
    "Do tests cover it?",
    "Is the code correct, and are failures handled?",
    "Do the docs and comments stay true?",
    "Is it free of new credentials and security holes?",
    "Is it free of leftovers, such as debug output, dead code and stray files?",
];
/// How earlier releases worded a default question. Stored reviews keep these words.
const EARLIER_DEFAULTS: [(u16, &str); 1] = [(4, "Are failures handled?")];

/// A question's label, `J1` to `J999`. Labels sort by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct QuestionId(u16);

impl QuestionId {
    /// The label `J<number>`, if `number` is from 1 to 999.
    pub const fn new(number: u16) -> Option<Self> {
        match number {
            1..=999 => Some(Self(number)),
            _ => None,
        }
    }

    /// The number after the `J`.
    pub const fn number(self) -> u16 {
        self.0
    }

    /// Whether some release asks this under this label, unless a team has questions of its own.
    #[doc(hidden)]
    pub fn is_default_wording(self, text: &str) -> bool {
        let mut wordings = (1..).zip(DEFAULT_QUESTIONS).chain(EARLIER_DEFAULTS);
        wordings.any(|wording| wording == (self.0, text))
    }
}

impl Default for QuestionId {
    fn default() -> Self {
        Self(1)
    }
}

impl fmt::Display for QuestionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from(*self))
    }
}

impl FromStr for QuestionId {
    type Err = Invalid;

    fn from_str(label: &str) -> Result<Self, Invalid> {
        label
            .strip_prefix(['J', 'j'])
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
            .and_then(|digits| Self::new(digits.parse().ok()?))
            .ok_or_else(|| Invalid::new(label, "a question label from J1 to J999"))
    }
}

impl From<QuestionId> for String {
    fn from(id: QuestionId) -> Self {
        format!("J{}", id.0)
    }
}

impl TryFrom<String> for QuestionId {
    type Error = Invalid;

    fn try_from(label: String) -> Result<Self, Invalid> {
        label.parse()
    }
}

words! {
    /// A reviewer's answer to one question, ordered from best to worst.
    Answer {
        /// Nothing to flag, or the question does not apply.
        Pass = "pass",
        /// The reviewer could not settle it.
        Unsettled = "n/a",
        /// A finding.
        Fail = "fail",
    }
}

words! {
    /// The last word of a review.
    Verdict {
        /// `CLEAN`
        Clean = "clean",
        /// `FLAGS`, with or without a number.
        Flags = "flags",
    }
}
