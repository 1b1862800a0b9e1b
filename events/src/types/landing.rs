use uuid::Uuid;

use crate::{Change, NoText};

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

words! {
    /// How git said that one commit was made from others.
    Rewrite {
        /// `git rebase`: a pick, reword, squash or fixup.
        Rebase = "rebase",
        /// `git commit --amend`
        Amend = "amend",
        /// `git cherry-pick`
        CherryPick = "cherry_pick",
        /// `git merge --squash`
        Squash = "squash",
    }
}

records! {
    /// Git made a commit from others, and the claim was checked against the content.
    pub struct CommitRewritten {
        /// The new commit.
        pub commit: String,
        /// The commits that it was made from, in the order that they were applied.
        pub sources: Vec<String>,
        /// The operation.
        pub via: Rewrite,
        /// Whether replaying the sources on the commit's parent gave exactly the commit.
        pub same_patch: bool,
        /// No words.
        #[serde(skip)]
        pub text: NoText,
    }

    /// A commit that no hook saw was found on a branch, below one that is on record.
    ///
    /// It covers nothing. It keeps what a proof will need once the branch is deleted.
    pub struct CommitSeen {
        /// The commit's id.
        pub commit: String,
        /// What it changes.
        pub change: Change,
        /// Whether it is a merge that git made without a conflict, with nothing added.
        pub plain_merge: bool,
        /// The commits that it was proven to be the same patch as, in the order that they apply.
        pub sources: Vec<String>,
        /// No words.
        #[serde(skip)]
        pub text: NoText,
    }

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
        /// `reviewed`, `merge` or `ungated`.
        pub coverage: Coverage,
        /// The gate review that let it through.
        pub review: Option<Uuid>,
        /// Whether a later hook changed the message after the reviewer saw it.
        pub message_changed: bool,
        /// Earlier attempts at this commit, which never landed.
        pub attempts: Vec<Uuid>,
        /// Reviews of this very diff that it landed beside: external ones, or ones that it bypassed.
        pub same_diff: Vec<Uuid>,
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
