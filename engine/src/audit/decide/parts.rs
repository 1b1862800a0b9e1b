//! The original commits that a commit is made of, and who has spoken for each.
//!
//! A policy judges each by its own paths and authors, so a squash fares as its commits did.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use docket_events::Coverage;
use docket_projections::{Approval, Review};

use super::coverage::Assessment;

/// One original commit.
pub struct Part<'a> {
    /// The commit, then each that it is the same patch as, down to the original.
    pub chain: Vec<&'a Assessment>,
    /// The original's paths, and the names that they have since been given.
    pub paths: Vec<&'a str>,
}

/// The parts of `commit`, were it the same patch as `sources`. A plain merge has none.
pub fn parts<'a>(commit: &'a Assessment, sources: &'a [Rc<Assessment>]) -> Vec<Part<'a>> {
    if commit.coverage == Coverage::Merge {
        return Vec::new();
    }
    let below = |source: &'a Rc<Assessment>| {
        // Anyone can review a commit of their own, so that must not launder a tie that nothing proves.
        let is_in_doubt = source.coverage == Coverage::Reviewed && source.is_tie_on_record;
        parts(source, if is_in_doubt { &[] } else { &source.same_as })
    };
    let mut found = Vec::from_iter(sources.iter().flat_map(below));
    let known: HashSet<&str> = found
        .iter()
        .flat_map(|it| it.paths.iter().copied())
        .collect();
    if found.is_empty() {
        found.push(Part {
            chain: Vec::new(),
            paths: Vec::new(),
        });
    }
    let renamed = commit
        .judged
        .iter()
        .flat_map(|it| &it.renamed)
        .map(|(_, new)| &**new);
    let unknown = Vec::from_iter(
        commit
            .change
            .paths()
            .filter(|it| !known.contains(it))
            .chain(renamed),
    );
    for part in &mut found {
        part.chain.insert(0, commit);
        part.paths.extend(&unknown);
    }
    found
}

impl<'a> Part<'a> {
    /// Whether this person wrote or committed the original, or recorded its landing.
    pub fn is_by(&self, email: &str) -> bool {
        let Some(original) = self.chain.last() else {
            return false;
        };
        let landed = original
            .record
            .landings
            .iter()
            .flat_map(|it| [&it.author, &it.actor]);
        let own = |it: &&Review| it.commit.as_ref() == Some(&original.record.id);
        let reviewed = original
            .reviews
            .iter()
            .filter(own)
            .flat_map(|it| it.record.started.committer.iter().chain([&it.author]));
        let mut authors = original.made_by.iter().chain(landed).chain(reviewed);
        authors.any(|it| it.eq_ignore_ascii_case(email))
    }

    /// The same, where records may lie: an original that nobody else saw is its audited copy's.
    pub fn may_be_by(&self, email: &str, audited: &Assessment) -> bool {
        let is_signed = audited
            .judged
            .as_ref()
            .is_some_and(|it| it.by.signers.is_some());
        let is_seen = self.chain.last().is_some_and(|original| {
            let mut reviews = original.reviews.iter();
            !original.record.landings.is_empty()
                || reviews.any(|it| !it.record.actor.eq_ignore_ascii_case(email))
        });
        let wrote_copy = audited
            .made_by
            .first()
            .is_some_and(|it| it.eq_ignore_ascii_case(email));
        self.is_by(email) || (is_signed && !is_seen && wrote_copy)
    }

    pub fn reviews(&self) -> impl Iterator<Item = &'a Review> {
        let covering = |it: &&'a Assessment| {
            let commit = *it;
            commit
                .reviews
                .iter()
                .filter(|review| commit.is_covered_by(review))
        };
        self.chain.iter().flat_map(covering)
    }

    /// Its approvals by people other than its authors.
    pub fn approvals(&self, audited: &Assessment) -> Vec<&'a Approval> {
        let signed = audited.judged.as_ref().filter(|it| it.by.signers.is_some());
        // A forge signs nothing, so its approval is worth the word of whoever passed it on.
        let may_relay = |actor: &String| {
            signed.is_none_or(|judged| {
                let rules = judged.by.file.rules_for(&self.paths);
                !self.may_be_by(actor, audited) && rules.iter().all(|it| it.takes_actor(actor))
            })
        };
        let counts = |it: &&Approval| {
            it.relayed_by.iter().all(may_relay)
                && it.email.iter().all(|it| !self.may_be_by(it, audited))
        };
        let given = self.chain.iter().flat_map(|commit| {
            commit
                .record
                .approvals
                .iter()
                .filter(|it| commit.is_of(&it.change))
        });
        given.filter(counts).collect()
    }
}

/// The fewest people that these approvals can be from. An account with no address may be anyone's.
pub fn people(approvals: &[&Approval]) -> usize {
    let emails = approvals
        .iter()
        .filter_map(|it| Some(it.email.as_ref()?.to_lowercase()));
    let accounts = approvals
        .iter()
        .filter(|it| it.relayed_by.is_some())
        .map(|it| it.by.to_lowercase());
    BTreeSet::from_iter(emails)
        .len()
        .max(BTreeSet::from_iter(accounts).len())
}

/// Each approval that counts for some part of a commit, oldest first.
pub fn approvals(commit: &Assessment) -> Vec<Approval> {
    if commit.record.approvals.is_empty() && commit.same_as.is_empty() {
        return Vec::new();
    }
    let parts = parts(commit, &commit.same_as);
    let mut all = Vec::from_iter(parts.iter().flat_map(|it| it.approvals(commit)).cloned());
    all.sort_by_key(|it| (it.at, it.id));
    all.dedup_by_key(|it| it.id);
    all
}
