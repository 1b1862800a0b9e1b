use uuid::Uuid;

use crate::ReasonText;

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
        /// The words.
        #[serde(skip)]
        pub text: ReasonText,
    }
}
