use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Invalid, QuestionId};

/// What a response calls a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Label {
    /// `J4`: the only finding under its question or, in a response, all of them.
    Question(QuestionId),
    /// `J4.2`: one of several under its question.
    Numbered(QuestionId, u32),
    /// `F1`: a finding that has no question.
    Free(u32),
}

impl Label {
    /// The question that it is under.
    pub fn question(self) -> Option<QuestionId> {
        match self {
            Self::Question(id) | Self::Numbered(id, _) => Some(id),
            Self::Free(_) => None,
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Question(id) => id.to_string(),
            Self::Numbered(id, number) => format!("{id}.{number}"),
            Self::Free(number) => format!("F{number}"),
        })
    }
}

impl FromStr for Label {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let number = |digits: &str| {
            let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
            digits.parse().ok().filter(|number| is_plain && *number > 0)
        };
        let label = match (text.strip_prefix(['F', 'f']), text.split_once('.')) {
            (Some(digits), _) => number(digits).map(Self::Free),
            (_, Some((id, digits))) => {
                (id.parse().ok().zip(number(digits))).map(|(id, number)| Self::Numbered(id, number))
            }
            _ => text.parse().ok().map(Self::Question),
        };
        label.ok_or_else(|| Invalid::new(text, "a finding's label, such as J4, J4.2 or F1"))
    }
}

impl From<Label> for String {
    fn from(label: Label) -> Self {
        label.to_string()
    }
}

impl TryFrom<String> for Label {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_reads_back_as_it_is_written() {
        for text in ["J4", "J4.2", "J999.10", "F1", "F100000"] {
            let label: Label = text.to_lowercase().parse().unwrap();
            assert_eq!(label.to_string(), text);
        }
        for text in [
            "", "J0", "J4.", "J4.0", "J4.+1", "J4.1.1", "F", "F0", "F1.1", "4",
        ] {
            assert!(text.parse::<Label>().is_err(), "{text}");
        }
    }
}
