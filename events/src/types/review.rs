use std::collections::BTreeMap;

use uuid::Uuid;

use crate::{Answer, Change, Digest, Double, QuestionId, Verdict};

words! {
    /// Why a review was made.
    Purpose {
        /// For the gate, before the commit exists.
        Gate = "gate",
        /// After the commit landed.
        Landed = "landed",
        /// Elsewhere, and recorded here.
        External = "external",
        /// Of a plan, not a commit.
        Plan = "plan",
        /// To compare reviewers.
        Trial = "trial",
        /// A tool's run, which adds findings but covers no commit.
        Check = "check",
    }
}

impl Purpose {
    /// Whether such reviews are listed and counted, and their findings bear on commits.
    pub fn is_on_ledger(self) -> bool {
        !matches!(self, Self::Plan | Self::Trial)
    }
}

words! {
    /// How a review ended.
    Outcome {
        /// Every attempt failed.
        Unreviewed = "unreviewed",
        /// Every question passed.
        Clean = "clean",
        /// None failed; some are N/A or unanswered, or files went unread.
        Unsettled = "unsettled",
        /// Some failed, or the verdict is FLAGS.
        Flagged = "flagged",
        /// The process was stopped mid-review.
        Interrupted = "interrupted",
    }
}

words! {
    /// What sort of reviewer answered.
    ReviewerKind {
        /// A shell command.
        Command = "command",
        /// Docket's own rules.
        Builtin = "builtin",
        /// A model client or API that Docket knows by name.
        Preset = "preset",
        /// Whoever made a review elsewhere.
        External = "external",
    }
}

words! {
    /// The form in which a reviewer or a tool gave its findings.
    ReportFormat {
        /// Answers to the questions, as text or as JSON.
        Text = "text",
        /// SARIF 2.1.0.
        Sarif = "sarif",
        /// Reviewdog's diagnostic format, as one object.
        Rdjson = "rdjson",
        /// The same, with one diagnostic on each line.
        Rdjsonl = "rdjsonl",
        /// A GitLab Code Quality report.
        Gitlab = "gitlab",
        /// Codex's review JSON.
        Codex = "codex",
        /// CodeRabbit's agent stream.
        Coderabbit = "coderabbit",
        /// GitHub's review comments, as its REST API lists them.
        Github = "github",
    }
}

impl ReportFormat {
    /// Whether it comes from a check, which adds findings but covers no commit.
    pub fn is_check(self) -> bool {
        !matches!(self, Self::Text | Self::Codex | Self::Coderabbit)
    }
}

words! {
    /// Why one run of the reviewer gave no review.
    FailureCause {
        /// Its text had neither an answer nor a verdict.
        NoAnswer = "no_answer",
        /// It exited with a status other than 0, died of a signal, or is a server that gave an error.
        Exit = "exit",
        /// It outlasted `docket.timeout`.
        Timeout = "timeout",
        /// It printed more than the limit, or the prompt was too long for it.
        TooLong = "too_long",
        /// It could not be started or reached.
        NotStarted = "not_started",
    }
}

words! {
    /// Why a changed file's content was not put before the reviewer.
    NotShownCause {
        /// It is not text.
        Binary = "binary",
        /// Git LFS keeps it, and the commit holds only a pointer.
        Lfs = "lfs",
        /// It is a commit of another repository.
        Submodule = "submodule",
        /// The team's policy spares the reviewer this path.
        Policy = "policy",
        /// It is too large.
        Size = "size",
    }
}

records! {
    /// A changed file that the reviewer was told of, but not shown.
    #[derive(Eq, PartialOrd, Ord)]
    pub struct NotShown {
        /// Its path.
        pub path: String,
        /// Why it was not shown.
        pub cause: NotShownCause,
    }

    /// A review was asked for. This event's id is the review's id.
    pub struct ReviewStarted {
        /// Why it was asked for.
        pub purpose: Purpose,
        /// SHA-256 over the change, the message and the declared context.
        pub key: Digest,
        /// The commit under review, if it exists already.
        pub commit: Option<String>,
        /// The email address of the change's author.
        pub author: String,
        /// That of its committer, if the commit exists and that is someone else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
        pub committer: Option<String>,
        /// The worktree: empty for the main one, else git's name for it.
        pub worktree: String,
        /// What was reviewed. Empty for a plan.
        pub change: Change,
        /// SHA-256 of the message as the reviewer saw it.
        pub message_digest: Digest,
        /// The files declared with `Review-Context:`.
        pub context: Vec<ContextFile>,
        /// What sort of reviewer was asked.
        pub reviewer_kind: ReviewerKind,
        /// SHA-256 of the reviewer's name or command, before masking.
        pub reviewer_digest: Digest,
        /// The model that a preset was told to use.
        pub model: Option<String>,
        /// The questions, in the order asked.
        pub asked: Vec<QuestionId>,
        /// Those of them that are about the message.
        pub about_message: Vec<QuestionId>,
        /// SHA-256 of the questions' labels and wording.
        pub questions_digest: Digest,
        /// Digests of the responses that the message held before the review ran.
        pub early_responses: Vec<Digest>,
        /// The `unreviewed` review that this one tries once more.
        pub retry_of: Option<Uuid>,
        /// The coding agent's own id for its run.
        pub agent_run: Option<String>,
        /// SHA-256 of the caller's `--ref`, which makes recording idempotent.
        pub reference: Option<Digest>,
        /// The earlier findings that the commit claims to fix, by the question that asks if it does.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub claims: BTreeMap<QuestionId, Uuid>,
        /// For a check, the run that it comes from. The event then has version 2.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub check: Option<CheckRun>,
        /// The words.
        #[serde(skip)]
        pub text: ReviewStartedText,
    }

    /// The words of [`ReviewStarted`].
    #[serde(default)]
    pub struct ReviewStartedText {
        /// The reviewer's name or command.
        pub reviewer: String,
        /// The message, or the plan, as the reviewer saw it.
        pub message: String,
        /// The wording of each question.
        pub questions: BTreeMap<QuestionId, String>,
        /// The text of each finding that the commit claims to fix.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        pub claimed: BTreeMap<QuestionId, String>,
        /// The caller's `--ref`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reference: Option<String>,
    }

    /// One run of a tool. Over a range, several commits each have a check from the same run.
    pub struct CheckRun {
        /// The commit that the tool ran on. The places of the findings are in that version.
        pub ran_on: String,
        /// The tool's name, if its report gives one.
        pub tool: Option<String>,
        /// What tells it from the tool's runs over other things.
        pub category: Option<String>,
        /// How many results the run had, on any line.
        pub results: u32,
        /// How many of this check's findings need an answer. If none does, the event is not critical.
        pub to_answer: u32,
    }

    /// What a reviewer used. Each figure is none unless it was reported, or a price was set.
    #[derive(Copy)]
    pub struct Usage {
        /// The tokens of the prompts, cached or not.
        pub input_tokens: Option<u64>,
        /// The tokens of the replies, with any reasoning.
        pub output_tokens: Option<u64>,
        /// In US dollars.
        pub cost_usd: Option<Double>,
    }

    /// A file that the reviewer got beside the diff.
    pub struct ContextFile {
        /// Its path in the commit's tree.
        pub path: String,
        /// Its blob id.
        pub id: String,
    }

    /// One run of the reviewer gave no review.
    pub struct AttemptFailed {
        /// The review that it was run for.
        pub review: Uuid,
        /// Which part of the diff, from 1.
        pub part: u32,
        /// Which try at that part, from 1.
        pub attempt: u32,
        /// What went wrong.
        pub cause: FailureCause,
        /// How long it ran.
        pub duration_ms: u64,
        /// The words.
        #[serde(skip)]
        pub text: AttemptFailedText,
    }

    /// The words of [`AttemptFailed`].
    #[serde(default)]
    pub struct AttemptFailedText {
        /// The cause in a sentence, with the end of the reviewer's standard error.
        pub detail: String,
        /// What the reviewer printed.
        pub output: String,
    }

    /// A review ended.
    pub struct ReviewConcluded {
        /// The review.
        pub review: Uuid,
        /// How it ended.
        pub outcome: Outcome,
        /// The worst answer to each question that every part answered, or that any part failed.
        pub answers: BTreeMap<QuestionId, Answer>,
        /// The worst verdict of any part.
        pub verdict: Option<Verdict>,
        /// The n of `FLAGS (n)`, summed over the parts.
        pub declared: Option<u32>,
        /// Questions answered N/A or not at all.
        pub unsettled: Vec<QuestionId>,
        /// Paths that the reviewer did not read whole.
        pub unread: Vec<String>,
        /// The files that were only named. Those that may hide code are in `unread` too.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub not_shown: Vec<NotShown>,
        /// The form of the reply, unless it answers the questions.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub format: Option<ReportFormat>,
        /// SHA-256 of each prompt sent.
        pub prompts: Vec<Digest>,
        /// Lines added plus lines removed.
        pub lines_changed: u64,
        /// How long the review took, if that is known.
        pub duration_ms: Option<u64>,
        /// What the reviewer used, over all its parts and attempts, if any of that is known.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub usage: Option<Usage>,
        /// The words.
        #[serde(skip)]
        pub text: ReviewConcludedText,
    }

    /// The words of [`ReviewConcluded`].
    #[serde(default)]
    pub struct ReviewConcludedText {
        /// The reviewer's whole text for each part that it answered.
        pub parts: Vec<String>,
    }
}

impl Usage {
    /// The sum of several runs. It has only the figures that every one of them has.
    pub fn total(runs: impl IntoIterator<Item = Self>) -> Self {
        let add = |one: Option<u64>, other: Option<u64>| one?.checked_add(other?);
        let both = |one: Self, other: Self| Self {
            input_tokens: add(one.input_tokens, other.input_tokens),
            output_tokens: add(one.output_tokens, other.output_tokens),
            cost_usd: (one.cost_usd.zip(other.cost_usd))
                .map(|(one, other)| Double(one.0 + other.0))
                .filter(|sum| sum.0.is_finite()),
        };
        runs.into_iter().reduce(both).unwrap_or_default()
    }
}
