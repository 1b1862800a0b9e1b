use uuid::Uuid;

use crate::{Digest, NoText, QuestionId, ReasonText};

words! {
    /// Where a finding stands.
    Status {
        /// Nobody has answered it.
        Open = "open",
        /// The author disagrees.
        Disputed = "disputed",
        /// The author agrees, and lands the change anyway.
        Accepted = "accepted",
        /// A later attempt changed what was flagged, and passed.
        Fixed = "fixed",
        /// A later attempt passed, though only the message changed.
        Reworded = "reworded",
        /// A later attempt failed the same question; its finding takes this one's place.
        Repeated = "repeated",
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
        /// The question fails again.
        Repeated = "repeated",
        /// The question passes, and what it is about changed.
        Fixed = "fixed",
        /// The question passes, though only the message changed.
        Reworded = "reworded",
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
        /// The question that failed; none for FLAGS without a readable FAIL.
        pub question: Option<QuestionId>,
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
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }
}
