use uuid::Uuid;

use crate::{Change, Entry};

words! {
    /// What the log can show about a commit.
    Coverage {
        /// No record.
        Unknown = "unknown",
        /// This very commit passed the gate, or was reviewed after landing or elsewhere.
        Reviewed = "reviewed",
        /// A merge that adds nothing of its own.
        Merge = "merge",
        /// The same patch as reviewed commits.
        Carried = "carried",
        /// Someone vouched for it afterwards.
        Waived = "waived",
        /// Rewritten from reviewed commits, but the patch differs.
        Changed = "changed",
        /// Seen landing without the gate.
        Ungated = "ungated",
    }
}

records! {
    /// Git made a commit.
    pub struct CommitLanded {
        /// The commit's id.
        pub commit: String,
        /// The email address of its author.
        pub author: String,
        /// The worktree: empty for the main one, else git's name for it.
        pub worktree: String,
        /// What it changes.
        pub change: Change,
        /// For a merge, the files that both sides changed: from the first parent to the merge.
        pub both_sides: Vec<Entry>,
        /// `reviewed`, `merge` or `ungated`.
        pub coverage: Coverage,
        /// The gate review that let it through.
        pub review: Option<Uuid>,
        /// Whether a later hook changed the message after the reviewer saw it.
        pub message_changed: bool,
        /// Earlier attempts at this commit, which never landed.
        pub attempts: Vec<Uuid>,
        /// Reviews of this very diff, when it landed without the gate.
        pub bypassed: Vec<Uuid>,
        /// The words.
        #[serde(skip)]
        pub text: LandedText,
    }

    /// The words of [`CommitLanded`].
    #[serde(default)]
    pub struct LandedText {
        /// The first line of the commit's message.
        pub subject: String,
    }
}
