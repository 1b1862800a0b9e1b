//! Ties a new commit to its review, by content.

use docket_events::log::Draft;
use docket_events::{Change, CommitLanded, Coverage, Digest, LandedText, new};
use docket_projections::{Finding, Review};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::audit::decide::{is_external_review_of, is_message_as_reviewed};
use crate::git::{CommitObject, Delta};
use crate::review::decide::judge_claim;
use crate::text::mask;

const SUBJECT_CHARS_MAX: usize = 500;

/// What the gate let through.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Allowed {
    pub review: Uuid,
    pub diff: Digest,
}

/// What git and the record show of a commit that has just been made.
pub struct Landed<'a> {
    pub commit: &'a CommitObject,
    pub delta: &'a Delta,
    /// The change as it is recorded, with its line sum.
    pub change: Change,
    pub worktree: String,
    /// The review under which the gate let this very diff through.
    pub passed: Option<Review>,
    /// This worktree's tries at the commit, which have not landed.
    pub attempts: Vec<Review>,
    /// Every review of its diff.
    pub of_diff: Vec<Review>,
}

pub fn landing(landed: Landed) -> Draft {
    let (commit, review) = (landed.commit, landed.passed.as_ref().map(|it| it.id));
    let (mut attempts, mut same_diff) = (Vec::new(), Vec::new());
    for attempt in landed.attempts {
        if review.is_none() && attempt.record.started.change.diff == landed.change.diff {
            // Its findings have landed unanswered, and no later attempt may settle them.
            same_diff.push(attempt.id);
        } else if review != Some(attempt.id) && attempt.attempt_of.is_none() {
            attempts.push(attempt.id);
        }
    }
    let unclaimed = landed.of_diff.iter().filter(|it| it.commit.is_none());
    let external = unclaimed.filter(|it| is_external_review_of(it, commit));
    same_diff.extend(external.map(|it| it.id));
    // Masking first keeps a credential from being cut into something unrecognisable.
    let subject = mask(commit.subject());
    let subject = subject.chars().take(SUBJECT_CHARS_MAX).collect();
    Draft::new(new!(CommitLanded {
        commit: commit.id.to_string(),
        author: commit.author.clone(),
        worktree: landed.worktree,
        change: landed.change,
        coverage: match review {
            Some(_) => Coverage::Reviewed,
            None if landed.delta.is_plain_merge() => Coverage::Merge,
            None => Coverage::Ungated,
        },
        review,
        message_changed: (landed.passed).is_some_and(|it| !is_message_as_reviewed(&it, commit)),
        attempts,
        same_diff,
        text: new!(LandedText { subject }),
    }))
}

/// What the landing of `commit` means for the findings that it claims to fix.
pub fn claims(claimed: &[Finding], commit: &str, passed: Option<&Review>) -> Vec<Draft> {
    // A rebase copies the claim without the gate, and must not revive one that a review refuted.
    let is_new = |finding: &&Finding| passed.is_some() || finding.record.followed.is_empty();
    let new = claimed.iter().filter(is_new);
    new.map(|finding| judge_claim(finding, commit, passed))
        .collect()
}
