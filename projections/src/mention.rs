//! The one index: which events mention which things.

use std::ops::RangeInclusive;

use docket_events::{Body, Change, Digest, Edge, Purpose, UpdateRef};
use uuid::Uuid;

use crate::Stored;

/// Something that events can mention, cut down to 64 bits to keep the index small.
///
/// Two things may share a mention, so whoever reads the events checks them again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mention {
    pub(crate) topic: Topic,
    pub(crate) key: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Topic {
    Id,
    Commit,
    Diff,
    GateParent,
    Parent,
    LineSum,
    Reference,
    UnreadableCritical,
    MessageOnly,
    Worktree,
    Belief,
    Edge,
    Resolution,
    CalledOn,
    Signed,
    Redaction,
    CheckedBy,
    PullRequest,
}

impl Mention {
    /// An event by its id, and the later steps of the review or finding that it starts.
    pub fn id(id: Uuid) -> Self {
        Self::new(Topic::Id, id.as_u64_pair().0)
    }

    pub fn commit(commit: &str) -> Self {
        Self::new(Topic::Commit, leading_bits(commit))
    }

    /// The reviews of a diff. All empty diffs are alike, so those are told apart by their parent.
    pub fn diff(change: &Change) -> Self {
        let parent = change.parent().filter(|_| change.entries.is_empty());
        Self::new(
            Topic::Diff,
            change.diff.leading_u64() ^ parent.map_or(0, leading_bits),
        )
    }

    /// The gate reviews made on top of a commit.
    pub fn gate_parent(parent: Option<&str>) -> Self {
        Self::new(Topic::GateParent, parent.map_or(0, leading_bits))
    }

    /// The checks by a reviewer whose run had any result.
    pub fn checked_by(reviewer: &Digest) -> Self {
        Self::new(Topic::CheckedBy, reviewer.leading_u64())
    }

    /// The records of the pull requests that have a number.
    pub fn pull_request(number: u64) -> Self {
        Self::new(Topic::PullRequest, number)
    }

    /// The recorded children of a commit.
    pub fn parent(parent: &str) -> Self {
        Self::new(Topic::Parent, leading_bits(parent))
    }

    /// The recorded commits with a line sum.
    pub fn line_sum(sum: u64) -> Self {
        Self::new(Topic::LineSum, sum)
    }

    /// What was recorded under a caller's reference.
    pub fn reference(reference: &Digest) -> Self {
        Self::new(Topic::Reference, reference.leading_u64())
    }

    /// The critical events that this release cannot read.
    pub fn unreadable_critical() -> Self {
        Self::new(Topic::UnreadableCritical, 0)
    }

    /// The responses that are known from commit messages only.
    pub fn message_only() -> Self {
        Self::new(Topic::MessageOnly, 0)
    }

    /// The landings in one worktree of one store, and what led up to each.
    pub fn worktree(origin: Uuid, name: &str) -> Self {
        Self::new(
            Topic::Worktree,
            Digest::of_parts([origin.as_bytes().as_slice(), name.as_bytes()]).leading_u64(),
        )
    }

    /// Whatever changes a belief.
    pub(crate) fn belief(id: &str) -> Self {
        Self::new(Topic::Belief, Digest::of(id).leading_u64())
    }

    /// Whatever changes an edge.
    pub(crate) fn edge(edge: &Edge) -> Self {
        let parts = [edge.src.as_str(), "\0", &edge.dst, "\0", &edge.kind];
        Self::new(Topic::Edge, Digest::of_parts(parts).leading_u64())
    }

    /// Whatever applies or dismisses an update.
    pub(crate) fn resolution(update: UpdateRef) -> Self {
        Self::new(Topic::Resolution, update.id.as_u64_pair().0)
    }

    /// The calls made while a commit was checked out.
    pub(crate) fn called_on(head: Option<&str>) -> Self {
        Self::new(Topic::CalledOn, head.map_or(0, leading_bits))
    }

    /// The signatures over a chain.
    pub(crate) fn signed(origin: Uuid) -> Self {
        Self::new(Topic::Signed, origin.as_u64_pair().0)
    }

    /// Every redaction.
    pub(crate) fn redaction() -> Self {
        Self::new(Topic::Redaction, 0)
    }

    fn new(topic: Topic, bits: u64) -> Self {
        Self {
            topic,
            key: bits.cast_signed(),
        }
    }
}

pub(crate) fn leading_bits(hex: &str) -> u64 {
    let digits = hex.get(..16).unwrap_or(hex);
    u64::from_str_radix(digits, 16).unwrap_or_default()
}

/// The keys of every id that begins with these hex digits.
pub(crate) fn keys_beginning(hex: &str) -> Option<RangeInclusive<i64>> {
    if hex.is_empty() || !hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    // The first digit fixes the sign, so the range never wraps.
    let bound = |padded: String| leading_bits(&padded).cast_signed();
    Some(bound(format!("{hex:0<16}"))..=bound(format!("{hex:f<16}")))
}

/// Everything that an event is indexed under.
pub(crate) fn mentions(stored: &Stored) -> Vec<Mention> {
    let mut found = vec![Mention::id(stored.event.id)];
    found.extend(stored.reviews().into_iter().map(Mention::id));
    found.extend(stored.findings().iter().copied().map(Mention::id));
    found.extend(stored.commits().into_iter().map(Mention::commit));
    found.extend(stored.beliefs().into_iter().map(Mention::belief));
    found.extend(stored.call().map(Mention::id));
    found.extend(stored.escape().map(Mention::id));
    found.extend(stored.resolves().map(Mention::resolution));
    if let Some((_, change)) = stored.recorded_change() {
        found.extend(change.parent().map(Mention::parent));
        found.push(Mention::line_sum(leading_bits(&change.line_sum)));
    }
    match &stored.body {
        Some(Body::ReviewStarted(started)) => {
            found.push(Mention::diff(&started.change));
            if started.purpose == Purpose::Gate {
                found.push(Mention::gate_parent(started.change.parent()));
            }
            if started.check.as_ref().is_some_and(|run| run.results > 0) {
                found.push(Mention::checked_by(&started.reviewer_digest));
            }
            if started.purpose == Purpose::Plan {
                found.push(Mention::worktree(stored.event.origin, &started.worktree));
            }
            found.extend(started.reference.as_ref().map(Mention::reference));
        }
        Some(Body::CommitLanded(landed)) => {
            found.push(Mention::worktree(stored.event.origin, &landed.worktree));
        }
        Some(Body::DispositionRecorded(recorded)) => {
            found.extend(recorded.reference.as_ref().map(Mention::reference));
        }
        Some(Body::CommitApproved(approved)) => {
            found.extend(approved.reference.as_ref().map(Mention::reference));
        }
        Some(Body::PullRequestImported(request)) => {
            found.push(Mention::pull_request(request.number))
        }
        Some(Body::AgentRefused(refused)) => found.push(Mention::reference(&refused.command)),
        Some(Body::ResponsesImported(_)) => found.push(Mention::message_only()),
        Some(Body::ChainSigned(signed)) => found.push(Mention::signed(signed.origin)),
        Some(Body::TextRedacted(_)) => found.push(Mention::redaction()),
        Some(Body::EdgeSet(set)) => found.push(Mention::edge(&set.edge)),
        Some(Body::ReasonCalled(called)) => {
            found.push(Mention::worktree(stored.event.origin, &called.worktree));
            found.push(Mention::called_on(called.head.as_deref()));
            found.extend(called.reference.as_ref().map(Mention::reference));
        }
        Some(Body::WorkerFinished(finished)) => {
            found.extend(finished.reference.as_ref().map(Mention::reference));
        }
        None if stored.event.critical => found.push(Mention::unreadable_critical()),
        _ => {}
    }
    found.sort_unstable();
    found.dedup();
    found
}
