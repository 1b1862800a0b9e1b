//! What a review is given, and what it answers.

use docket_events::{Answer, Label, Outcome, Purpose, REDACTED, Severity};
use docket_projections::search::Words;

use crate::escapes::decide::ids_after;
use crate::git::{Cleanup, Content};
use crate::review::builtin::{self, Builtin};
use crate::review::formats::{self, comment, paths::match_paths};
use crate::review::hunks::{Around, hunks};
use crate::review::patch::TextPatch;
use crate::review::reviewer::escape::Escape;
use crate::review::shown::Decoded;
use crate::review::{Claim, Message, classify, decide, questions, reading, untrailed};
use crate::sharing::decide::fingerprints;
use crate::text::{Censor, checked_reason, mask};

const FILES: [&str; 3] = ["a.py", "src/a.py", "src/my file.rs"];

pub fn reviews(_: &[u8], text: &str) {
    let asked = questions::ids(&questions::defaults());
    let parts = [reading::read(text, &asked)];
    let read = classify(&asked, &parts, &[]);
    let has_passed = |id| read.answers.get(id) == Some(&Answer::Pass);
    let may_be_clean = asked.iter().all(has_passed) && !parts[0].is_cut_off;
    assert!(read.outcome != Outcome::Clean || may_be_clean);
    assert_eq!(read.outcome == Outcome::Flagged, !read.findings.is_empty());
    for mut finding in read.findings {
        finding.locate(&FILES);
        let place = finding.place.unwrap_or_default();
        assert!(place.end_line.is_none() || place.line <= place.end_line);
    }
}

pub fn reports(_: &[u8], text: &str) {
    comment::read(text, text.len().is_multiple_of(2));
    let Ok(report) = formats::read_check(text, Some(&"a".repeat(40))) else {
        return;
    };
    assert!(!report.runs.is_empty());
    let results = Vec::from_iter(report.runs.iter().flat_map(|run| &run.results));
    assert!(results.iter().all(|it| !it.text.trim().is_empty()));
    let places = results.iter().filter_map(|it| it.place.as_ref());
    let given = Vec::from_iter(places.map(|it| it.path.as_str()));
    match_paths(&given, &FILES.map(str::to_owned).into(), "/top", "src/");
    if let Ok(review) = decide::parse(text.to_owned()) {
        // A note needs no answer, but is kept.
        assert!(results.is_empty() || !review.findings.is_empty());
        let are_notes = results.iter().all(|it| it.severity == Some(Severity::Note));
        assert!(review.concluded.outcome != Outcome::Clean || are_notes);
    }
}

pub fn messages(bytes: &[u8], text: &str) {
    let cleanup = Cleanup {
        uses_editor: true,
        is_verbose: bytes.len().is_multiple_of(2),
        comment: Some("auto"),
        mode: None,
    };
    assert!(cleanup.apply(bytes).len() <= bytes.len());
    let message = Message::parse(text);
    // The reviewer never sees a response, and adding one asks for no new review.
    assert_eq!(Message::parse(&message.reviewed).responses, []);
    let answered = format!("{}\n\nReview-Response: J1 accepted - yes", message.written);
    assert_eq!(Message::parse(&answered).reviewed, message.reviewed);
    for response in &message.responses {
        let is_answer = matches!(response.claim, Claim::Answer(_));
        assert!(!is_answer || checked_reason(&response.reason).is_ok());
    }
    if let Ok(label) = text.parse::<Label>() {
        assert_eq!(label.to_string().parse(), Ok(label));
    }
    untrailed(&message.reviewed);
    ids_after("Fixes:", text);
    Words::of([text]);
    Escape::SkillLinks.apply(&Escape::Mentions.apply(text));
}

pub fn secrets(_: &[u8], text: &str) {
    let masked = mask(text);
    assert_eq!(mask(&masked), masked);
    let secret = text.lines().next().unwrap_or_default();
    let secrets = fingerprints(secret).unwrap_or_default();
    if !secrets.0.is_empty() {
        let erased = secrets.erase(text).unwrap();
        assert!(erased.split(REDACTED).all(|kept| !kept.contains(secret)));
        assert_eq!(secrets.erase(&erased), None);
    }
    let shown = Censor(secrets).file(text);
    assert_eq!(shown.matches('\n').count(), text.matches('\n').count());
}

/// The first line is the file's name, which chooses its language.
pub fn sources(bytes: &[u8], text: &str) {
    Decoded::of(&Content::of(bytes));
    let (path, new) = text.split_once('\n').unwrap_or(("a.py", text));
    let old = String::from_iter(new.split_inclusive('\n').skip(2).step_by(3));
    let (patch, mut rules) = (TextPatch::between(path, &old, new), Builtin::default());
    hunks(&patch, Around::Function);
    rules.inspect(&patch, Some("old.txt"));
    // Nothing that the author wrote can change how the review is read.
    let (review, asked) = (rules.finish(), builtin::questions(Purpose::Gate));
    let asked = questions::ids(&asked);
    let read = classify(&asked, &[reading::read(&review, &asked)], &[]);
    for id in asked {
        let has_failed =
            review.contains(&format!("\n{id}: FAIL")) || review.starts_with(&format!("{id}: FAIL"));
        let answer = if has_failed {
            Answer::Fail
        } else {
            Answer::Pass
        };
        assert_eq!(read.answers.get(&id), Some(&answer), "{review}");
    }
}
