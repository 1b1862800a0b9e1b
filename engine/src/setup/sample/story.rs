//! The events of a plot, as the gate's own rules decide them.

use std::fmt::Write;

use chrono::TimeDelta;
use docket_events::log::Draft;
use docket_events::{
    Actor, Change, CommitLanded, CommitWaived, Coverage, Digest, Disposition, Entry, FailureCause,
    FindingRuled, LandedText, Outcome, Purpose, ReasonText, ReviewerKind, new,
};

use super::plot::{Course, File, Plot};
use crate::gate::decide::{self, Obtained, Sight, State};
use crate::git::{BlobId, Content, LineSum};
use crate::review::decide::{Replies, begin_and_conclude, fail};
use crate::review::reviewer::FailedRun;
use crate::review::{Finished, Message, Reviewer, Subject, questions};

pub const LEAD: &str = "sample-lead@example.com";
const FAULTS: [&str; 7] = [
    "the message leaves out the changed default",
    "an unrelated rename rides along",
    "no test reaches the new branch",
    "a failed write is ignored",
    "the comment still describes the old order",
    "the path is used unchecked",
    "a debugging flag is left on",
];

/// What the sample reviewer says of one attempt.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Says {
    Pass,
    Fail,
    Shrug,
    Nothing,
    Stopped,
}

struct Story<'a> {
    plot: &'a Plot,
    drafts: Vec<Draft>,
    attempts: Vec<Finished>,
}

pub fn tell(plot: &Plot, commit: &str, parent: Option<&str>) -> Vec<Draft> {
    let mut story = Story {
        plot,
        drafts: Vec::new(),
        attempts: Vec::new(),
    };
    let (landed, draft) = (change(&plot.files, "", parent), || {
        change(&plot.files, "A first draft\n", parent)
    });
    let subject = plot.subject.as_str();
    match plot.course {
        Course::Interrupted => story.review(landed.clone(), subject, Says::Stopped),
        Course::Unreviewed => story.review(landed.clone(), subject, Says::Nothing),
        Course::Fixed | Course::RepeatedThenAnswered(_) => {
            story.review(draft(), subject, Says::Fail)
        }
        Course::Reworded => story.review(landed.clone(), "Sample: work in progress", Says::Fail),
        Course::Abandoned => {
            let file = File {
                path: "sample/dropped.txt".to_owned(),
                old: None,
                new: commit.to_owned(),
            };
            story.review(
                change(&[file], "", parent),
                "Sample: a dropped idea",
                Says::Fail,
            );
            story.attempts.clear();
        }
        _ => {}
    }
    match plot.course {
        Course::Ungated { .. } => {}
        Course::Unsettled => story.review(landed.clone(), subject, Says::Shrug),
        Course::Unreviewed => story.review(landed.clone(), subject, Says::Nothing),
        Course::Answered(_) | Course::RepeatedThenAnswered(_) => {
            story.review(landed.clone(), subject, Says::Fail)
        }
        _ => story.review(landed.clone(), subject, Says::Pass),
    }
    story.land(commit, landed);
    story.drafts
}

pub fn landed_message(plot: &Plot) -> String {
    match answer(plot) {
        Some((disposition, reason)) => format!(
            "{}\n\nReview-Response: {} {disposition} - {reason}",
            plot.subject, plot.question
        ),
        None => plot.subject.clone(),
    }
}

fn answer(plot: &Plot) -> Option<(Disposition, &'static str)> {
    let (Course::Answered(disposition) | Course::RepeatedThenAnswered(disposition)) = plot.course
    else {
        return None;
    };
    Some(match disposition {
        Disposition::Disputed => (
            disposition,
            "sample reason: the caller already deals with this",
        ),
        _ => (
            disposition,
            "sample reason: true, and the next commit takes it up",
        ),
    })
}

impl Story<'_> {
    fn push(&mut self, actor: &Actor, events: impl IntoIterator<Item = Draft>) {
        for mut event in events {
            event.actor = Some(actor.clone());
            event.at = Some(self.plot.at + TimeDelta::seconds(self.drafts.len() as i64));
            self.drafts.push(event);
        }
    }

    fn review(&mut self, change: Change, message: &str, says: Says) {
        let (plot, message) = (self.plot, Message::parse(message));
        let subject = Subject {
            change,
            message: message.clone(),
            author: plot.author.email.clone(),
            commit: None,
            worktree: String::new(),
            questions: questions::defaults(),
            context: Vec::new(),
            claims: Vec::new(),
            file: Default::default(),
        };
        let reviewer = Reviewer::named(ReviewerKind::Command, plot.reviewer);
        let mut started = subject.start(Purpose::Gate, &reviewer);
        let earlier = self.attempts.last();
        started.retry_of = earlier.filter(|_| says == Says::Nothing).map(|it| it.id);
        let has_text = !matches!(says, Says::Nothing | Says::Stopped);
        let replies = Replies {
            texts: Vec::from_iter(has_text.then(|| review_text(plot, says))),
            duration_ms: Some(plot.review_ms),
            is_interrupted: says == Says::Stopped,
            ..Replies::default()
        };
        let mut new = begin_and_conclude(started, replies);
        if says == Says::Nothing {
            let run = FailedRun {
                cause: FailureCause::Timeout,
                detail: "sample failure: the reviewer timed out".to_owned(),
                output: String::new(),
                is_lasting: false,
            };
            new.unrecorded.push(fail(new.review.id, 1, 1, run, 0));
        }
        let state = State {
            earlier: Vec::from_iter(earlier.cloned().map(|review| {
                crate::review::decide::returning::Earlier {
                    review,
                    ..Default::default()
                }
            })),
            ..State::default()
        };
        self.attempts.push(new.review.clone());
        let obtained = Obtained::New(new.into());
        let events = match (says, obtained.sight()) {
            (Says::Pass | Says::Stopped, _) | (_, Sight::Again) => {
                decide::review(&obtained, &state).0
            }
            _ => decide::attempt(&obtained, &message, &state).0,
        };
        self.push(&plot.author, events);
    }

    fn land(&mut self, commit: &str, change: Change) {
        let (plot, passed) = (self.plot, self.attempts.pop());
        let review = passed.as_ref().map(|review| review.id);
        let finding = passed.as_ref().and_then(|it| Some(it.findings.first()?.id));
        if let Some(passed) = passed {
            let sight = match passed.concluded.outcome {
                Outcome::Clean => Sight::First,
                _ => Sight::Again,
            };
            let (obtained, message) =
                (Obtained::Reused(passed.into(), sight), landed_message(plot));
            let (events, _) =
                decide::attempt(&obtained, &Message::parse(&message), &State::default());
            self.push(&plot.author, events);
        }
        let subject = plot.subject.clone();
        let landed = new!(CommitLanded {
            commit: commit.to_owned(),
            author: plot.author.email.clone(),
            worktree: String::new(),
            change,
            coverage: review.map_or(Coverage::Ungated, |_| Coverage::Reviewed),
            review,
            message_changed: false,
            attempts: self.attempts.iter().map(|attempt| attempt.id).collect(),
            same_diff: Vec::new(),
            text: new!(LandedText { subject }),
        });
        self.push(&plot.author, [Draft::new(landed)]);
        let because = |reason: String| new!(ReasonText { reason });
        if let (Some(review), Some(finding), Some(ruling)) = (review, finding, plot.ruling) {
            let ruled = new!(FindingRuled {
                review,
                finding,
                ruling,
                text: because("sample ruling, after reading the diff".to_owned()),
            });
            self.push(&Actor::new(LEAD), [Draft::new(ruled)]);
        }
        if plot.course == (Course::Ungated { is_waived: true }) {
            let commit = commit.to_owned();
            let text = because("sample waiver: an urgent fix".to_owned());
            let change = None;
            let waived = new!(CommitWaived {
                commit,
                change,
                text
            });
            self.push(&Actor::new(LEAD), [Draft::new(waived)]);
        }
    }
}

fn review_text(plot: &Plot, says: Says) -> String {
    let mut text = String::new();
    for (number, fault) in (1..).zip(FAULTS) {
        let _ = match says {
            Says::Fail if number == plot.question.number() => {
                writeln!(text, "J{number}: FAIL - sample finding: {fault}")
            }
            Says::Shrug if number == plot.question.number() => {
                writeln!(text, "J{number}: N/A - the sample diff does not show it")
            }
            _ => writeln!(text, "J{number}: PASS - nothing to flag"),
        };
    }
    text + if says == Says::Fail {
        "FLAGS (1)\n"
    } else {
        "CLEAN\n"
    }
}

/// What git would report for these files, each with `extra` added.
fn change(files: &[File], extra: &str, parent: Option<&str>) -> Change {
    let (mut raw, mut sum, mut entries) = (String::new(), LineSum::default(), Vec::new());
    for file in files {
        let new = format!("{}{extra}", file.new);
        let id = |text: &str| BlobId::of(text.as_bytes(), 40).to_string();
        let (status, old_mode, old_id) = match &file.old {
            Some(old) => ('M', "100644", id(old)),
            None => ('A', "000000", "0".repeat(40)),
        };
        let entry = new!(Entry {
            path: file.path.clone(),
            old_mode: old_mode.to_owned(),
            new_mode: "100644".to_owned(),
            old_id,
            new_id: id(&new),
        });
        let _ = write!(
            raw,
            ":{} 100644 {} {} {status}\0{}\0",
            entry.old_mode, entry.old_id, entry.new_id, entry.path
        );
        let old = file.old.clone().map_or(Content::Absent, Content::of);
        sum = sum + LineSum::of(&entry, &old, &Content::of(new));
        entries.push(entry);
    }
    new!(Change {
        parents: parent.into_iter().map(str::to_owned).collect(),
        diff: Digest::of(raw),
        entries,
        line_sum: sum.to_string(),
        both_sides: Vec::new(),
    })
}
