use std::borrow::Cow;

use docket_events::{Answer, Outcome, Purpose, Ruling, Status};
use serde::{Deserialize, Serialize};

use crate::Review;

/// All that one review adds to any statistic.
///
/// It is bytes and packed lists, so that reading one neither allocates nor checks UTF-8.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tally<'a> {
    pub at_us: i64,
    pub outcome: Outcome,
    pub reviewer: &'a [u8],
    pub author: &'a [u8],
    #[serde(borrow)]
    pub agent: Option<&'a [u8]>,
    pub duration_ms: Option<u64>,
    pub attempts_to_land: Option<u32>,
    /// A gate review whose change never landed as it was.
    pub never_landed: bool,
    /// The paths, each ended by a NUL.
    #[serde(borrow)]
    paths: Cow<'a, [u8]>,
    /// Per question asked: its number in two bytes, then its answer.
    #[serde(borrow)]
    asked: Cow<'a, [u8]>,
    pub findings: Vec<TalliedFinding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TalliedFinding {
    /// The question's number, or 0 for none.
    pub question: u16,
    pub status: Status,
    pub ruling: Option<Ruling>,
}

impl<'a> Tally<'a> {
    /// `None` for a review that the statistics leave out.
    pub fn of(review: &'a Review) -> Option<Self> {
        let outcome = review.outcome.filter(|_| review.purpose.is_on_ledger())?;
        let asked = review.record.started.asked.iter().flat_map(|id| {
            let [high, low] = id.number().to_be_bytes();
            let answer = review.answers.get(id).copied().unwrap_or(Answer::Unsettled);
            [high, low, answer as u8]
        });
        Some(Self {
            at_us: review.at.timestamp_micros(),
            outcome,
            reviewer: review.reviewer.as_bytes(),
            author: review.author.as_bytes(),
            agent: review.agent.as_deref().map(str::as_bytes),
            duration_ms: review.duration_ms,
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
                    question: finding.question.map_or(0, |id| id.number()),
                    status: finding.status,
                    ruling: finding.ruling,
                })
                .collect(),
        })
    }

    pub fn has_paths(&self) -> bool {
        !self.paths.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        memchr::memchr_iter(0, &self.paths)
            .filter_map(move |end| self.paths.get(std::mem::replace(&mut start, end + 1)..end))
    }

    /// The number of each question asked, with its answer.
    pub fn asked(&self) -> impl Iterator<Item = (u16, Answer)> {
        self.asked.as_chunks().0.iter().map(|&[high, low, answer]| {
            let answer = Answer::ALL.get(usize::from(answer)).copied();
            (
                u16::from_be_bytes([high, low]),
                answer.unwrap_or(Answer::Unsettled),
            )
        })
    }
}
