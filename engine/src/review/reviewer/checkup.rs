//! Tries a reviewer on a tiny diff, and says in plain words why it fails. Nothing is recorded.

use std::sync::atomic::AtomicBool;

use docket_events::FailureCause;

use super::{Preset, Reviewer, RunError};
use crate::review::parts::Part;
use crate::review::prompt::CommitPrompt;
use crate::review::{questions, reading};
use crate::text::mask;
use crate::{Error, Result};

const DIFF: &str = "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-Helo\n+Hello\n";
const SAID_CHARS_MAX: usize = 600;

const QUOTA_WORDS: [&str; 11] = [
    "quota",
    "rate limit",
    "rate_limit",
    "usage limit",
    "limit reached",
    "hit your limit",
    "credit",
    "billing",
    "resource_exhausted",
    "too many requests",
    "overloaded",
];
const LOGIN_WORDS: [&str; 14] = [
    "login",
    "log in",
    "logged in",
    "sign in",
    "signed in",
    "api key",
    "api_key",
    "api-key",
    "no key",
    "unauthorized",
    "authenticat",
    "auth method",
    "credentials",
    "no models available",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Diagnosis {
    Quota,
    Login,
    NotInstalled,
    Other,
}

/// The reviewer must have a command.
pub fn try_out(reviewer: &Reviewer) -> Result<()> {
    let (questions, paths) = (questions::defaults(), vec!["README.md".to_owned()]);
    let prompt = CommitPrompt {
        questions: &questions,
        message: "Fix a typo in the README",
        context: &[],
        claims: "",
        paths: &paths,
        unread: &[],
        hidden: &[],
        standing: &[],
        is_merge: false,
    };
    let part = Part {
        diff: DIFF.to_owned(),
        paths: paths.clone(),
    };
    let (cause, said) = match reviewer.run(&prompt.render(&part, 1, 1), &AtomicBool::new(false)) {
        Ok(text) if reading::read(&text, &questions::ids(&questions)).is_review() => return Ok(()),
        Ok(text) => (
            FailureCause::NoAnswer,
            format!("Its text is not a review.\n{text}"),
        ),
        Err(RunError::Failed(run)) => (run.cause, format!("{}\n{}", run.detail, run.output)),
        Err(RunError::Stopped) => (FailureCause::NotStarted, String::new()),
    };
    Err(explain(reviewer, cause, &mask(&said)))
}

fn explain(reviewer: &Reviewer, cause: FailureCause, said: &str) -> Error {
    let login = Preset::named(&reviewer.name)
        .map_or("log in to the reviewer's client", |(preset, _)| {
            preset.login
        });
    let (what, hint) = match (diagnose(said), cause) {
        (Diagnosis::Quota, _) => (
            "is over its quota or rate limit",
            "wait, add credit, or choose another model",
        ),
        (Diagnosis::Login, _) => ("is not logged in, or its key was refused", login),
        (Diagnosis::NotInstalled, _) => (
            "is not installed, or not on PATH",
            "install it, or change docket.reviewer",
        ),
        (_, FailureCause::Timeout) => (
            "is too slow",
            "raise docket.timeout, or choose a faster model",
        ),
        (_, FailureCause::NoAnswer) => (
            "gave no review",
            "it must answer the prompt on standard output",
        ),
        _ => ("failed", "mend the command in docket.reviewer"),
    };
    let (first, rest) = said.trim().split_once('\n').unwrap_or((said.trim(), ""));
    let start = rest.ceil_char_boundary(rest.len().saturating_sub(SAID_CHARS_MAX));
    let ending = rest.get(start..).unwrap_or_default();
    Error::refused(format!("{} {what}. {first}\n{ending}", mask(&reviewer.name)).trim_end())
        .with_hint(hint)
}

fn diagnose(said: &str) -> Diagnosis {
    let said = said.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let has_status = |status: &str| {
        said.split(|c: char| !c.is_alphanumeric())
            .any(|word| word == status)
    };
    if said.starts_with("the reviewer exited with status 127") {
        Diagnosis::NotInstalled
    } else if has(&QUOTA_WORDS) || has_status("429") {
        Diagnosis::Quota
    } else if has(&LOGIN_WORDS) || has_status("401") {
        Diagnosis::Login
    } else {
        Diagnosis::Other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_told_by_its_words() {
        for (said, expected) in [
            ("Not logged in · Please run /login", Diagnosis::Login),
            ("unexpected status 401", Diagnosis::Login),
            (
                "Error: No key found - add one using 'llm keys set openai'",
                Diagnosis::Login,
            ),
            ("Credit balance is too low", Diagnosis::Quota),
            ("Quota exceeded for this API key", Diagnosis::Quota),
            (
                "The reviewer exited with status 127.\nsh: login-helper: not found",
                Diagnosis::NotInstalled,
            ),
            ("crashed at line 14290", Diagnosis::Other),
        ] {
            assert_eq!(diagnose(said), expected, "{said}");
        }
    }
}
