//! What the line above means for a sign of failure: a heading such as `Failed:` may head nothing.

use docket_events::Answer;

use super::tokens::{Token, skip};
use super::{line, sign};

/// What a list of failures may say that it has none of.
const FAULTS: &str = "failure failures failed failing flags issues problems blockers findings \
    questions checks critical concerns";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Above {
    #[default]
    Nothing,
    /// `PASS: nothing to flag`, which begins to explain the answers.
    Legend,
    Sign,
    /// A sign that heads a list.
    ListHeading,
    Other,
}

impl Above {
    /// What a line that holds a sign is to the next one.
    pub fn sign(text: &str, tokens: &[Token]) -> Self {
        let is_judgement = |t: &Token| {
            t.is_in("fail rejected verdict overall") || (t.is_upper && t.answer().is_some())
        };
        let is_title = text.starts_with('#') || line::group_heading(tokens).is_some();
        let has_colon = tokens.last().is_some_and(|t| t.is_stop_in(":"));
        if has_colon || (is_title && !tokens.iter().any(is_judgement)) {
            Self::ListHeading
        } else {
            Self::Sign
        }
    }

    /// What a line that is about no question, and holds no sign, is to the next one.
    pub fn remark(tokens: &[Token]) -> Self {
        match skip(tokens, Token::is_stop) {
            [pass, _, _, ..] if pass.answer() == Some(Answer::Pass) => Self::Legend,
            _ => Self::Other,
        }
    }

    /// Whether it is a sign under which the next line says that there is nothing.
    pub fn is_emptied_by(self, tokens: &[Token]) -> bool {
        let words = skip(tokens, |t| t.is_stop() || t.is_mark());
        let is_none = sign::is_none(words);
        match (self, words) {
            (Self::Sign, _) => is_none && words.len() <= 4,
            (Self::ListHeading, [no, what, ..]) if no.word == "no" => what.is_in(FAULTS) || is_none,
            (Self::ListHeading, _) => {
                is_none
                    || words.iter().take(3).any(|t| t.is_in("none nothing clean"))
                    || line::group_heading(tokens).is_some()
            }
            _ => false,
        }
    }
}
