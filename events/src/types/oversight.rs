use uuid::Uuid;

use crate::{Change, ReasonText};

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
