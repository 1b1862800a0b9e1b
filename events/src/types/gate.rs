use uuid::Uuid;

use crate::{Digest, QuestionId};

words! {
    /// Why the gate did not let a commit through.
    Refusal {
        /// The first sight of a review that has something to read.
        Paused = "paused",
        /// A finding has no response.
        Unanswered = "unanswered",
        /// A response is not of the required form, or gives no reason.
        Malformed = "malformed",
        /// A response says `fixed`, but the diff is unchanged.
        ClaimedFixed = "claimed_fixed",
        /// The process was stopped mid-review.
        Interrupted = "interrupted",
        /// A `Review-Context:` path cannot be given to the reviewer.
        BadContext = "bad_context",
        /// The parent's `.docket.toml` is broken, and this commit does not mend it.
        BadQuestions = "bad_questions",
        /// A `Review-Fixes:` line names no finding.
        BadFixes = "bad_fixes",
    }
}

records! {
    /// The gate stopped a commit.
    pub struct CommitRefused {
        /// The review that the refusal rests on, if it got that far.
        pub review: Option<Uuid>,
        /// The rule that refused.
        pub refusal: Refusal,
        /// The questions that the refusal names.
        pub questions: Vec<QuestionId>,
        /// Whether the review had ended before this attempt began.
        pub retry: bool,
        /// The words.
        #[serde(skip)]
        pub text: AttemptText,
    }

    /// The gate let a commit through. Git may still fail to make it.
    pub struct CommitAllowed {
        /// The review that the decision rests on.
        pub review: Uuid,
        /// Whether the review had ended before this attempt began.
        pub retry: bool,
        /// Whether earlier attempts had shown the author all that this new review says.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub shown_before: bool,
        /// SHA-256 of the message, if its trailers are not those that the reviewer saw.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub message_digest: Option<Digest>,
        /// The words.
        #[serde(skip)]
        pub text: AttemptText,
    }

    /// The words of an attempt to commit.
    #[serde(default)]
    pub struct AttemptText {
        /// The message as the author wrote it, responses included.
        pub message: String,
        /// The cause of a refusal that rests on no review.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub detail: Option<String>,
    }
}
