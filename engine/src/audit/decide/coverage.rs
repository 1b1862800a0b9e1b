//! What covers a commit.
//!
//! [`Assessment::of`] decides from the commit's own record. Commits that it may have been made from
//! come in afterwards: through [`Assessment::take_match`] with what a proof found, and through
//! [`Assessment::take_claim`] with no proof at all. A claim covers nothing, but carries findings.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::rc::Rc;

use docket_events::{Change, Coverage, NotShown, Purpose, QuestionId, Status};
use docket_projections::{Commit, Finding, Review, Waiver};
use uuid::Uuid;

use super::judged::Judged;
use super::own::{change_of, is_review_of};
use super::proof::{Proof, Unproven};
use crate::git::{CommitId, CommitObject, Delta, LineSum};
use crate::text::short_commit;

/// What the log and the repository show of one commit.
#[derive(Default)]
pub struct Facts<'a> {
    pub record: Commit,
    /// The commit and what git says that it changes. A source may have been pruned.
    pub in_git: Option<(&'a CommitObject, &'a Delta)>,
    /// Every review of any diff that git or the record gives it.
    pub reviews: Vec<Review>,
}

/// A commit's coverage, and what that rests on.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub record: Commit,
    pub coverage: Coverage,
    /// What it changes. The line sum is empty until a review or git has given it.
    pub change: Change,
    /// Every finished review on the ledger of this commit's diff, whatever its message.
    pub reviews: Vec<Review>,
    /// Those of them that are of this very commit, though no hook saw it land after them.
    pub unlinked_reviews: Vec<Uuid>,
    /// Its waivers that are known to be for this very change.
    pub waivers: Vec<Uuid>,
    /// Its author and its committer, if git has it.
    pub made_by: Vec<String>,
    /// What judges it. Only the commit that is audited has this, and its sources do not.
    pub judged: Option<Judged>,
    /// Whether the tie to `same_as` could not be repeated, for want of the files.
    pub is_tie_on_record: bool,
    /// The commits that this one is shown to be the same patch as.
    pub same_as: Vec<Rc<Assessment>>,
    /// The commits with open findings that it is said to be made from.
    pub claimed: Vec<Rc<Assessment>>,
    /// Why a likely source could not be proven.
    pub unproven: Option<String>,
    /// The reviews that do not count where it lands, each with the questions that it lacks.
    pub dropped_questions: BTreeMap<Uuid, Vec<QuestionId>>,
    /// The merge that brought it to the audited line.
    pub merged_by: Option<CommitId>,
    /// The later commits that bear on its findings, but are not in the audited history.
    pub absent_fixes: HashSet<String>,
    /// The findings of its earlier attempts that went away though nothing that matters changed.
    pub reworded: Vec<Finding>,
    /// Whether some step to its sources could not be repeated, for want of the files.
    rests_on_record: bool,
    /// Whether it, or anything that it was made from, has an open finding.
    has_open_finding: bool,
}

/// How a commit is tied to one that was made from it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tie {
    SamePatch,
    Claimed,
}

/// Commits that may be the same patch as another, and what repeating the proof gave.
pub struct Match {
    pub sources: Vec<Rc<Assessment>>,
    pub proof: Proof,
    /// Whether they have all that a policy demands, if that is in question.
    pub is_enough: Option<bool>,
}

impl Match {
    /// Whether the line sums must make up for files that are gone.
    pub fn rests_on_record(&self) -> bool {
        self.proof != Proof::SamePatch || self.sources.iter().any(|it| it.rests_on_record)
    }

    /// The changes that were reviewed or waived, if the way to them rests on the record.
    /// `None` too if there is a merge among them, since they would then not apply in turn.
    pub fn originals(&self) -> Option<Vec<&Change>> {
        let (mut left, mut changes) = (Vec::from_iter(self.sources.iter().rev()), Vec::new());
        while let Some(source) = left.pop() {
            match source.covering_sources() {
                [] => changes.push(&source.change),
                sources => left.extend(sources.iter().rev()),
            }
        }
        let is_in_doubt = self.sources.iter().any(|source| source.rests_on_record);
        (is_in_doubt && changes.iter().all(|it| it.parents.len() < 2)).then_some(changes)
    }

    /// Whether `change` has just the lines of the sources' reviews and waivers.
    ///
    /// The first sources may be left out: a branch that was stacked on another has those already.
    /// So may a second copy of a source, which a pull after a forge's rebase merges in.
    fn has_lines_of(&self, change: &Change) -> bool {
        let sums = || self.sources.iter().map(|source| source.vouched_lines());
        let of_last = sums().rev().scan(LineSum::default(), |total, sum| {
            *total = *total + sum;
            Some(*total)
        });
        let of_distinct = HashSet::<_>::from_iter(sums()).into_iter().sum();
        of_last
            .chain([of_distinct])
            .any(|sum| sum.to_string() == change.line_sum)
    }
}

impl Assessment {
    pub fn of(facts: Facts) -> Self {
        let (record, mut reviews) = (facts.record, facts.reviews);
        let (object, delta) = facts.in_git.unzip();
        reviews.retain(|review| review.purpose.is_on_ledger() && review.outcome.is_some());
        let is_own = |review: &Review| is_review_of(review, &record, object);
        let change = change_of(&record, delta, reviews.iter().filter(|it| is_own(it)));
        let is_of_change = |review: &Review| review.record.started.change.diff == change.diff;
        // A review of another diff covers nothing, but a record that lies must not hide a finding.
        reviews.retain(|review| is_of_change(review) || has_open_finding(review));
        let own = Vec::from_iter(reviews.iter().filter(|it| is_own(it) && is_of_change(it)));
        let is_plain_merge = match delta {
            Some(delta) => delta.is_plain_merge(),
            None => record.is_plain_merge && change.parents.len() > 1 && change.entries.is_empty(),
        };
        let is_for_change = |it: &Waiver| {
            delta.is_some()
                || it
                    .change
                    .as_ref()
                    .is_some_and(|it| it.entries == change.entries)
        };

        let coverage = if !own.is_empty() {
            Coverage::Reviewed
        } else if is_plain_merge {
            Coverage::Merge
        } else if !record.waivers.is_empty() {
            Coverage::Waived
        } else if !record.landings.is_empty() {
            Coverage::Ungated
        } else {
            Coverage::Unknown
        };
        let unlinked = own.iter().filter(|review| review.commit.is_none());
        let unlinked_reviews = unlinked.map(|review| review.id).collect();
        // All empty diffs on one parent are alike, so a plain merge answers only for its own checks.
        if coverage == Coverage::Merge {
            reviews.retain(|it| {
                it.purpose == Purpose::Check && it.commit.as_ref() == Some(&record.id)
            });
        }
        Self {
            coverage,
            unlinked_reviews,
            waivers: record
                .waivers
                .iter()
                .filter(|it| is_for_change(it))
                .map(|it| it.id)
                .collect(),
            made_by: object
                .iter()
                .flat_map(|it| [it.author.clone(), it.committer.clone()])
                .collect(),
            has_open_finding: reviews.iter().any(has_open_finding),
            change,
            record,
            reviews,
            ..Self::default()
        }
    }

    /// Takes commits that a hook said were the same patch. That stands unless git refutes it.
    pub fn take_witnessed(&mut self, mut found: Match) -> ControlFlow<()> {
        if let Proof::Unproven(Unproven::BlobGone(_)) = found.proof {
            found.proof = Proof::AsRecorded;
        }
        self.take_match(found)
    }

    /// Takes commits that may be the same patch. Breaks if no others could show more.
    pub fn take_match(&mut self, found: Match) -> ControlFlow<()> {
        let rests_on_record = found.rests_on_record();
        let refuted = match &found.proof {
            Proof::Unproven(why) => Some(why.clone()),
            _ if rests_on_record && !found.has_lines_of(&self.change) => Some(Unproven::Lines),
            _ => None,
        };
        if let Some(why) = refuted {
            let ids = found.sources.iter().map(|it| &*it.record.id);
            let note = || format!("it is said to be the patch of {}, but {why}", names(ids));
            self.unproven.get_or_insert_with(note);
            return ControlFlow::Continue(());
        }
        let sources = found.sources;
        sources.iter().for_each(|source| self.take_claim(source));
        let is_carried = carries(&sources);
        let is_whole = is_carried && sources.iter().all(|it| it.has_review(Review::is_completed));
        let is_best = found.is_enough.map_or(is_whole, |is_enough| {
            is_enough && (is_whole || self.coverage == Coverage::Reviewed)
        });
        if self.is_covered() && carries(&self.same_as) && !is_best {
            return ControlFlow::Continue(());
        }
        if is_carried && !self.is_covered() {
            self.coverage = match sources.iter().all(|source| source.is_covered()) {
                true => Coverage::Carried,
                false => Coverage::Waived,
            };
        }
        if is_carried || is_best || !carries(&self.same_as) {
            self.is_tie_on_record = rests_on_record;
            self.rests_on_record = rests_on_record && self.coverage != Coverage::Reviewed;
            self.unproven = uncovered_source(&sources);
            self.same_as = sources;
        }
        match is_best {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    /// Takes a commit that this one is said to be made from.
    pub fn take_claim(&mut self, source: &Rc<Self>) {
        let is_new = self
            .claimed
            .iter()
            .all(|it| it.record.id != source.record.id);
        if source.has_open_finding && is_new {
            self.has_open_finding = true;
            self.claimed.push(Rc::clone(source));
        }
    }

    /// Takes a commit that git made this one from, whatever became of the patch.
    pub fn take_rewrite(&mut self, source: &Rc<Self>) {
        self.take_claim(source);
        if matches!(self.coverage, Coverage::Ungated | Coverage::Unknown)
            && (source.is_covered() || source.coverage == Coverage::Changed)
        {
            self.coverage = Coverage::Changed;
        }
    }

    /// Notes commits that have the same lines, and yet are not proven to be the same patch.
    pub fn note_mismatch(&mut self, run: &[CommitId], why: &Unproven) {
        let ids = run.iter().map(|id| &**id);
        let mismatch = || format!("it has the same lines as {}, but {why}", names(ids));
        self.unproven.get_or_insert_with(mismatch);
    }

    /// It and all that it was made from, nearest first. A commit may be there once for each tie.
    pub fn lineage(&self, is_wanted: impl Fn(&Self) -> bool) -> Vec<(&Self, Tie)> {
        let (mut left, mut seen, mut found) =
            (vec![(self, Tie::SamePatch)], HashSet::new(), Vec::new());
        while let Some((source, tie)) = left.pop() {
            if is_wanted(source) && seen.insert((&source.record.id, tie)) {
                found.push((source, tie));
                left.extend(source.claimed.iter().rev().map(|it| (&**it, Tie::Claimed)));
                left.extend(source.same_as.iter().rev().map(|it| (&**it, tie)));
            }
        }
        found
    }

    /// The first line of its message, if the log has it.
    pub fn subject(&self) -> Option<String> {
        let landed = self.record.landing().map(|it| &it.subject);
        landed
            .or(self.reviews.last().map(|it| &it.subject))
            .cloned()
    }

    /// The email address of its author, if git or the log has it.
    pub fn author(&self) -> Option<&str> {
        let landed = self.record.landing().map(|it| &it.author);
        let reviewed = self.reviews.first().map(|it| &it.author);
        Some(self.made_by.first().or(landed).or(reviewed)?)
    }

    /// Whether it is a plain merge, or reviews alone account for it.
    pub fn is_covered(&self) -> bool {
        matches!(
            self.coverage,
            Coverage::Reviewed | Coverage::Carried | Coverage::Merge
        )
    }

    /// Whether the gate let this very commit through.
    pub fn is_gated(&self) -> bool {
        let let_through = |it: &Review| {
            self.record
                .landings
                .iter()
                .any(|landing| landing.review == Some(it.id))
        };
        self.reviews
            .iter()
            .any(|it| self.is_covered_by(it) && let_through(it))
    }

    /// Whether it can stand as a source of another commit.
    pub fn is_accounted_for(&self) -> bool {
        self.is_covered() || !self.waivers.is_empty() || carries(&self.same_as)
    }

    /// The commits that it takes its coverage from, if it has none of its own.
    pub fn covering_sources(&self) -> &[Rc<Self>] {
        match self.coverage {
            Coverage::Carried => &self.same_as,
            Coverage::Waived if carries(&self.same_as) => &self.same_as,
            _ => &[],
        }
    }

    /// The reviews of the commits that cover this one: itself, or what it was carried from.
    pub fn covering_reviews(&self) -> Vec<&Review> {
        let own = self
            .reviews
            .iter()
            .filter(|review| self.is_covered_by(review));
        let sources = self.covering_sources().iter();
        own.chain(sources.flat_map(|it| it.covering_reviews()))
            .collect()
    }

    /// Its own waivers, and those of the commits that it takes its coverage from.
    pub fn all_waivers(&self) -> Vec<Waiver> {
        let inherited = self
            .covering_sources()
            .iter()
            .flat_map(|it| it.all_waivers());
        self.record
            .waivers
            .iter()
            .cloned()
            .chain(inherited)
            .collect()
    }

    /// The files that the reviews which cover it were not shown.
    pub fn not_shown(&self) -> Vec<NotShown> {
        let files = self
            .covering_reviews()
            .into_iter()
            .flat_map(|it| &it.not_shown);
        BTreeSet::from_iter(files).into_iter().cloned().collect()
    }

    /// Whether it is covered, and each commit that covers it has a review that `counts`.
    pub fn has_review(&self, counts: impl Fn(&Review) -> bool) -> bool {
        self.has_review_unless(&counts, &|_| false)
    }

    /// The same, except that a commit needs no review if it `is_excused`.
    pub fn has_review_unless(
        &self,
        counts: &dyn Fn(&Review) -> bool,
        is_excused: &dyn Fn(&Self) -> bool,
    ) -> bool {
        let sources = self.covering_sources();
        self.coverage == Coverage::Merge
            || is_excused(self)
            || self
                .reviews
                .iter()
                .any(|it| self.is_covered_by(it) && counts(it))
            || (!sources.is_empty()
                && sources
                    .iter()
                    .all(|it| it.has_review_unless(counts, is_excused)))
    }

    pub fn is_covered_by(&self, review: &Review) -> bool {
        self.coverage == Coverage::Reviewed
            && review.purpose != Purpose::Check
            && self.is_of(&review.record.started.change)
    }

    /// Whether someone's record is of this very change. A digest alone is only their word.
    pub fn is_of(&self, recorded: &Change) -> bool {
        let own = &self.change;
        (own.diff, &own.entries) == (recorded.diff, &recorded.entries)
            && (own.line_sum.is_empty()
                || own.line_sum == recorded.line_sum
                || own.parents.len().max(recorded.parents.len()) > 1)
    }

    /// The line sum of the reviews and waivers behind it, which no other record can alter.
    fn vouched_lines(&self) -> LineSum {
        match (self.coverage, self.covering_sources()) {
            (Coverage::Merge, _) => LineSum::default(),
            (_, []) => LineSum::recorded(&self.change),
            (_, sources) => sources.iter().map(|it| it.vouched_lines()).sum(),
        }
    }
}

/// A later commit's fix is not counted, since not every history has it.
fn has_open_finding(review: &Review) -> bool {
    review
        .findings
        .iter()
        .any(|it| it.record.own_status == Status::Open)
}

fn names<'a>(ids: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(ids.map(short_commit)).join(" ")
}

/// Whether being the same patch as these commits covers another. Merges alone hold no review.
fn carries(sources: &[Rc<Assessment>]) -> bool {
    sources.iter().all(|source| source.is_accounted_for())
        && sources.iter().any(|it| it.coverage != Coverage::Merge)
}

fn uncovered_source(sources: &[Rc<Assessment>]) -> Option<String> {
    let source = sources.iter().find(|source| !source.is_accounted_for())?;
    let (id, coverage) = (short_commit(&source.record.id), source.coverage);
    Some(format!("it holds the patch of {id}, which is {coverage}"))
}
