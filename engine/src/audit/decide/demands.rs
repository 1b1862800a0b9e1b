//! What a policy demands of a commit, and which of that it lacks.

use std::collections::HashMap;
use std::rc::Rc;

use docket_events::{Digest, NotShownCause, Outcome};
use docket_projections::Review;
use uuid::Uuid;

use super::coverage::Assessment;
use super::parts::{Part, parts, people};
use crate::review::policy::{Rule, TeamFile};

/// A rule that some part of a commit does not meet.
#[derive(Clone, Copy, PartialEq)]
pub enum Shortfall<'a> {
    /// No review is by one of `reviewers`' names, and run by one of `actors`' addresses.
    Review {
        reviewers: &'a Rule,
        actors: &'a Rule,
        has_reviewer: bool,
    },
    Approvals {
        rule: &'a Rule,
        given: usize,
    },
}

/// It allows any reviewer and any actor.
const ANY: &Rule = &Rule {
    paths: None,
    reviewers: None,
    reviewed_by: None,
    approvals: 0,
    disputes: None,
    read: None,
};

/// What `commit` lacks under `file`, were it the same patch as `sources`.
pub fn shortfalls<'a>(
    file: &'a TeamFile,
    (commit, sources): (&Assessment, &[Rc<Assessment>]),
    is_waived: &dyn Fn(&Assessment) -> bool,
    must_settle: bool,
) -> Vec<Shortfall<'a>> {
    let mut found = Vec::new();
    for part in parts(commit, sources) {
        let rules = file.rules_for(&part.paths);
        let mut lacked = Vec::new();
        if !part.chain.iter().any(|it| is_waived(it)) {
            let reviews = part.reviews().filter(|it| {
                it.is_completed()
                    && saw_enough(commit, it)
                    && !(must_settle && it.outcome == Some(Outcome::Unsettled))
            });
            lacked.extend(lacked_reviews(&rules, &Vec::from_iter(reviews)));
        }
        let given = people(&part.approvals(commit));
        let strictest = rules.iter().max_by_key(|rule| rule.approvals);
        lacked.extend(
            strictest
                .filter(|it| it.approvals as usize > given)
                .map(|rule| Shortfall::Approvals { rule, given }),
        );
        for shortfall in lacked {
            found.extend((!found.contains(&shortfall)).then_some(shortfall));
        }
    }
    found
}

/// Whose reviews `commit` lacks under `file`: the `usual` reviewer's, or else a listed one's.
pub fn reviewers_wanted(
    file: &TeamFile,
    commit: &Assessment,
    usual: &str,
    is_at_hand: impl Fn(&str) -> bool,
) -> Vec<String> {
    let mut wanted: Vec<String> = Vec::new();
    let mut lacked = if file.has_policy() {
        shortfalls(file, (commit, &commit.same_as), &|_| false, false)
    } else {
        Vec::new()
    };
    // The rules for paths come last, and a reviewer that they list is likely to meet the others.
    while let Some(shortfall) = lacked.pop() {
        if let Shortfall::Review {
            reviewers: rule, ..
        } = shortfall
            && !wanted.iter().any(|name| rule.takes_reviewer(name))
        {
            let mut listed = rule
                .reviewers
                .iter()
                .flatten()
                .filter(|_| !rule.takes_reviewer(usual));
            let name = listed
                .find(|name| is_at_hand(name))
                .map_or(usual, String::as_str);
            wanted.extend(wanted.iter().all(|it| it != name).then(|| name.to_owned()));
        }
    }
    wanted
}

/// A rule only tightens, so each list of reviewers must be met by each list of actors.
fn lacked_reviews<'a>(rules: &[&'a Rule], reviews: &[&Review]) -> Vec<Shortfall<'a>> {
    let listing = |lists: fn(&Rule) -> bool| match Vec::from_iter(
        rules.iter().copied().filter(|it| lists(it)),
    ) {
        none if none.is_empty() => vec![ANY],
        some => some,
    };
    let mut found = Vec::new();
    for reviewers in listing(|it| it.reviewers.is_some()) {
        let named = Vec::from_iter(reviews.iter().filter(|it| is_by_one_of(reviewers, it)));
        for actors in listing(|it| it.reviewed_by.is_some()) {
            let ran = |it: &&&Review| {
                actors.takes_actor(&it.record.actor) && actors.takes_actor(&it.record.concluded_by)
            };
            let has_reviewer = reviewers == ANY || !named.is_empty();
            let is_met = (reviewers, actors) == (ANY, ANY) || named.iter().any(ran);
            found.extend((!is_met).then_some(Shortfall::Review {
                reviewers,
                actors,
                has_reviewer,
            }));
        }
    }
    found
}

/// The digest is a fact of the event. The name is text, which may be masked or redacted.
fn is_by_one_of(rule: &Rule, review: &Review) -> bool {
    let fits = |name: &str| {
        Digest::of(name) == review.record.started.reviewer_digest && rule.takes_reviewer(name)
    };
    let with_model = |name: &str| {
        review
            .model
            .iter()
            .any(|model| fits(&format!("{name}:{model}")))
    };
    let listed = rule.reviewers.as_ref();
    listed.is_none_or(|names| {
        fits(&review.reviewer) || names.iter().any(|it| fits(it) || with_model(it))
    })
}

/// Whether a review was asked and shown all that the line where `commit` lands calls for.
pub fn saw_enough(commit: &Assessment, review: &Review) -> bool {
    !commit.dropped_questions.contains_key(&review.id) && wrongly_hidden(commit, review).is_none()
}

/// A file that a review was spared by a rule which does not judge `commit`.
pub fn wrongly_hidden<'a>(commit: &Assessment, review: &'a Review) -> Option<&'a str> {
    let file = &commit.judged.as_ref()?.by.file;
    let mut spared = review
        .not_shown
        .iter()
        .filter(|it| it.cause == NotShownCause::Policy);
    spared.find(|it| !file.hides(&it.path)).map(|it| &*it.path)
}

/// The waivers of `commit` and its sources that its policy does not allow, each with why not.
pub fn void_waivers(commit: &Assessment) -> HashMap<Uuid, String> {
    let mut void = HashMap::new();
    if commit
        .judged
        .as_ref()
        .is_some_and(|it| it.by.file.policy.is_some())
    {
        for (source, _) in commit.lineage(|_| true) {
            let waivers = source.record.waivers.iter();
            void.extend(
                waivers
                    .filter_map(|it| Some((it.id, objection_to_waiver(commit, source, &it.by)?))),
            );
        }
    }
    void
}

/// Why this person may not waive `source`, under the policy that judges `commit`.
pub fn objection_to_waiver(commit: &Assessment, source: &Assessment, by: &str) -> Option<String> {
    let policy = commit.judged.as_ref()?.by.file.policy.as_ref()?;
    let is_theirs = |part: &Part| part.may_be_by(by, commit);
    if parts(source, &source.same_as).iter().any(is_theirs) {
        return Some(format!(
            "{by} may not waive their own commit, under [policy]"
        ));
    }
    let is_listed = policy
        .waivers
        .as_ref()?
        .iter()
        .any(|it| it.eq_ignore_ascii_case(by));
    (!is_listed).then(|| format!("{by} may not waive, under {}", policy.quote("waivers")))
}
