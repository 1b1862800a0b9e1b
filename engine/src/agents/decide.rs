//! The rules that apply only at an agent's tool call.

use std::collections::BTreeSet;

use docket_events::log::Draft;
use docket_events::{
    AgentRefused, AgentRule, AgentText, AgentUnreviewed, Body, Digest, Outcome, Purpose, new,
};
use docket_projections::{Review, Stored};

use super::protocol::ToolCall;
use crate::git::CommitId;
use crate::text::mask;

/// A command can carry whole files, which the log does not keep.
const RECORDED_CHARS_MAX: usize = 2_000;

/// An agent's command line, and where it would run.
pub struct Command<'a> {
    pub call: &'a ToolCall,
    pub line: &'a str,
    pub worktree: String,
    /// The commit that is checked out.
    pub head: Option<CommitId>,
}

/// An event for the log, and the refusal that it records if it is one.
pub struct Decided {
    pub event: Draft,
    pub refusal: Option<AgentRefused>,
}

impl Command<'_> {
    /// The same for the same words, in the same folder, on the same commit.
    pub fn digest(&self) -> Digest {
        let dir = self.call.dir.as_os_str().as_encoded_bytes();
        let head = self.head.as_deref().unwrap_or_default();
        Digest::of([self.line.as_bytes(), dir, head.as_bytes()].join(&0))
    }

    /// Refuses it under `rule`, perhaps on account of a flagged review.
    pub fn refuse(&self, rule: AgentRule, detail: String, review: Option<&Review>) -> Decided {
        let findings = review.iter().flat_map(|review| &review.findings);
        let refused = new!(AgentRefused {
            rule,
            command: self.digest(),
            review: review.map(|review| review.id),
            questions: Vec::from_iter(BTreeSet::from_iter(
                findings.filter_map(|finding| finding.question)
            )),
            agent_run: self.call.run.clone(),
            worktree: self.worktree.clone(),
            text: self.text(detail),
        });
        Decided {
            event: Draft::new(refused.clone()),
            refusal: Some(refused),
        }
    }

    /// A commit that nothing will review is paused once. `earlier` are the events about its digest.
    pub fn unpredictable(&self, why: String, earlier: &[Stored]) -> Decided {
        let command = self.digest();
        let was_paused = earlier.iter().any(|stored| match &stored.body {
            Some(Body::AgentRefused(it)) => {
                (it.command, it.rule) == (command, AgentRule::Unpredictable)
            }
            _ => false,
        });
        if !was_paused {
            return self.refuse(AgentRule::Unpredictable, why, None);
        }
        let event = Draft::new(new!(AgentUnreviewed {
            command,
            agent_run: self.call.run.clone(),
            worktree: self.worktree.clone(),
            text: self.text(why),
        }));
        Decided {
            event,
            refusal: None,
        }
    }

    fn text(&self, detail: String) -> AgentText {
        // Masking first keeps a credential from being cut into something unrecognisable.
        let mut command = mask(self.line).into_owned();
        if let Some((limit, _)) = command.char_indices().nth(RECORDED_CHARS_MAX) {
            // Half a word could be most of a secret, and `redact` finds only whole ones.
            let kept = command
                .get(..limit)
                .and_then(|kept| kept.rfind(char::is_whitespace));
            command.truncate(kept.unwrap_or_default());
        }
        new!(AgentText { command, detail })
    }
}

/// The latest of a change's `own` gate reviews, if it was flagged and has not landed.
pub fn flagged_review(own: Vec<Review>) -> Option<Review> {
    let has_ended = |review: &Review| !matches!(review.outcome, None | Some(Outcome::Interrupted));
    let latest =
        (own.into_iter()).rfind(|review| review.purpose == Purpose::Gate && has_ended(review));
    latest.filter(|review| review.outcome == Some(Outcome::Flagged) && review.commit.is_none())
}
