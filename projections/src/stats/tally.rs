use std::borrow::Cow;

use docket_events::{
    Answer, Digest, Outcome, Purpose, QuestionId, ReviewerKind, Ruling, Severity, Status,
};
use serde::{Deserialize, Serialize};

use crate::{Escape, Review};

/// All that one review adds to any statistic.
///
/// It is bytes and packed lists, so that reading one neither allocates nor checks UTF-8.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally<'a> {
    pub at_us: i64,
    pub outcome: Outcome,
    pub is_check: bool,
    pub is_builtin: bool,
    pub reviewer: &'a [u8],
    pub author: &'a [u8],
    #[serde(borrow)]
    pub agent: Option<&'a [u8]>,
    pub duration_ms: Option<u64>,
    /// Of input, and of output.
    pub tokens: Option<(u64, u64)>,
    /// A whole number, so that a sum does not depend on the order of the reviews.
    pub cost_nano_usd: Option<u64>,
    pub attempts_to_land: Option<u32>,
    /// A gate review whose change never landed as it was.
    pub never_landed: bool,
    /// The paths, each ended by a NUL.
    #[serde(borrow)]
    paths: Cow<'a, [u8]>,
    /// Per question asked: its number in two bytes, its wording in four, then its answer.
    #[serde(borrow)]
    asked: Cow<'a, [u8]>,
    #[serde(borrow)]
    pub findings: Vec<TalliedFinding<'a>>,
}

/// A question's number and a hash of its wording, which is 0 for a default. Both are 0 for none.
pub(crate) type Question = (u16, u32);

/// `J3` for a default question, and `J3-1f2e3d4c` for a team's own.
pub(crate) fn wording_tag((number, hash): Question) -> String {
    match hash {
        0 => format!("J{number}"),
        _ => format!("J{number}-{hash:08x}"),
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TalliedFinding<'a> {
    pub position: u64,
    pub question: Question,
    /// Empty if it has none, as is the rule.
    pub path: &'a [u8],
    pub rule: &'a [u8],
    pub severity: Option<Severity>,
    pub is_promise: bool,
    pub status: Status,
    pub ruling: Option<Ruling>,
}

impl TalliedFinding<'_> {
    /// Whether another finding speaks for it, or it never needed an answer.
    fn is_set_aside(&self) -> bool {
        matches!(self.status, Status::Repeated | Status::Noted)
    }

    /// Whether the dispute rate and the acted-on rate count it.
    pub fn is_rated(&self, of: &Tally) -> bool {
        !(self.is_set_aside() || (of.never_landed && self.status == Status::Open))
    }

    /// Its ruling, if precision counts it.
    pub fn counted_ruling(&self) -> Option<Ruling> {
        self.ruling.filter(|_| !self.is_set_aside())
    }

    pub fn awaits_ruling(&self) -> bool {
        self.status == Status::Disputed && self.ruling.is_none()
    }
}

impl<'a> Tally<'a> {
    /// `None` for a review that the statistics leave out.
    pub fn of(review: &'a Review) -> Option<Self> {
        let outcome = review.outcome.filter(|_| review.purpose.is_on_ledger())?;
        let started = &review.record.started;
        let is_builtin = started.reviewer_kind == ReviewerKind::Builtin;
        let question = |id: QuestionId| {
            let own = started
                .text
                .questions
                .get(&id)
                .filter(|text| !is_builtin && !id.is_default_wording(text));
            (
                id.number(),
                own.map_or(0, |text| Digest::of(text).leading_u64() as u32),
            )
        };
        // Another tool's report answers no question.
        let has_format = review.record.concluded.iter().any(|it| it.format.is_some());
        let asked = started.asked.iter().filter(|_| !has_format).flat_map(|id| {
            let (number, wording) = question(*id);
            let ([high, low], [a, b, c, d]) = (number.to_be_bytes(), wording.to_be_bytes());
            let answer = review.answers.get(id).copied().unwrap_or(Answer::Unsettled);
            [high, low, a, b, c, d, answer as u8]
        });
        Some(Self {
            at_us: review.at.timestamp_micros(),
            outcome,
            is_check: review.purpose == Purpose::Check,
            is_builtin,
            reviewer: review.reviewer.as_bytes(),
            author: review.author.as_bytes(),
            agent: review.agent.as_deref().map(str::as_bytes),
            duration_ms: review.duration_ms,
            tokens: review.usage.input_tokens.zip(review.usage.output_tokens),
            cost_nano_usd: review
                .usage
                .cost_usd
                .map(|cost| (cost * 1e9).round() as u64),
            attempts_to_land: review.record.attempts_to_land,
            never_landed: review.purpose == Purpose::Gate && review.commit.is_none(),
            paths: review
                .paths
                .iter()
                .flat_map(|path| path.bytes().chain([0]))
                .collect(),
            asked: asked.collect(),
            findings: (review.findings.iter())
                .map(|finding| TalliedFinding {
                    position: finding.position,
                    question: finding.question.map(question).unwrap_or_default(),
                    path: finding.path.as_deref().unwrap_or_default().as_bytes(),
                    rule: finding.rule.as_deref().unwrap_or_default().as_bytes(),
                    severity: finding.severity,
                    is_promise: finding.is_promise() && finding.commit.is_some(),
                    status: finding.status,
                    ruling: finding.ruling,
                })
                .collect(),
        })
    }

    /// What stands for the review of an escape that had none.
    pub fn of_unreviewed(escape: &'a Escape) -> Self {
        Self {
            at_us: escape.at.timestamp_micros(),
            outcome: Outcome::Unreviewed,
            author: escape.author.as_deref().unwrap_or_default().as_bytes(),
            ..Self::default()
        }
    }

    /// Whether a reviewer answered, and the change landed as it was.
    pub fn lets_through(&self) -> bool {
        let has_failed = matches!(self.outcome, Outcome::Unreviewed | Outcome::Interrupted);
        !(has_failed || self.is_check || self.never_landed)
    }

    pub fn has_paths(&self) -> bool {
        !self.paths.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        memchr::memchr_iter(0, &self.paths)
            .filter_map(move |end| self.paths.get(std::mem::replace(&mut start, end + 1)..end))
    }

    /// Each question asked, with its answer.
    pub fn asked(&self) -> impl Iterator<Item = (Question, Answer)> {
        self.asked
            .as_chunks()
            .0
            .iter()
            .map(|&[high, low, a, b, c, d, answer]| {
                let answer = Answer::ALL.get(usize::from(answer)).copied();
                (
                    (
                        u16::from_be_bytes([high, low]),
                        u32::from_be_bytes([a, b, c, d]),
                    ),
                    answer.unwrap_or(Answer::Unsettled),
                )
            })
    }
}
