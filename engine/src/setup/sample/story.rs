//! The events that the gate would have recorded for a plot.

use std::fmt::Write;

use chrono::TimeDelta;
use docket_events::log::Draft;
use docket_events::{
    Actor, AttemptFailed, Body, Change, CommitAllowed, CommitLanded, CommitRefused, CommitWaived,
    Coverage, Digest, Disposition, DispositionRecorded, Entry, FailureCause, FindingRuled,
    FindingSettled, Outcome, Purpose, Refusal, ReviewStarted, ReviewerKind, Via, make,
};
use uuid::Uuid;

use super::plot::{Course, File, Plot};
use crate::audit::decide::proof::blob_id;
use crate::gate::decide::settle::settle;
use crate::git::content::Content;
use crate::git::line_sum::LineSum;
use crate::review::message::Message;
use crate::review::questions;
use crate::review::run::{Finished, Session};
use crate::review::subject::request;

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
    fn push(&mut self, body: impl Into<Body>) {
        self.push_by(self.plot.author.clone(), Draft::new(body));
    }

    fn push_by(&mut self, actor: Actor, mut draft: Draft) {
        draft.actor = Some(actor);
        self.drafts.push(draft.at(Some(
            self.plot.at + TimeDelta::seconds(self.drafts.len() as i64),
        )));
    }

    fn review(&mut self, change: Change, message: &str, says: Says) {
        let (plot, message) = (self.plot, Message::parse(message));
        let mut started: ReviewStarted = request(
            change,
            &message,
            Vec::new(),
            questions::defaults(),
            plot.reviewer,
        );
        (started.purpose, started.reviewer_kind, started.author) = (
            Purpose::Gate,
            ReviewerKind::Command,
            plot.author.email.clone(),
        );
        started.retry_of = self
            .attempts
            .last()
            .filter(|_| says == Says::Nothing)
            .map(|failed| failed.id);
        let is_last_try = started.retry_of.is_some();
        let mut session = Session::new(started);
        session.concluded.duration_ms = Some(plot.review_ms);
        match says {
            Says::Stopped => session.concluded.outcome = Outcome::Interrupted,
            Says::Nothing => {}
            _ => session.concluded.text.parts.push(review_text(plot, says)),
        }
        let mut review = session.finish_untimed();
        for (index, draft) in std::mem::take(&mut review.drafts).into_iter().enumerate() {
            if index == 1 && says == Says::Nothing {
                let detail = "sample failure: the reviewer timed out".to_owned();
                self.push(make!(AttemptFailed {
                    review: review.id,
                    part: 1,
                    attempt: 1,
                    cause: FailureCause::Timeout,
                    text.detail: detail,
                }));
            }
            self.push_by(plot.author.clone(), draft);
        }
        self.settle_earlier(&review);
        if !matches!(says, Says::Pass | Says::Stopped) && !is_last_try {
            let questions = if says == Says::Nothing {
                Vec::new()
            } else {
                vec![plot.question]
            };
            self.push(make!(CommitRefused {
                review: Some(review.id),
                refusal: Refusal::Paused,
                questions,
                text.message: message.written,
            }));
        }
        self.attempts.push(review);
    }

    fn settle_earlier(&mut self, later: &Finished) {
        let settled = self.attempts.last().and_then(|earlier| {
            let &(finding, question) = earlier.findings.first()?;
            let settlement = settle(question, &earlier.started, &later.started, &later.concluded)?;
            let successor = later.findings.first().map(|(id, _)| *id);
            Some(make!(FindingSettled {
                review: earlier.id,
                finding,
                settlement,
                by_review: later.id,
                successor
            }))
        });
        settled.into_iter().for_each(|settled| self.push(settled));
    }

    fn land(&mut self, commit: &str, change: Change) {
        let (plot, passed) = (self.plot, self.attempts.pop());
        let answered = passed
            .as_ref()
            .and_then(|review| Some((review.id, review.findings.first()?.0, answer(plot)?)));
        if let Some((review, finding, (disposition, reason))) = answered {
            self.push(make!(DispositionRecorded {
                review,
                finding,
                disposition,
                via: Via::Message,
                text.reason: reason.to_owned(),
            }));
        }
        if let Some(review) = &passed {
            let retry = review.concluded.outcome != Outcome::Clean;
            self.push(make!(CommitAllowed {
                review: review.id,
                retry,
                text.message: landed_message(plot),
            }));
        }
        self.push(make!(CommitLanded {
            commit: commit.to_owned(),
            author: plot.author.email.clone(),
            change,
            coverage: if passed.is_some() { Coverage::Reviewed } else { Coverage::Ungated },
            review: passed.map(|review| review.id),
            attempts: self.attempts.iter().map(|attempt| attempt.id).collect::<Vec<Uuid>>(),
            text.subject: plot.subject.clone(),
        }));
        if let (Some((review, finding, _)), Some(ruling)) = (answered, plot.ruling) {
            let ruled = make!(FindingRuled {
                review,
                finding,
                ruling,
                text.reason: "sample ruling, after reading the diff".to_owned(),
            });
            self.push_by(Actor::new(LEAD), Draft::new(ruled));
        }
        if plot.course == (Course::Ungated { is_waived: true }) {
            let waived = make!(CommitWaived {
                commit: commit.to_owned(),
                text.reason: "sample waiver: an urgent fix".to_owned(),
            });
            self.push_by(Actor::new(LEAD), Draft::new(waived));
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
        let entry = make!(Entry {
            path: file.path.clone(),
            old_mode: if file.old.is_some() {
                "100644"
            } else {
                "000000"
            }
            .to_owned(),
            new_mode: "100644".to_owned(),
            old_id: file
                .old
                .as_ref()
                .map_or_else(|| "0".repeat(40), |old| blob_id(old.as_bytes(), 40)),
            new_id: blob_id(new.as_bytes(), 40),
        });
        let status = if file.old.is_some() { 'M' } else { 'A' };
        let _ = write!(
            raw,
            ":{} 100644 {} {} {status}\0{}\0",
            entry.old_mode, entry.old_id, entry.new_id, entry.path
        );
        let old = file
            .old
            .clone()
            .map_or(Content::Absent, |old| Content::Text(old.into()));
        sum = sum + LineSum::of(&entry, &old, &Content::Text(new.into()));
        entries.push(entry);
    }
    make!(Change {
        parents: parent.into_iter().map(str::to_owned).collect(),
        diff: Digest::of(raw),
        entries,
        line_sum: sum.to_string()
    })
}
