//! A commit message, taken apart into what the reviewer sees and what only the gate sees.

use super::response::{self, Response};
use crate::git::paths::normalise;

/// Tools add these after the author has written the message.
const UNREVIEWED_TRAILERS: [&str; 2] = ["change-id", "signed-off-by"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// All of it, tidied, responses included.
    pub written: String,
    /// What is hashed into the key and shown to the reviewer.
    pub reviewed: String,
    pub responses: Vec<Response>,
    /// The paths declared with `Review-Context:`, each once.
    pub context: Vec<String>,
    /// The findings named with `Review-Fixes:`, as they are typed.
    pub fixes: Vec<String>,
}

impl Message {
    /// Reads a message that git has cleaned up, or that [`crate::git::Cleanup`] has in its place.
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let all: Vec<&str> = text
            .lines()
            .map(|line| line.trim_end_matches([' ', '\t', '\r']))
            .collect();
        let mut message = Self {
            written: tidy(&all),
            ..Self::default()
        };
        let mut reviewed = Vec::new();
        let mut lines = all.iter().copied().peekable();
        while let Some(line) = lines.next() {
            if let Some(start) = response::value_of(line) {
                let mut value = start.to_owned();
                while let Some(wrapped) = lines.next_if(|next| continues_response(next)) {
                    value.extend([" ", wrapped.trim()]);
                }
                message.responses.push(Response::parse(&value));
                continue;
            }
            match trailer(line) {
                Some((token, _))
                    if UNREVIEWED_TRAILERS
                        .iter()
                        .any(|name| name.eq_ignore_ascii_case(token)) =>
                {
                    continue;
                }
                // Indented ones are quoted from other commits, as `merge --squash` does.
                Some((token, path))
                    if token.eq_ignore_ascii_case("review-context") && line.starts_with(token) =>
                {
                    message.context.push(context_path(path));
                }
                Some((token, ids))
                    if token.eq_ignore_ascii_case("review-fixes") && line.starts_with(token) =>
                {
                    message.fixes.extend(finding_ids(ids));
                }
                _ => {}
            }
            reviewed.push(line);
        }
        message.reviewed = tidy(&reviewed);
        message.context.sort();
        message.context.dedup();
        message
    }

    /// Whether it will be folded into another commit, whose message it need not describe.
    pub fn is_fixup(&self) -> bool {
        self.reviewed.starts_with("fixup!") || self.reviewed.starts_with("squash!")
    }
}

/// A reviewed message without the trailers at its end, but for those that bear on its review.
pub fn untrailed(reviewed: &str) -> Vec<&str> {
    let lines = Vec::from_iter(reviewed.lines());
    let mut end = lines.len();
    for (index, line) in lines.iter().enumerate().skip(1).rev() {
        match trailer(line) {
            // An indented line belongs to a trailer only if one comes before it.
            _ if line.is_empty() || line.starts_with([' ', '\t']) => {}
            Some(_) => end = index,
            None => break,
        }
    }
    let is_kept = |(index, line): &(usize, &str)| {
        let token = trailer(line).unwrap_or_default().0.to_ascii_lowercase();
        (*index < end && !line.is_empty()) || matches!(&*token, "review-context" | "review-fixes")
    };
    let kept = lines.into_iter().enumerate().filter(is_kept);
    kept.map(|(_, line)| line).collect()
}

/// The first word, and the ids that are listed after it. Anything else is a remark.
fn finding_ids(value: &str) -> impl Iterator<Item = String> {
    let words = value
        .split([' ', '\t', ','])
        .filter(|word| !word.is_empty());
    let mut words = words.map(|word| word.trim_matches(['`', '"', '\'', '#', '.', ':']));
    let first = words.next().unwrap_or_default();
    let is_id =
        |word: &&str| word.len() >= 8 && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    [first]
        .into_iter()
        .chain(words.take_while(is_id))
        .map(str::to_owned)
}

/// An absolute path stays as it is, to be refused by its own name.
fn context_path(written: &str) -> String {
    let path = written.trim().trim_matches(['"', '\'', '`']);
    if path.starts_with('/') {
        path.to_owned()
    } else {
        normalise(path)
    }
}

fn continues_response(line: &str) -> bool {
    !line.trim().is_empty() && trailer(line).is_none() && response::value_of(line).is_none()
}

/// The token and value of a `Token: value` line. A URL or a `path:line` is not one.
fn trailer(line: &str) -> Option<(&str, &str)> {
    let (token, value) = line.trim_start().split_once(':')?;
    let token = token.trim_end();
    let is_token = token.starts_with(|c: char| c.is_ascii_alphabetic())
        && token.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let is_spaced = value.is_empty() || value.starts_with(char::is_whitespace);
    (is_token && (is_spaced || (token.contains('-') && !value.starts_with("//"))))
        .then_some((token, value))
}

/// Joins lines with no blank line at either end, and never two in a row.
fn tidy(lines: &[&str]) -> String {
    let paragraphs = lines
        .split(|line| line.is_empty())
        .filter(|lines| !lines.is_empty());
    paragraphs
        .map(|lines| lines.join("\n"))
        .collect::<Vec<_>>()
        .join("\n\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_trailers_at_the_end_that_do_not_bear_on_the_review_are_set_aside() {
        let plain = untrailed("fix: a\n\nNote: b\nc");
        assert_eq!(plain, ["fix: a", "Note: b", "c"]);
        assert_eq!(
            untrailed("fix: a\n\nNote: b\nc\nId: 1\n\nTrace-Id: 2\n  3"),
            plain
        );
        assert_eq!(
            untrailed("a\n\n  code\nId: 1\nReview-Fixes: f"),
            ["a", "  code", "Review-Fixes: f"]
        );
    }

    #[test]
    fn a_fixes_line_names_one_finding_or_a_list_and_may_end_in_a_remark() {
        let message = "a\n\nreview-fixes: `3f2a` - a test\nReview-Fixes: 0123abcd, 4567ef89\n  Review-Fixes: 9";
        assert_eq!(
            Message::parse(message).fixes,
            ["3f2a", "0123abcd", "4567ef89"]
        );
    }

    #[test]
    fn a_wrapped_response_runs_to_the_next_trailer() {
        let message = Message::parse(
            "Fix it\r\n\r\nreview-response: j3 Disputed – see\r\nhttps://example.com/a and\r\n  lib.rs:12\r\nCo-Authored-By: A <a@example.com>\r\n",
        );
        assert_eq!(
            message.reviewed,
            "Fix it\n\nCo-Authored-By: A <a@example.com>"
        );
        assert_eq!(
            message.responses[0].reason,
            "see https://example.com/a and lib.rs:12"
        );
    }

    #[test]
    fn trailers_that_tools_add_are_not_reviewed() {
        let message = Message::parse("\u{feff}Fix it  \n\n\n\nSigned-off-by: A\nchange-id: I12\n");
        assert_eq!(message.reviewed, "Fix it");
    }

    #[test]
    fn context_is_declared_once_per_path() {
        let message = Message::parse(
            "x\n\nReview-Context: ./b.md\nreview-context: \"a b.md\"\nReview-Context:b.md\n    Review-Context: old.md",
        );
        assert_eq!(message.context, ["a b.md", "b.md"]);
    }

    proptest! {
        #[test]
        fn a_response_paragraph_never_changes_what_is_reviewed(
            paragraphs in prop::collection::vec("[a-zé#:\\- ]{1,20}(\n[a-z: ]{1,20})?", 1..4),
            place in 0usize..5,
            reason in "[a-z]{1,9}(\n[a-z]{1,9}){0,2}",
            line_ending in "\r?\n",
        ) {
            let mut answered = paragraphs.clone();
            answered.insert(place.min(paragraphs.len()), format!("Review-Response: J3 accepted - {reason}"));
            let answered = Message::parse(&answered.join("\n\n").replace('\n', &line_ending));
            prop_assert_eq!(answered.reviewed, Message::parse(&paragraphs.join("\n\n")).reviewed);
            prop_assert_eq!(&answered.responses[0].reason, &reason.replace('\n', " "));
        }

        #[test]
        fn tidying_twice_changes_nothing(text in "(?s)(Review-Response:|Signed-off-by:|J3|fixed|[-: \t\r\n]|\\PC){0,40}") {
            let once = Message::parse(&format!("x{text}"));
            prop_assert_eq!(&Message::parse(&once.written), &once);
            let again = Message::parse(&once.reviewed);
            prop_assert_eq!((again.reviewed, again.responses), (once.reviewed, vec![]));
        }
    }
}
