//! The events of one review, from its start to its findings.

use docket_events::log::Draft;
use docket_events::{
    AttemptFailed, AttemptFailedText, Change, ContextFile, Digest, FindingRaised, FindingText,
    NotShown, Outcome, Purpose, QuestionId, ReviewConcluded, ReviewConcludedText, ReviewStarted,
    ReviewStartedText, ReviewerKind, new,
};
use docket_projections::Review;
use uuid::Uuid;

use super::classify::{Classified, classify};
use super::questions::{self, Question};
use super::reported::Reported;
use super::reviewer::FailedRun;
use super::{Message, Response, Reviewer, builtin, reading};
use crate::git::CommitId;

/// Everything that a review depends on, but for its reviewer.
#[derive(Clone, Debug)]
pub struct Subject {
    pub change: Change,
    pub message: Message,
    /// The email address of the change's author.
    pub author: String,
    /// The commit, if it exists already.
    pub commit: Option<CommitId>,
    pub worktree: String,
    pub questions: Vec<Question>,
    pub context: Vec<ContextFile>,
}

impl Subject {
    /// What putting this to a reviewer records.
    pub fn start(self, purpose: Purpose, reviewer: &Reviewer) -> ReviewStarted {
        let message = self.message;
        let asked = match reviewer.kind {
            ReviewerKind::Builtin => builtin::questions(purpose),
            _ => self.questions,
        };
        let about_message = asked.iter().filter(|question| question.about_message);
        new!(ReviewStarted {
            purpose,
            key: key(&self.change, &message, &self.context),
            commit: self.commit.map(|id| id.to_string()),
            author: self.author,
            worktree: self.worktree,
            change: self.change,
            message_digest: Digest::of(&message.reviewed),
            context: self.context,
            reviewer_kind: reviewer.kind,
            reviewer_digest: Digest::of(&reviewer.name),
            model: reviewer.model.clone(),
            asked: questions::ids(&asked),
            about_message: about_message.map(|question| question.id).collect(),
            questions_digest: questions::digest(&asked),
            early_responses: message.responses.iter().map(Response::digest).collect(),
            retry_of: None,
            agent_run: None,
            reference: None,
            text: new!(ReviewStartedText {
                reviewer: reviewer.name.clone(),
                message: message.reviewed,
                questions: asked.into_iter().map(|it| (it.id, it.text)).collect(),
                reference: None,
            }),
        })
    }
}

/// The identity of something to review.
///
/// Responses are no part of it, so answering a finding never causes a new review.
fn key(change: &Change, message: &Message, context: &[ContextFile]) -> Digest {
    let mut text = format!(
        "diff {}\nmessage {}\n",
        change.diff,
        Digest::of(&message.reviewed)
    );
    for file in context {
        text.extend(["context ", &file.id, " ", &file.path, "\n"]);
    }
    Digest::of(text)
}

/// What came of asking the reviewer.
#[derive(Clone, Debug, Default)]
pub struct Replies {
    /// Its text for each part of the diff that it reviewed.
    pub texts: Vec<String>,
    /// The paths that it did not read whole.
    pub unread: Vec<String>,
    pub not_shown: Vec<NotShown>,
    pub prompts: Vec<Digest>,
    pub lines_changed: u64,
    pub duration_ms: Option<u64>,
    pub is_interrupted: bool,
}

/// A finding's id, and the question that it is about.
pub type Raised = (Uuid, Option<QuestionId>);

/// A review that has ended, whether or not it is in the log yet.
#[derive(Clone, Debug)]
pub struct Finished {
    pub id: Uuid,
    pub started: ReviewStarted,
    pub concluded: ReviewConcluded,
    pub findings: Vec<Raised>,
}

impl Finished {
    /// `None` if the review is still running.
    pub fn of(review: Review) -> Option<Self> {
        Some(Self {
            id: review.id,
            findings: raised(&review),
            started: review.record.started,
            concluded: review.record.concluded?,
        })
    }
}

pub fn raised(review: &Review) -> Vec<Raised> {
    let findings = review.findings.iter();
    findings.map(|it| (it.id, it.question)).collect()
}

/// A review that has just ended, and those of its events that are not in the log yet.
#[derive(Clone, Debug)]
pub struct NewReview {
    pub review: Finished,
    pub events: Vec<Draft>,
}

/// The first event of a review. Its id is the review's.
pub fn begin(started: &ReviewStarted) -> Draft {
    Draft::new(started.clone())
}

/// Classifies the replies to a review whose start is in the log, and raises its findings.
pub fn conclude(id: Uuid, started: ReviewStarted, replies: Replies) -> NewReview {
    let (concluded, flagged) = conclusion(id, &started.asked, &started.change, replies);
    let (mut events, mut findings) = (vec![Draft::new(concluded.clone())], Vec::new());
    for Reported {
        question,
        text: finding,
        ..
    } in flagged
    {
        let event = Draft::new(new!(FindingRaised {
            review: id,
            question,
            text: new!(FindingText { finding }),
        }));
        findings.push((event.id, question));
        events.push(event);
    }
    let review = Finished {
        id,
        started,
        concluded,
        findings,
    };
    NewReview { review, events }
}

/// Every event of a review that nobody had to wait for.
pub fn begin_and_conclude(started: ReviewStarted, replies: Replies) -> NewReview {
    let start = begin(&started);
    let mut new = conclude(start.id, started, replies);
    new.events.insert(0, start);
    new
}

/// Concludes a review whose process is gone.
pub fn abandon(review: Uuid) -> Draft {
    let replies = Replies {
        is_interrupted: true,
        ..Replies::default()
    };
    Draft::new(conclusion(review, &[], &Change::default(), replies).0)
}

/// One try at one part gave no review. Both count from 1.
pub fn fail(review: Uuid, part: u32, attempt: u32, run: FailedRun, duration_ms: u64) -> Draft {
    Draft::new(new!(AttemptFailed {
        review,
        part,
        attempt,
        cause: run.cause,
        duration_ms,
        text: new!(AttemptFailedText {
            detail: run.detail,
            output: run.output,
        }),
    }))
}

/// The event that ends a review, and the reviewer's words for each finding.
fn conclusion(
    review: Uuid,
    asked: &[QuestionId],
    change: &Change,
    replies: Replies,
) -> (ReviewConcluded, Vec<Reported>) {
    let (parts, mut unread) = (replies.texts, replies.unread);
    let readings = Vec::from_iter(parts.iter().map(|text| reading::read(text, asked)));
    // A text that objects and then breaks off keeps its findings, but is no review of the whole.
    if readings.iter().any(|it| it.is_cut_off && it.is_review()) {
        unread.extend(change.paths().map(str::to_owned));
    }
    unread.sort();
    unread.dedup();
    let classified = if replies.is_interrupted {
        Classified {
            outcome: Outcome::Interrupted,
            ..Classified::default()
        }
    } else {
        classify(asked, &readings, &unread)
    };
    let concluded = new!(ReviewConcluded {
        review,
        outcome: classified.outcome,
        answers: classified.answers,
        verdict: classified.verdict,
        declared: classified.declared,
        unsettled: classified.unsettled,
        unread,
        not_shown: replies.not_shown,
        prompts: replies.prompts,
        lines_changed: replies.lines_changed,
        duration_ms: replies.duration_ms,
        text: new!(ReviewConcludedText { parts }),
    });
    (concluded, classified.findings)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn keys_are_equal_just_when_all_three_inputs_are(a in ("[ab]", "[ab]{1,2}", "[ab]?"), b in ("[ab]", "[ab]{1,2}", "[ab]?")) {
            let key_of = |(diff, subject, blob): &(String, String, String), tail: &str| {
                let context = blob.chars().map(|id| new!(ContextFile { path: "a".into(), id: id.to_string() }));
                let message = Message::parse(&format!("{subject}{tail}"));
                let mut change = Change::default();
                change.diff = Digest::of(diff);
                key(&change, &message, &context.collect::<Vec<_>>())
            };
            let answered = key_of(&b, " \r\n\r\nReview-Response: J1 accepted - so be it\r\n");
            prop_assert_eq!(key_of(&a, "") == answered, a == b);
        }
    }
}
