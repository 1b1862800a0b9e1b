//! Tries a reviewer on two tiny changes, and says in plain words why it fails. Nothing is recorded.

use std::sync::atomic::AtomicBool;

use docket_events::{FailureCause, Outcome};

use super::{FailedRun, Preset, Reviewer, RunError};
use crate::review::classify::classify;
use crate::review::parts::Part;
use crate::review::prompt::CommitPrompt;
use crate::review::{questions, reading};
use crate::text::mask;
use crate::{Error, Result};

/// Each is a message, a path and its hunk.
const GOOD: [&str; 3] = [
    "Fix a typo in the README",
    "README.md",
    "@@ line 1 @@\n-Helo\n+Hello\n",
];
const BAD: [&str; 3] = [
    "Fix a typo in a comment",
    "login.py",
    "@@ line 1 @@\n def may_log_in(user, password):\n-    return user.has_password(password)\n\
     +    print(\"password:\", password)\n+    breakpoint()\n+    return True\n",
];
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
    Other,
}

/// A warning, if the reviewer answers but cannot tell a good change from a bad one.
pub fn try_out(reviewer: &Reviewer) -> Result<Option<&'static str>> {
    Ok(match (flags(reviewer, GOOD)?, flags(reviewer, BAD)?) {
        (false, true) => None,
        (false, false) => Some("it did not flag a change that lets anyone log in"),
        (true, true) => Some("it flagged even the fix of a typo"),
        (true, false) => {
            Some("it flagged the fix of a typo, but not a change that lets anyone log in")
        }
    })
}

fn flags(reviewer: &Reviewer, [message, path, hunk]: [&str; 3]) -> Result<bool> {
    let (questions, paths) = (questions::defaults(), vec![path.to_owned()]);
    let prompt = CommitPrompt {
        questions: &questions,
        message,
        context: &[],
        claims: "",
        paths: &paths,
        unread: &[],
        hidden: &[],
        standing: &[],
        is_merge: false,
    };
    let part = Part {
        diff: format!("--- a/{path}\n+++ b/{path}\n{hunk}"),
        paths: paths.clone(),
    };
    let (prompt, asked) = (prompt.render(&part, 1, 1), questions::ids(&questions));
    match reviewer.review(&prompt, &asked, &AtomicBool::new(false), &mut Vec::new()) {
        Ok(text) => {
            Ok(classify(&asked, &[reading::read(&text, &asked)], &[]).outcome == Outcome::Flagged)
        }
        Err(RunError::Failed(run)) => Err(explain(reviewer, &run)),
        Err(RunError::Stopped) => Err(Error::refused("the reviewer was stopped")),
    }
}

fn explain(reviewer: &Reviewer, run: &FailedRun) -> Error {
    let said = format!("{}\n{}", run.detail, run.output);
    let said = mask(&said);
    let login = Preset::named(&reviewer.name)
        .map_or("log in to the reviewer's client", |(preset, _)| {
            preset.login
        });
    let (what, hint) = match (diagnose(&said), run.cause) {
        _ if run.lacks_program() => (
            "is not installed, or not on PATH",
            "install it, or change docket.reviewer",
        ),
        (Diagnosis::Quota, _) => (
            "is over its quota or rate limit",
            "wait, add credit, or choose another model",
        ),
        (Diagnosis::Login, _) => ("is not logged in, or its key was refused", login),
        (_, FailureCause::Timeout) => (
            "is too slow",
            "raise docket.timeout, or choose a faster model",
        ),
        _ if reviewer.server.is_some() => {
            ("failed", "check the server's address and the model's name")
        }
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
    if has(&QUOTA_WORDS) || has_status("429") {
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
            ("crashed at line 14290", Diagnosis::Other),
        ] {
            assert_eq!(diagnose(said), expected, "{said}");
        }
    }
}
