//! What covers a commit.
//!
//! [`Assessment::of`] decides from the commit's own record. If that leaves it uncovered,
//! [`Assessment::reaches`] says where to look for a rewrite that no hook saw, and what is found
//! comes back through [`Assessment::take_match`] and [`Assessment::note_mismatch`].

use std::ops::ControlFlow;
use std::rc::Rc;

use chrono::{DateTime, TimeDelta, Utc};
use docket_events::{Coverage, Digest, Outcome, Purpose};
use docket_projections::{Commit, Review, Rewritten};
use uuid::Uuid;

use super::proof::Unproven;
use crate::git::{CommitId, CommitObject, Delta};
use crate::review::Message;
use crate::text::short_commit;

/// What the log and the repository show of one commit.
#[derive(Default)]
pub struct Facts<'a> {
    pub record: Commit,
    /// The commit, if it is read from the repository. A source may have been pruned from it.
    pub object: Option<&'a CommitObject>,
    /// What git says that it changes, if git was asked.
    pub delta: Option<&'a Delta>,
    /// Every review of its diff.
    pub reviews: Vec<Review>,
    /// The sources of each of its [`counted_links`], assessed.
    pub linked: Vec<Vec<Rc<Assessment>>>,
}

/// A commit's coverage, and what that rests on.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub record: Commit,
    pub coverage: Coverage,
    /// Every finished review on the ledger of this commit's diff, whatever its message.
    pub reviews: Vec<Review>,
    /// Those of them that are of this very commit, though no hook saw it land after them.
    pub unlinked_reviews: Vec<Uuid>,
    /// The commits that this one is shown to be the same patch as.
    pub same_as: Vec<Rc<Assessment>>,
    /// Why a likely source could not be proven.
    pub unproven: Option<String>,
}

/// How far a search for commits with the same patch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// One commit with the whole change.
    Single,
    /// Runs around the last few commits to the same path before this time.
    JustBefore(DateTime<Utc>),
    /// Runs around many more, whenever they were recorded, since clocks can be wrong.
    Far,
}

/// The links to follow: the proven ones, if there are any.
///
/// A fixup is first reported as an amend, which the rebase's own report then explains.
pub fn counted_links(record: &Commit) -> impl Iterator<Item = &Rewritten> {
    let links = record.rewritten.iter();
    let is_proven = links.clone().any(|link| link.same_patch);
    links.filter(move |link| link.same_patch == is_proven)
}

impl Assessment {
    pub fn of(facts: Facts) -> Self {
        let (record, mut reviews) = (facts.record, facts.reviews);
        reviews.retain(|review| review.purpose.is_on_ledger() && review.outcome.is_some());
        let is_own = |review: &&Review| is_review_of(review, &record, facts.object);
        let own: Vec<_> = reviews.iter().filter(is_own).collect();
        let landed_as = record.landing().map(|landing| landing.coverage);
        let is_plain_merge = match facts.delta {
            Some(delta) => delta.is_plain_merge(),
            None => landed_as == Some(Coverage::Merge),
        };
        let is_from_review =
            |source: &Rc<Self>| source.is_covered() || source.coverage == Coverage::Changed;
        // Of the proven links, the first that carries it stands, or else the last.
        let is_proven = counted_links(&record).any(|link| link.same_patch);
        let carrying = facts.linked.iter().find(|sources| carries(sources));
        let same_as = carrying.or(facts.linked.last()).filter(|_| is_proven);

        let coverage = if !own.is_empty() {
            Coverage::Reviewed
        } else if is_plain_merge {
            Coverage::Merge
        } else if is_proven && carrying.is_some() {
            Coverage::Carried
        } else if !record.waivers.is_empty() {
            Coverage::Waived
        } else if facts.linked.iter().flatten().any(is_from_review) {
            Coverage::Changed
        } else if landed_as.is_some() {
            Coverage::Ungated
        } else {
            Coverage::Unknown
        };
        let unlinked = own.iter().filter(|review| review.commit.is_none());
        Self {
            coverage,
            unlinked_reviews: unlinked.map(|review| review.id).collect(),
            unproven: same_as.and_then(|sources| uncovered_source(sources)),
            same_as: same_as.cloned().unwrap_or_default(),
            record,
            reviews,
        }
    }

    /// The searches that could show more. Each is tried only if those before it settle nothing.
    pub fn reaches(&self, object: Option<&CommitObject>) -> Vec<Reach> {
        let landing = self.record.landing();
        let is_gated = landing.is_some_and(|landing| landing.review.is_some());
        match (self.coverage, landing) {
            // A second opinion on a rebased copy must not shed the findings of the original.
            (Coverage::Reviewed, _) if !is_gated && self.same_as.is_empty() => vec![Reach::Single],
            _ if self.is_covered() => Vec::new(),
            // A commit that a hook saw land was made here, from what had just been committed.
            (_, Some(landing)) => vec![Reach::Single, Reach::JustBefore(landing.at)],
            (_, None) => {
                // Git's times are whole seconds, rounded down.
                let second = TimeDelta::seconds(1);
                let made_by = object.and_then(|it| it.committed_at.checked_add_signed(second));
                let near = made_by.map(Reach::JustBefore);
                [Some(Reach::Single), near, Some(Reach::Far)]
                    .into_iter()
                    .flatten()
                    .collect()
            }
        }
    }

    /// Takes commits that are proven to be the same patch. Breaks if no others could show more.
    pub fn take_match(&mut self, sources: Vec<Rc<Self>>) -> ControlFlow<()> {
        let is_carried = carries(&sources);
        let is_best = is_carried && sources.iter().all(|it| it.has_review(Review::is_completed));
        if is_best || !carries(&self.same_as) {
            self.unproven = uncovered_source(&sources);
            self.same_as = sources;
        }
        if is_carried && !self.is_covered() {
            self.coverage = Coverage::Carried;
        }
        match is_best {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    /// Notes commits that have the same lines, and yet are not proven to be the same patch.
    pub fn note_mismatch(&mut self, run: &[CommitId], why: &Unproven) {
        let names = Vec::from_iter(run.iter().map(|id| short_commit(id))).join(" ");
        let mismatch = || format!("it has the same lines as {names}, but {why}");
        self.unproven.get_or_insert_with(mismatch);
    }

    /// Whether it can stand as a source of a carried commit.
    pub fn is_covered(&self) -> bool {
        matches!(
            self.coverage,
            Coverage::Reviewed | Coverage::Carried | Coverage::Merge
        )
    }

    /// The commits whose reviews cover this one: itself, or what it was carried from.
    fn reviewed_commits(&self) -> Vec<&Self> {
        let sources = self.same_as.iter();
        match self.coverage {
            Coverage::Reviewed => vec![self],
            Coverage::Carried => sources.flat_map(|it| it.reviewed_commits()).collect(),
            _ => Vec::new(),
        }
    }

    /// The reviews of the commits that cover this one.
    pub fn covering_reviews(&self) -> impl Iterator<Item = &Review> {
        let commits = self.reviewed_commits().into_iter();
        commits.flat_map(|commit| &commit.reviews)
    }

    /// Whether it is covered, and each commit that covers it has a review that `counts`.
    pub fn has_review(&self, counts: impl Fn(&Review) -> bool) -> bool {
        let mut commits = self.reviewed_commits().into_iter();
        self.is_covered() && commits.all(|commit| commit.reviews.iter().any(&counts))
    }

    /// Itself and, through any number of rewrites, every commit with a share in its patch.
    pub fn lineage(&self) -> Vec<&Self> {
        let sources = self.same_as.iter().flat_map(|source| source.lineage());
        std::iter::once(self).chain(sources).collect()
    }
}

/// Whether `review`, which is of the commit's diff, is a review of this very commit.
fn is_review_of(review: &Review, record: &Commit, object: Option<&CommitObject>) -> bool {
    if (record.landings.iter()).any(|landing| landing.review == Some(review.id)) {
        return true;
    }
    if review.purpose == Purpose::Gate {
        // An agent's hook can pass a commit where no git hook runs to see it land.
        let was_allowed = (review.decisions.last()).is_some_and(|last| last.refusal.is_none());
        return was_allowed
            && record.landings.is_empty()
            && review.commit.is_none()
            && object.is_some_and(|commit| {
                review.record.started.change.parents == commit.parents
                    && is_message_as_reviewed(review, commit)
            });
    }
    !matches!(
        review.outcome,
        Some(Outcome::Unreviewed | Outcome::Interrupted)
    ) && (review.commit.as_ref() == Some(&record.id)
        || object.is_some_and(|commit| is_external_review_of(review, commit)))
}

/// Whether a review of `commit`'s diff was recorded from elsewhere, while that diff was staged.
pub fn is_external_review_of(review: &Review, commit: &CommitObject) -> bool {
    let started = &review.record.started;
    review.purpose == Purpose::External
        && started.commit.is_none()
        && started.change.parents == commit.parents
}

pub fn is_message_as_reviewed(review: &Review, commit: &CommitObject) -> bool {
    review.record.started.message_digest == Digest::of(Message::parse(&commit.message).reviewed)
}

/// Whether being the same patch as these commits covers another. Merges alone hold no review.
fn carries(sources: &[Rc<Assessment>]) -> bool {
    sources.iter().all(|source| source.is_covered())
        && sources.iter().any(|it| it.coverage != Coverage::Merge)
}

fn uncovered_source(sources: &[Rc<Assessment>]) -> Option<String> {
    let source = sources.iter().find(|source| !source.is_covered())?;
    let (id, coverage) = (short_commit(&source.record.id), source.coverage);
    Some(format!("it holds the patch of {id}, which is {coverage}"))
}
