use uuid::Uuid;

use crate::{Change, Digest, ReasonText};

words! {
    /// An independent judgement of a finding.
    Ruling {
        /// The finding was right.
        Upheld = "upheld",
        /// The finding was wrong.
        Overturned = "overturned",
    }
}

records! {
    /// A person other than the author judged a finding.
    pub struct FindingRuled {
        /// The review that raised the finding.
        pub review: Uuid,
        /// The finding.
        pub finding: Uuid,
        /// The judgement.
        pub ruling: Ruling,
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }

    /// A person approved a commit, or took that back.
    pub struct CommitApproved {
        /// The commit.
        pub commit: String,
        /// What it changes. With this, the approval follows the change into a squash or a rebase.
        pub change: Change,
        /// The approver's account on a forge, whose word the actor passes on. None if it is the actor.
        pub account: Option<String>,
        /// That account's email address, if the forge gives it.
        pub email: Option<String>,
        /// SHA-256 of what tells the forge's review from all others.
        pub reference: Option<Digest>,
        /// Whether this takes back the same approver's approval with the same reference.
        pub withdrawn: bool,
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }

    /// A person vouched for a commit after it landed.
    pub struct CommitWaived {
        /// The commit.
        pub commit: String,
        /// What it changes. With this, the waiver follows the change into a squash or a rebase.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub change: Option<Change>,
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }
}
