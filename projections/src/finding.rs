//! One finding, and how later commits change where it stands.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use docket_events::{FindingRaised, FollowUp, Label, QuestionId, Ruling, Severity, Status, Via};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::stored::timestamp;
use crate::{Result, Stored, ViewError};

/// Something that a review flagged, and what was done about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The id of its `finding_raised` event.
    pub id: Uuid,
    /// The review that raised it.
    pub review: Uuid,
    /// The commit that it landed in; none if it never landed.
    pub commit: Option<String>,
    /// The email address of the change's author.
    pub author: String,
    /// The reviewer that raised it.
    pub reviewer: String,
    /// When it was raised.
    #[serde(serialize_with = "timestamp")]
    pub at: DateTime<Utc>,
    /// The question that failed; none for a problem outside the questions.
    pub question: Option<QuestionId>,
    /// What a response calls it; none if an earlier release raised it.
    pub label: Option<Label>,
    /// The file, from the top of the repository.
    pub path: Option<String>,
    /// The first line, from 1, in the version that was reviewed.
    pub line: Option<u32>,
    /// The last line.
    pub end_line: Option<u32>,
    /// How much it matters.
    pub severity: Option<Severity>,
    /// The tool's own id for the check.
    pub rule: Option<String>,
    /// The reviewer's lines.
    pub text: String,
    /// Where it stands.
    pub status: Status,
    /// The reason given with its disposition.
    pub reason: Option<String>,
    /// Who gave the disposition.
    pub answered_by: Option<String>,
    /// The coding agent that gave the disposition.
    pub answered_by_agent: Option<String>,
    /// How the disposition was given.
    pub via: Option<Via>,
    /// Whether the disposition was written before the review ran.
    pub preempted: bool,
    /// The later review that settled it.
    pub settled_by: Option<Uuid>,
    /// For `repeated`, the finding that takes its place.
    pub successor: Option<Uuid>,
    /// The later commit that fixed it or, unless it is `fixed`, that claims to.
    pub resolved_by: Option<String>,
    /// The person who said that the commit fixes it, where no review did.
    pub confirmed_by: Option<String>,
    /// The latest independent ruling.
    pub ruling: Option<Ruling>,
    /// Who gave that ruling.
    pub ruled_by: Option<String>,
    /// The reason given with that ruling.
    pub ruling_reason: Option<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub position: u64,
    #[doc(hidden)]
    #[serde(skip)]
    pub record: FindingRecord,
}

/// What the rules need of a finding's events. A listing leaves it empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FindingRecord {
    /// Where it stands if no later commit is counted.
    pub own_status: Status,
    pub repeats: Option<Uuid>,
    /// Whether the attempt that settled it differs in blank lines.
    pub blank_lines_only: bool,
    /// Oldest first. One event may speak of many findings.
    pub followed: Vec<Arc<Followed>>,
}

/// What was said of one later commit.
#[derive(Clone, Debug, PartialEq)]
pub struct Followed {
    pub follow_up: FollowUp,
    pub commit: String,
    pub by_review: Option<Uuid>,
    pub actor: String,
}

impl Finding {
    /// Its label or, if it has none, its question or `FLAGS`.
    #[doc(hidden)]
    pub fn name(&self) -> String {
        let label = self.label.or(self.question.map(Label::Question));
        label.map_or_else(|| "FLAGS".to_owned(), String::from)
    }

    /// Its place as `path:line`, which editors and terminals link.
    pub fn place(&self) -> Option<String> {
        let line = self.line.map(|line| format!(":{line}"));
        Some(self.path.clone()? + &line.unwrap_or_default())
    }

    /// Where it stands in a history that has only the later words that it `holds`, and why.
    #[doc(hidden)]
    pub fn standing(&self, holds: impl Fn(&Followed) -> bool) -> (Status, Option<&Followed>) {
        let (own, followed) = (self.record.own_status, &self.record.followed);
        // The last word on a commit stands, but a bare claim takes back nothing that was shown.
        let is_overruled = |index: usize, word: &Followed| {
            let others = followed.iter().enumerate();
            let mut others = others.filter(|(_, other)| other.commit == word.commit);
            others.any(|(at, other)| {
                other.follow_up != FollowUp::Claimed
                    && (at > index || word.follow_up == FollowUp::Claimed)
            })
        };
        let latest = |wanted: FollowUp| {
            let mut words = followed.iter().map(|word| &**word).enumerate().rev();
            let stands = |(index, word): &(usize, &Followed)| {
                word.follow_up == wanted && !is_overruled(*index, word) && holds(word)
            };
            words.find(stands).map(|(_, word)| word)
        };
        let repeated = latest(FollowUp::Repeated).filter(|_| own == Status::Open);
        match (latest(FollowUp::Fixed), repeated, latest(FollowUp::Claimed)) {
            (Some(word), ..) => (Status::Fixed, Some(word)),
            (_, Some(word), _) => (Status::Repeated, Some(word)),
            (.., Some(word)) if own == Status::Open => (Status::Accepted, Some(word)),
            (.., claim) => (own, claim),
        }
    }

    /// Whether it is owed, or was until it was fixed.
    pub(crate) fn is_promise(&self) -> bool {
        let (own, mut followed) = (self.record.own_status, self.record.followed.iter());
        let was_claimed =
            own == Status::Open && followed.any(|it| it.follow_up == FollowUp::Claimed);
        own == Status::Accepted || (was_claimed && self.status != Status::Open)
    }

    /// Reads the `finding` column of its row.
    pub(crate) fn from_row(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(ViewError::undecodable)
    }

    pub(crate) fn raise(
        stored: &Stored,
        raised: &FindingRaised,
        author: &str,
        reviewer: &str,
    ) -> Self {
        let status = if raised.noted {
            Status::Noted
        } else {
            Status::Open
        };
        Self {
            id: stored.event.id,
            review: raised.review,
            commit: None,
            author: author.to_owned(),
            reviewer: reviewer.to_owned(),
            at: stored.event.at,
            question: raised.question,
            label: raised.label,
            path: raised.path.clone(),
            line: raised.line,
            end_line: raised.end_line,
            severity: raised.severity,
            rule: raised.rule.clone(),
            text: raised.text.finding.clone(),
            status,
            reason: None,
            answered_by: None,
            answered_by_agent: None,
            via: None,
            preempted: false,
            settled_by: None,
            successor: None,
            resolved_by: None,
            confirmed_by: None,
            ruling: None,
            ruled_by: None,
            ruling_reason: None,
            position: stored.position,
            record: FindingRecord {
                own_status: status,
                repeats: raised.repeats,
                ..FindingRecord::default()
            },
        }
    }

    /// Ends its fold, by counting every later commit.
    pub(crate) fn finish(&mut self, commit: Option<&str>) {
        self.commit = commit.map(str::to_owned);
        self.record.own_status = self.status;
        let (status, word) = self.standing(|_| true);
        let Some(word) = word.cloned() else { return };
        self.status = status;
        if word.follow_up != FollowUp::Claimed {
            self.settled_by = word.by_review;
            self.confirmed_by = word.by_review.is_none().then_some(word.actor);
        }
        self.resolved_by = (word.follow_up != FollowUp::Repeated).then_some(word.commit);
    }
}
