//! The events of a review that was made elsewhere.

use chrono::{DateTime, Utc};
use docket_events::log::Draft;
use docket_events::{Purpose, ReviewerKind};

use crate::review::decide::{Replies, begin_and_conclude};
use crate::review::reviewer::STDOUT_BYTES_MAX;
use crate::review::{NewReview, Reviewer, Subject};
use crate::text::{checked_name, reference_digest};
use crate::{Error, Result};

/// A review that was made elsewhere. It counts in statistics and coverage, and never satisfies the gate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExternalReview {
    /// The commit that was reviewed; none for the staged change.
    pub revision: Option<String>,
    /// The reviewer's name.
    pub reviewer: String,
    /// The review, as text, as JSON answers or as another tool's report.
    pub text: String,
    /// Your own id for it. A review whose reference is already on record is not stored again.
    pub reference: Option<String>,
    /// When it was made, if not just now.
    pub at: Option<DateTime<Utc>>,
    /// For the staged change: the message that the reviewer saw.
    pub message: Option<String>,
    /// For the staged change: whether it will amend `HEAD`.
    pub is_amend: bool,
}

impl ExternalReview {
    /// A review of the commit that `revision` names.
    pub fn of_commit(revision: &str, reviewer: &str, text: &str) -> Self {
        Self {
            revision: Some(revision.to_owned()),
            ..Self::of_staged(reviewer, text)
        }
    }

    /// A review of what is staged now.
    pub fn of_staged(reviewer: &str, text: &str) -> Self {
        let (reviewer, text) = (reviewer.to_owned(), text.to_owned());
        Self {
            revision: None,
            reviewer,
            text,
            reference: None,
            at: None,
            message: None,
            is_amend: false,
        }
    }

    pub(crate) fn checked_text(&self) -> Result<&str> {
        if self.text.len() > STDOUT_BYTES_MAX {
            return Err(Error::input(format!(
                "the review is over the limit of {} MiB",
                STDOUT_BYTES_MAX >> 20
            )));
        }
        Ok(&self.text)
    }

    /// This as a review of `subject`, whose change must be measured.
    pub(crate) fn conclude(&self, subject: Subject, mut replies: Replies) -> Result<NewReview> {
        replies.answer_from = subject.file.answer_from();
        let name = match (&*self.reviewer, replies.reports.first()) {
            ("", Some((_, report))) => report.format.as_str(),
            ("", None) => {
                return Err(Error::input("the reviewer's name is missing")
                    .with_hint("give it with --reviewer NAME"));
            }
            (name, _) => checked_name("the reviewer's name", name)?,
        };
        let reviewer = Reviewer::named(ReviewerKind::External, name);
        let mut started = subject.start(Purpose::External, &reviewer);
        started.reference = reference_digest(self.reference.as_deref())?;
        started.text.reference.clone_from(&self.reference);
        Ok(begin_and_conclude(started, replies))
    }

    pub(crate) fn events(&self, new: NewReview) -> Vec<Draft> {
        let events = new.unrecorded.into_iter().chain(new.review.events());
        events.map(|event| event.at(self.at)).collect()
    }
}
