use uuid::Uuid;

use crate::{Digest, Label, NoText, QuestionId, ReasonText};

words! {
    /// Where a finding stands.
    Status {
        /// Nobody has answered it.
        Open = "open",
        /// The author disagrees.
        Disputed = "disputed",
        /// The author agrees, and lands the change anyway.
        Accepted = "accepted",
        /// A later attempt or commit changed what was flagged, and the problem was gone.
        Fixed = "fixed",
        /// A later attempt passed, though only the message or blank lines changed.
        Reworded = "reworded",
        /// The same problem came back; the later finding takes this one's place.
        Repeated = "repeated",
        /// It is a remark that needs no answer.
        Noted = "noted",
    }
}

words! {
    /// How much a finding matters, from most to least.
    Severity {
        /// It must not ship.
        Critical = "critical",
        /// A serious fault.
        High = "high",
        /// A fault.
        Medium = "medium",
        /// A small fault.
        Low = "low",
        /// A remark.
        Note = "note",
    }
}

words! {
    /// An author's answer to a finding.
    Disposition {
        /// The finding is wrong.
        Disputed = "disputed",
        /// The finding is right, and the change lands anyway.
        Accepted = "accepted",
    }
}

words! {
    /// What a later attempt showed about an open finding.
    Settlement {
        /// The same problem came back.
        Repeated = "repeated",
        /// The problem is gone, and what it is about changed.
        Fixed = "fixed",
        /// The problem is gone, though only the message or blank lines changed.
        Reworded = "reworded",
    }
}

words! {
    /// What a later commit means for a finding that has landed.
    FollowUp {
        /// It claims to fix the finding, and nobody has said whether it does.
        Claimed = "claimed",
        /// A review, a run of the same tool or a person says that it fixes the finding.
        Fixed = "fixed",
        /// It claims to fix the finding, and a review says that it does not.
        Refuted = "refuted",
        /// It changed the line, and has a finding of its own for the same problem.
        Repeated = "repeated",
    }
}

words! {
    /// How a disposition reached the log.
    Via {
        /// Through `docket respond`, a batch or the library.
        Command = "command",
        /// In the commit message, through the gate.
        Message = "message",
    }
}

impl From<Disposition> for Status {
    fn from(disposition: Disposition) -> Self {
        match disposition {
            Disposition::Disputed => Self::Disputed,
            Disposition::Accepted => Self::Accepted,
        }
    }
}

impl From<Settlement> for Status {
    fn from(settlement: Settlement) -> Self {
        match settlement {
            Settlement::Repeated => Self::Repeated,
            Settlement::Fixed => Self::Fixed,
            Settlement::Reworded => Self::Reworded,
        }
    }
}

records! {
    /// A review flagged something. This event's id is the finding's id.
    pub struct FindingRaised {
        /// The review.
        pub review: Uuid,
        /// The question that failed; none for a problem outside the questions.
        pub question: Option<QuestionId>,
        /// What a response calls it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub label: Option<Label>,
        /// The file, from the top of the repository.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub path: Option<String>,
        /// The first line, from 1, in the version that was reviewed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub line: Option<u32>,
        /// The last line.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub end_line: Option<u32>,
        /// How much it matters.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub severity: Option<Severity>,
        /// The tool's own id for the check.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub rule: Option<String>,
        /// The earlier finding that showed its author this problem, at this place.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub repeats: Option<Uuid>,
        /// Whether it needs no answer. If so, the event has version 2.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub noted: bool,
        /// The words.
        #[serde(skip)]
        pub text: FindingText,
    }

    /// The words of [`FindingRaised`].
    #[serde(default)]
    pub struct FindingText {
        /// The reviewer's lines.
        pub finding: String,
    }

    /// A later gate review settled an open finding.
    pub struct FindingSettled {
        /// The review that raised the finding.
        pub review: Uuid,
        /// The finding.
        pub finding: Uuid,
        /// What became of it.
        pub settlement: Settlement,
        /// The later review.
        pub by_review: Uuid,
        /// For `repeated`, the finding that takes its place.
        pub successor: Option<Uuid>,
        /// Whether the two diffs differ, but only in blank lines.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub blank_lines_only: bool,
        /// No words.
        #[serde(skip)]
        pub text: NoText,
    }

    /// A later commit bears on findings that have landed.
    pub struct FindingsFollowed {
        /// The review that raised the findings.
        pub review: Uuid,
        /// The findings.
        pub findings: Vec<Uuid>,
        /// What the commit means for them.
        pub follow_up: FollowUp,
        /// The later commit.
        pub commit: String,
        /// The review or check that says so; none if the event's actor does.
        pub by_review: Option<Uuid>,
        /// The account on a forge whose word the actor passes on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub account: Option<String>,
        /// No words.
        #[serde(skip)]
        pub text: NoText,
    }

    /// Someone answered a finding.
    pub struct DispositionRecorded {
        /// The review that raised the finding.
        pub review: Uuid,
        /// The finding.
        pub finding: Uuid,
        /// The answer.
        pub disposition: Disposition,
        /// How it was given.
        pub via: Via,
        /// Whether it was written before the review ran.
        pub preempted: bool,
        /// SHA-256 of the caller's `ref`, which makes recording idempotent.
        pub reference: Option<Digest>,
        /// The account on a forge whose word the actor passes on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub account: Option<String>,
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }
}
