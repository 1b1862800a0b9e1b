//! The events of one review, from its start to its findings.

pub mod returning;
pub mod settle;

use std::collections::BTreeMap;
use std::sync::Arc;

use docket_events::log::Draft;
use docket_events::{
    Answer, AttemptFailed, AttemptFailedText, Change, ContextFile, Digest, FindingRaised,
    FindingText, FindingsFollowed, FollowUp, NoText, NotShown, Outcome, Purpose, QuestionId,
    ReviewConcluded, ReviewConcludedText, ReviewStarted, ReviewStartedText, ReviewerKind, Severity,
    Status, Usage, new,
};
use docket_projections::{Finding, Review};
use uuid::Uuid;

use super::classify::{Classified, classify};
use super::formats::{self, Report};
use super::policy::TeamFile;
use super::questions::{self, Question};
use super::raised::{Raised, label};
use super::reported::Reported;
use super::reviewer::{FailedRun, STDOUT_BYTES_MAX};
use super::{Message, Response, Reviewer, builtin, reading};
use crate::git::CommitId;
use crate::text::mask;

const CLAIM_QUESTION: &str =
    "Does this commit fix the earlier finding that has this label? If it does not, answer FAIL.";
/// A longer path or rule is prose.
const FACT_BYTES_MAX: usize = 1024;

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
    /// The earlier findings that its reviewer is asked whether it fixes.
    pub claims: Vec<Finding>,
    /// It says what the reviewer is not shown, and which findings need no answer.
    pub file: Arc<TeamFile>,
}

impl Subject {
    /// What putting this to a reviewer records.
    pub fn start(self, purpose: Purpose, reviewer: &Reviewer) -> ReviewStarted {
        let message = self.message;
        let (mut asked, claims) = match reviewer.kind {
            ReviewerKind::Builtin => (builtin::questions(purpose), Vec::new()),
            _ => (self.questions, self.claims),
        };
        let questions_digest = questions::digest(&asked);
        let last = asked.iter().map(|it| it.id.number()).max().unwrap_or(0);
        let claims = BTreeMap::from_iter((last + 1..).map_while(QuestionId::new).zip(claims));
        asked.extend(claims.keys().map(|id| Question::new(*id, CLAIM_QUESTION)));
        let about_message = asked.iter().filter(|question| question.about_message);
        new!(ReviewStarted {
            purpose,
            key: key(&self.change, &message, &self.context),
            commit: self.commit.map(|id| id.to_string()),
            author: self.author,
            committer: None,
            worktree: self.worktree,
            change: self.change,
            message_digest: Digest::of(&message.reviewed),
            context: self.context,
            reviewer_kind: reviewer.kind,
            reviewer_digest: Digest::of(&reviewer.name),
            model: reviewer.model.clone(),
            asked: questions::ids(&asked),
            about_message: about_message.map(|question| question.id).collect(),
            questions_digest,
            early_responses: message.responses.iter().map(Response::digest).collect(),
            retry_of: None,
            agent_run: None,
            reference: None,
            claims: claims.iter().map(|(id, it)| (*id, it.id)).collect(),
            check: None,
            text: new!(ReviewStartedText {
                reviewer: reviewer.name.clone(),
                message: message.reviewed,
                questions: asked.into_iter().map(|it| (it.id, it.text)).collect(),
                claimed: claims
                    .iter()
                    .map(|(id, it)| (*id, with_place(it)))
                    .collect(),
                reference: None,
            }),
        })
    }
}

fn with_place(finding: &Finding) -> String {
    match finding
        .place()
        .filter(|place| !finding.text.contains(place))
    {
        Some(place) => format!("{place} {}", finding.text),
        None => finding.text.clone(),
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
    /// The texts that are in another tool's format instead, each with what it says.
    pub reports: Vec<(String, Report)>,
    /// The paths that it did not read whole.
    pub unread: Vec<String>,
    pub not_shown: Vec<NotShown>,
    pub prompts: Vec<Digest>,
    pub lines_changed: u64,
    pub duration_ms: Option<u64>,
    pub is_interrupted: bool,
    /// What each run used, failed ones too.
    pub used: Vec<Usage>,
    /// The least severity at which a report's result needs an answer.
    pub answer_from: Option<Severity>,
}

/// A review that has ended, whether or not it is in the log yet.
#[derive(Clone, Debug, Default)]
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
            findings: review.findings.iter().map(Raised::of).collect(),
            started: review.record.started,
            concluded: review.record.concluded?,
        })
    }

    /// Its conclusion and its findings.
    pub fn events(&self) -> impl Iterator<Item = Draft> {
        let raise = |finding: &Raised| {
            let (reported, place) = (&finding.reported, finding.reported.place.as_ref());
            let mut event = Draft::new(new!(FindingRaised {
                review: self.id,
                question: reported.question,
                label: finding.label,
                path: place.map(|place| place.path.clone()),
                line: place.and_then(|place| place.line),
                end_line: place.and_then(|place| place.end_line),
                severity: reported.severity,
                rule: reported.rule.clone(),
                repeats: finding.repeats,
                noted: !finding.needs_answer(),
                text: new!(FindingText {
                    finding: reported.text.clone()
                }),
            }));
            event.id = finding.id;
            event
        };
        // A check ends last, so that the views fold its many findings once.
        let is_check = self.started.purpose == Purpose::Check;
        let end = |is_here: bool| {
            is_here
                .then(|| Draft::new(self.concluded.clone()))
                .into_iter()
        };
        end(!is_check)
            .chain(self.findings.iter().map(raise))
            .chain(end(is_check))
    }
}

/// A review that has just ended.
#[derive(Clone, Debug)]
pub struct NewReview {
    pub review: Finished,
    /// Its events from before its end that are not in the log yet.
    pub unrecorded: Vec<Draft>,
}

impl NewReview {
    /// All that the log lacks of it.
    pub fn events(&self) -> impl Iterator<Item = Draft> {
        self.unrecorded.iter().cloned().chain(self.review.events())
    }
}

/// The first event of a review. Its id is the review's.
pub fn begin(started: &ReviewStarted) -> Draft {
    Draft::new(started.clone())
}

/// Classifies the replies to a review whose start is in the log, and raises its findings.
pub fn conclude(id: Uuid, started: ReviewStarted, replies: Replies) -> NewReview {
    let (concluded, findings) = conclusion(id, &started, replies);
    let review = Finished {
        id,
        started,
        concluded,
        findings,
    };
    NewReview {
        review,
        unrecorded: Vec::new(),
    }
}

/// Every event of a review that nobody had to wait for.
pub fn begin_and_conclude(started: ReviewStarted, replies: Replies) -> NewReview {
    let start = begin(&started);
    let mut new = conclude(start.id, started, replies);
    new.unrecorded.push(start);
    new
}

/// What one text comes to as the reply to the default questions, on no commit.
pub fn parse(text: String) -> Result<Finished, String> {
    let (mut started, mut replies) = (ReviewStarted::default(), Replies::default());
    started.asked = questions::ids(&questions::defaults());
    match formats::read(&text, None).transpose()? {
        Some(report) => replies.reports.push((String::new(), report)),
        None if text.len() > STDOUT_BYTES_MAX => {
            return Err(format!(
                "the review is over the limit of {} MiB",
                STDOUT_BYTES_MAX >> 20
            ));
        }
        None => replies.texts.push(text),
    }
    Ok(conclude(Uuid::nil(), started, replies).review)
}

/// Concludes a review whose process is gone.
pub fn abandon(review: Uuid) -> Draft {
    let replies = Replies {
        is_interrupted: true,
        ..Replies::default()
    };
    Draft::new(conclusion(review, &ReviewStarted::default(), replies).0)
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

/// What is said of a later commit that bears on findings of one review.
pub fn follow(
    review: Uuid,
    findings: Vec<Uuid>,
    follow_up: FollowUp,
    commit: &str,
    by_review: Option<Uuid>,
) -> Draft {
    Draft::new(new!(FindingsFollowed {
        review,
        findings,
        follow_up,
        commit: commit.to_owned(),
        by_review,
        account: None,
        text: NoText::default(),
    }))
}

/// What `review`, of a commit that claims to fix `finding`, makes of that claim.
pub fn claim_verdict(finding: &Finding, review: &Review) -> FollowUp {
    let mut claims = review.record.started.claims.iter();
    let asked = claims.find(|(_, claimed)| **claimed == finding.id);
    match asked.and_then(|(id, _)| review.answers.get(id)) {
        Some(Answer::Pass) if review.is_completed() => FollowUp::Fixed,
        Some(Answer::Fail) => FollowUp::Refuted,
        _ => FollowUp::Claimed,
    }
}

/// Records a commit's claim, with what its review made of it.
pub fn judge_claim(finding: &Finding, commit: &str, review: Option<&Review>) -> Draft {
    let follow_up = review.map_or(FollowUp::Claimed, |review| claim_verdict(finding, review));
    let by_review = review
        .filter(|_| follow_up != FollowUp::Claimed)
        .map(|it| it.id);
    follow(
        finding.review,
        vec![finding.id],
        follow_up,
        commit,
        by_review,
    )
}

/// A finding's path and rule are facts, which no redaction reaches, so neither may hold a secret.
pub fn raise(mut reported: Reported, is_known_path: impl Fn(&str) -> bool) -> Raised {
    let is_fit = |fact: &str| {
        fact.len() <= FACT_BYTES_MAX && !fact.contains(char::is_control) && mask(fact) == fact
    };
    reported
        .place
        .take_if(|place| !is_known_path(&place.path) && !is_fit(&place.path));
    reported.rule.take_if(|rule| !is_fit(rule));
    Raised::new(reported)
}

/// The event that ends a review, and its findings.
fn conclusion(
    review: Uuid,
    started: &ReviewStarted,
    replies: Replies,
) -> (ReviewConcluded, Vec<Raised>) {
    let (mut parts, mut unread) = (replies.texts, replies.unread);
    let (asked, paths) = (&started.asked, Vec::from_iter(started.change.paths()));
    let readings = Vec::from_iter(parts.iter().map(|text| reading::read(text, asked)));
    let format = replies.reports.first().map(|(_, report)| report.format);
    let mut runs = replies.reports.iter().flat_map(|(_, report)| &report.runs);
    let is_complete = runs.all(|run| run.is_complete);
    // A text that objects and then breaks off keeps its findings, but is no review of the whole.
    // Nor is a linter's report.
    if readings.iter().any(|it| it.is_cut_off && it.is_review())
        || format.is_some_and(|format| format.is_check() || !is_complete)
    {
        unread.extend(paths.iter().map(|path| (*path).to_owned()));
    }
    unread.sort();
    unread.dedup();
    // A claim that gets no answer is still owed, and pauses nothing.
    let required = asked.iter().filter(|id| !started.claims.contains_key(id));
    let mut classified = classify(&Vec::from_iter(required.copied()), &readings, &unread);
    classified
        .findings
        .iter_mut()
        .for_each(|it| it.locate(&paths));
    let fails = classified.findings.len();
    for (text, report) in replies.reports {
        parts.push(text);
        classified
            .findings
            .extend(report.runs.into_iter().flat_map(|run| run.results));
    }
    if replies.is_interrupted {
        classified = Classified {
            outcome: Outcome::Interrupted,
            ..Classified::default()
        };
    }
    let findings = classified.findings.into_iter();
    let is_changed = |path: &str| paths.contains(&path);
    let mut findings =
        Vec::from_iter(findings.map(|it| raise(it, is_changed).noted_below(replies.answer_from)));
    // A FAIL needs an answer, however slight it says that it is.
    findings
        .iter_mut()
        .take(fails)
        .for_each(|fail| fail.status = Status::Open);
    label(&mut findings, []);
    let outcome = match classified.outcome {
        outcome if format.is_none() || replies.is_interrupted => outcome,
        _ if findings.iter().any(Raised::needs_answer) => Outcome::Flagged,
        _ if !is_complete => Outcome::Unreviewed,
        outcome if !readings.is_empty() => outcome,
        _ if unread.is_empty() => Outcome::Clean,
        _ => Outcome::Unsettled,
    };
    let concluded = new!(ReviewConcluded {
        review,
        outcome,
        answers: classified.answers,
        verdict: classified.verdict,
        declared: classified.declared,
        unsettled: classified.unsettled,
        unread,
        not_shown: replies.not_shown,
        format,
        prompts: replies.prompts,
        lines_changed: replies.lines_changed,
        duration_ms: replies.duration_ms,
        usage: Some(Usage::total(replies.used)).filter(|it| *it != Usage::default()),
        text: new!(ReviewConcludedText { parts }),
    });
    (concluded, findings)
}
