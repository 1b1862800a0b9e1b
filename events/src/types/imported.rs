use crate::{Digest, Disposition, QuestionId};

words! {
    /// One kind of step in a pull request's thread.
    ThreadKind {
        /// A comment or a notice. Never a verdict.
        Comment = "comment",
        /// Someone claimed the review.
        Claimed = "claimed",
        /// Someone released their claim.
        Released = "released",
        /// A verdict for a head.
        Approved = "approved",
        /// A verdict against a head.
        ChangesRequested = "changes_requested",
    }
}

records! {
    /// The `Review-Response:` lines of a commit that Docket did not gate.
    pub struct ResponsesImported {
        /// The commit.
        pub commit: String,
        /// The email address of its author.
        pub author: String,
        /// What its message says.
        pub responses: Vec<MessageResponse>,
        /// The words.
        #[serde(skip)]
        pub text: ResponsesText,
    }

    /// A response that is known from a commit message only.
    pub struct MessageResponse {
        /// The question that it names.
        pub question: Option<QuestionId>,
        /// Its answer; none if it says `fixed`.
        pub disposition: Option<Disposition>,
    }

    /// The words of [`ResponsesImported`].
    #[serde(default)]
    pub struct ResponsesText {
        /// The reason of each response, in order.
        pub reasons: Vec<String>,
    }

    /// A pull request, as its forge described it. A later import replaces an earlier one.
    pub struct PullRequestImported {
        /// Its number.
        pub number: u64,
        /// SHA-256 of what was read, so that importing twice adds nothing.
        pub digest: Digest,
        /// The forge's word for its state.
        pub state: String,
        /// Its author's login.
        pub author: Option<String>,
        /// Its last head.
        pub head: Option<String>,
        /// Its commits.
        pub commits: Vec<String>,
        /// Lines added.
        pub additions: Option<u64>,
        /// Lines removed.
        pub deletions: Option<u64>,
        /// Files changed.
        pub changed_files: Option<u64>,
        /// When it was merged.
        pub merged_at: Option<String>,
        /// Who merged it.
        pub merged_by: Option<String>,
        /// Whether that was a bot.
        pub merged_by_bot: bool,
        /// The commit that merging made, or moved the base to.
        pub merge_commit: Option<String>,
        /// Its comments and reviews, oldest first.
        pub thread: Vec<ThreadStep>,
        /// The words.
        #[serde(skip)]
        pub text: PullRequestText,
    }

    /// One comment or review of a pull request.
    pub struct ThreadStep {
        /// What it is.
        pub kind: ThreadKind,
        /// The login that posted it.
        pub by: Option<String>,
        /// The name in a claim or a release.
        pub name: Option<String>,
        /// When it was posted, or the time in a claim or a release.
        pub at: Option<String>,
        /// The head that a review was of.
        pub commit: Option<String>,
        /// Whether it is a verdict on a head other than the last.
        pub stale: bool,
        /// For an approval, the `reference` of the `commit_approved` events that it gives.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub reference: Option<Digest>,
    }

    /// The words of [`PullRequestImported`].
    #[serde(default)]
    pub struct PullRequestText {
        /// Its title.
        pub title: String,
        /// Its address.
        pub url: String,
        /// Its description.
        pub body: String,
        /// The text of each step of the thread, in order.
        pub thread: Vec<String>,
    }
}
