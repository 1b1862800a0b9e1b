//! Which reviews on the forge approve which commits, and which approvals are taken back.

use std::collections::BTreeMap;

use docket_events::log::Draft;
use docket_events::{Change, CommitApproved, ReasonText, new};

use super::state::approval_reference;
use crate::forge::pull::{Pull, Review, Verdict};
use crate::git::CommitObject;
use crate::review::policy::TeamFile;

/// A commit up to the head that was approved, with its measured change.
pub type Approvable = (CommitObject, Change);

/// The events under one review's reference, oldest first, and whether each counts.
type Held<'a> = &'a [(CommitApproved, bool)];

/// Whether it is an approval that nobody has taken back. Dismissing an account's review ends its
/// earlier ones too.
pub fn stands(pull: &Pull, review: &Review) -> bool {
    let mut later = pull
        .reviews
        .iter()
        .filter(|it| (it.at, it.id) > (review.at, review.id));
    review.verdict == Verdict::Approves
        && !review.is_dismissed
        && !later.any(|it| {
            (it.verdict == Verdict::RequestsChanges || it.is_dismissed) && it.by.is(&review.by)
        })
}

/// Whether it is the word of a person with write access, other than the author.
pub fn may_approve(pull: &Pull, review: &Review, bots: &[String]) -> bool {
    review.is_by_writer
        && review.by.login.is_some()
        && !review.by.is(&pull.author)
        && !review.by.is_bot_among(bots)
}

/// Whether the policy names this actor to speak for all of these commits.
pub fn may_relay(actor: &str, file: &TeamFile, commits: &[CommitObject], paths: &[&str]) -> bool {
    let rules = file.rules_for(paths);
    let mut authors = commits.iter().flat_map(|it| [&it.author, &it.committer]);
    file.rules_for(&[])
        .iter()
        .any(|it| it.reviewed_by.is_some())
        && rules.iter().all(|it| it.takes_actor(actor))
        && !authors.any(|it| it.eq_ignore_ascii_case(actor))
}

/// Once it is on record, an approval keeps the commits that it had, wherever the forge now points it.
pub fn approval(pull: &Pull, review: &Review, commits: &[Approvable], held: Held) -> Vec<Draft> {
    let given = held.iter().filter(|(it, counts)| *counts && !it.withdrawn);
    let given = BTreeMap::from_iter(given.map(|(it, _)| (&*it.commit, &it.change)));
    let approve = |(commit, change): (&str, &Change)| {
        let approved = new!(CommitApproved {
            commit: commit.to_owned(),
            change: change.clone(),
            account: review.by.login.clone(),
            email: review.by.email.clone(),
            reference: Some(approval_reference(pull, review)),
            withdrawn: false,
            text: new!(ReasonText {
                reason: review.body.clone()
            }),
        });
        Draft::new(approved).at(review.at)
    };
    if given.is_empty() {
        let others = commits
            .iter()
            .filter(|(commit, _)| is_anothers(pull, review, commit));
        return others
            .map(|(commit, change)| approve((&commit.id, change)))
            .collect();
    }
    // Gitea can undo a dismissal.
    let is_withdrawn = |commit: &str| {
        let last = held
            .iter()
            .rfind(|(it, counts)| it.commit == commit && (*counts || it.withdrawn));
        last.is_some_and(|(it, _)| it.withdrawn)
    };
    given
        .into_iter()
        .filter(|(commit, _)| is_withdrawn(commit))
        .map(approve)
        .collect()
}

/// Whether the forge shows that the approver neither wrote nor committed it.
fn is_anothers(pull: &Pull, review: &Review, commit: &CommitObject) -> bool {
    let is_approver = |email: &str| {
        let account = pull
            .accounts
            .get(&email.to_lowercase())
            .and_then(Option::as_deref);
        let hidden = email
            .split_once('@')
            .filter(|it| it.1.contains("noreply"))
            .and_then(|it| it.0.rsplit('+').next());
        account
            .into_iter()
            .chain(hidden)
            .any(|it| review.by.is_called(it))
            || review
                .by
                .email
                .iter()
                .any(|it| it.eq_ignore_ascii_case(email))
    };
    pull.accounts.contains_key(&commit.author.to_lowercase())
        && !is_approver(&commit.author)
        && !is_approver(&commit.committer)
}

/// Takes back what is left of an approval that no longer stands, whoever recorded it.
pub fn withdrawals(held: Held) -> Vec<Draft> {
    let mut last = BTreeMap::new();
    for (it, _) in held
        .iter()
        .filter(|(it, counts)| it.account.is_some() && (*counts || !it.withdrawn))
    {
        last.insert((&it.commit, &it.account), it);
    }
    let withdraw = |it: &CommitApproved| {
        Draft::new(new!(CommitApproved {
            commit: it.commit.clone(),
            change: it.change.clone(),
            account: it.account.clone(),
            email: it.email.clone(),
            reference: it.reference,
            withdrawn: true,
            text: ReasonText::default(),
        }))
    };
    last.into_values()
        .filter(|it| !it.withdrawn)
        .map(withdraw)
        .collect()
}
