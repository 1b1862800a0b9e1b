use serde_json::Value;

use super::*;

macro_rules! bodies {
    ($($type:ident = $name:literal, critical: $critical:literal;)*) => {
        /// What an event says, in the form that this release works with.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Body {
            $(#[doc = concat!("`", $name, "`")] $type(Box<$type>),)*
        }

        $(impl From<$type> for Body {
            fn from(body: $type) -> Self {
                Self::$type(Box::new(body))
            }
        })*

        impl Body {
            /// Every `type` that this release can read.
            pub const KINDS: &'static [&'static str] = &[$($name),*];

            /// The envelope's `type`.
            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$type(_) => $name,)*
                }
            }

            /// The envelope's `version`.
            ///
            /// It is 2 only where a reader of version 1 would take the event for something else.
            pub fn version(&self) -> u32 {
                match self {
                    Self::ReviewStarted(started) if started.purpose == Purpose::Check => 2,
                    Self::FindingRaised(raised) if raised.noted => 2,
                    Self::ReviewConcluded(concluded) if concluded.not_shown.iter().any(|it| it.cause == NotShownCause::Policy) => 2,
                    _ => 1,
                }
            }

            /// Whether an audit could be wrong for not understanding this event.
            pub fn is_critical(&self) -> bool {
                match self {
                    Self::ReviewStarted(started) if started.check.as_ref().is_some_and(|run| run.to_answer == 0) => false,
                    Self::FindingRaised(raised) if raised.noted => false,
                    $(Self::$type(_) => $critical,)*
                }
            }

            /// The envelope's `data` and its `text`, still without a salt.
            #[doc(hidden)]
            pub fn encode(&self) -> serde_json::Result<(Value, Value)> {
                match self {
                    $(Self::$type(body) => {
                        Ok((serde_json::to_value(body)?, serde_json::to_value(&body.text)?))
                    })*
                }
            }

            /// Reads stored JSON. `None` is an event that this release cannot read.
            #[doc(hidden)]
            pub fn decode(kind: &str, version: u32, data: &str, text: &str) -> Option<Self> {
                match kind {
                    $($name => {
                        let mut body: $type = serde_json::from_str(data).ok()?;
                        // Erasing words must never erase the facts beside them.
                        body.text = serde_json::from_str(text).unwrap_or_default();
                        Some(Self::from(body)).filter(|body| body.version() == version)
                    })*
                    _ => None,
                }
            }
        }
    };
}

bodies! {
    ReviewStarted = "review_started", critical: true;
    AttemptFailed = "attempt_failed", critical: false;
    ReviewConcluded = "review_concluded", critical: true;
    FindingRaised = "finding_raised", critical: true;
    FindingSettled = "finding_settled", critical: true;
    FindingsFollowed = "findings_followed", critical: false;
    DispositionRecorded = "disposition_recorded", critical: true;
    CommitRefused = "commit_refused", critical: false;
    CommitAllowed = "commit_allowed", critical: true;
    CommitLanded = "commit_landed", critical: true;
    CommitRewritten = "commit_rewritten", critical: true;
    CommitSeen = "commit_seen", critical: false;
    CommitWaived = "commit_waived", critical: true;
    CommitApproved = "commit_approved", critical: false;
    FindingRuled = "finding_ruled", critical: true;
    EscapeRecorded = "escape_recorded", critical: false;
    EscapeWithdrawn = "escape_withdrawn", critical: false;
    ResponsesImported = "responses_imported", critical: false;
    PullRequestImported = "pull_request_imported", critical: false;
    AgentRefused = "agent_refused", critical: false;
    AgentUnreviewed = "agent_unreviewed", critical: false;
    BeliefAdded = "belief_added", critical: false;
    BeliefImported = "belief_imported", critical: false;
    BeliefMarked = "belief_marked", critical: false;
    EdgeSet = "edge_set", critical: false;
    FeedbackGiven = "feedback_given", critical: false;
    ReasonCalled = "reason_called", critical: false;
    WorkerFinished = "worker_finished", critical: false;
    UpdateDismissed = "update_dismissed", critical: false;
    ChainSigned = "chain_signed", critical: false;
    TextRedacted = "text_redacted", critical: false;
}
