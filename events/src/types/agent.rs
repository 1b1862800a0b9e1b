use uuid::Uuid;

use crate::{Digest, QuestionId};

words! {
    /// A rule that applies only at a coding agent's tool call.
    AgentRule {
        /// The change cannot be predicted and no git hook will review it, so it is paused once.
        Unpredictable = "unpredictable",
        /// The command skips the hooks, or overrides a setting that the gate depends on.
        SkipsHooks = "skips_hooks",
        /// A response was given with `--trailer`.
        ResponseInTrailer = "response_in_trailer",
        /// A flagged change was retried with a message that cannot be seen.
        MessageNotVisible = "message_not_visible",
        /// The command is one that only a person may give.
        ForPeople = "for_people",
    }
}

records! {
    /// A coding agent's command was stopped before it ran.
    pub struct AgentRefused {
        /// The rule that stopped it.
        pub rule: AgentRule,
        /// SHA-256 over the command, its directory and the commit that was checked out.
        pub command: Digest,
        /// The flagged review that the refusal rests on, if any.
        pub review: Option<Uuid>,
        /// The questions that the refusal names.
        pub questions: Vec<QuestionId>,
        /// The agent's own id for its run.
        pub agent_run: Option<String>,
        /// The worktree: empty for the main one, else git's name for it.
        pub worktree: String,
        /// The words.
        #[serde(skip)]
        pub text: AgentText,
    }

    /// A coding agent's command was let through after its pause, and nothing reviewed its commit.
    pub struct AgentUnreviewed {
        /// The `command` of the refusal that paused it.
        pub command: Digest,
        /// The agent's own id for its run.
        pub agent_run: Option<String>,
        /// The worktree: empty for the main one, else git's name for it.
        pub worktree: String,
        /// The words.
        #[serde(skip)]
        pub text: AgentText,
    }

    /// The words of [`AgentRefused`] and [`AgentUnreviewed`].
    #[serde(default)]
    pub struct AgentText {
        /// The start of the command.
        pub command: String,
        /// The words that broke the rule, or why the change could not be predicted.
        pub detail: String,
    }
}
