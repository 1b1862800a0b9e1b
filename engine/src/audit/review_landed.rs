//! Reviews commits after the fact.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use docket_events::{Outcome, Purpose, Status};
use docket_projections::{Finding, Review, Snapshot};
use serde::Serialize;

use super::decide::demands::reviewers_wanted;
use super::decide::{AuditOptions, Lines};
use super::questions::Questions;
use super::replaced::{may_settle, replaced_by, settle_replaced};
use super::review_each::Each;
use super::scope::{into_tip, lines_where_landed, passes};
use super::signed::{by_signers, judge_signed};
use super::{Assessor, witness};
use crate::git::{CommitId, CommitObject};
use crate::review::claims::Claims;
use crate::review::decide::NewReview;
use crate::review::policy::InForce;
use crate::review::questions::Question;
use crate::review::when::When;
use crate::review::{Reviewer, Subject, questions, subject};
use crate::text::mask;
use crate::{Docket, Result};

#[derive(Clone, Debug, Default, Serialize)]
pub struct LateReviews {
    /// The reviews made now.
    pub reviews: Vec<Review>,
    /// How many commits needed none.
    pub skipped: u64,
    /// The findings that those commits still have open.
    pub open_findings: Vec<Finding>,
}

impl LateReviews {
    pub fn has_something_to_read(&self) -> bool {
        !self.open_findings.is_empty()
            || self
                .reviews
                .iter()
                .any(|review| review.outcome != Some(Outcome::Clean))
    }
}

/// Which of the commits to review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// Those that lack a completed review: by the reviewer, if one is named.
    Unreviewed,
    /// The same, less any that has been replaced by the time that its turn comes.
    Queued,
    All,
}

/// What to review, and with whom.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// A reviewer to use, in place of the configured one or one that the policy lists.
    pub reviewer: Option<&'a str>,
    pub selection: Selection,
    /// The branch that the commits are to land on.
    pub into: Option<&'a str>,
    /// How many reviewers may run at once, in place of `docket.jobs`.
    pub jobs: Option<u32>,
}

/// What one commit needs.
struct Need {
    /// Whom to ask. There may be nobody.
    reviewers: Vec<String>,
    /// The questions to ask, if its parent's would not count.
    questions: Option<Vec<Question>>,
    in_force: Rc<InForce>,
    /// The commit that has that.
    line: Option<CommitId>,
    /// Why a review that is made here will not count.
    objection: Option<String>,
    open_findings: Vec<Finding>,
    /// The commits that are earlier attempts at it.
    replaced: Vec<CommitId>,
}

/// Each review is recorded as it ends, so a stopped run resumes where it was.
pub fn review_landed(
    docket: &Docket,
    commits: &[CommitObject],
    mut request: Request,
    mut report: impl FnMut(&Review),
) -> Result<LateReviews> {
    let (repo, mut done, mut warned) = (docket.repo()?, LateReviews::default(), HashSet::new());
    let into = into_tip(repo, request.into)?;
    for (pass, lines) in passes(repo, lines_where_landed(repo, commits)?, into)?
        .iter()
        .enumerate()
    {
        let needs = docket.read(|snapshot| {
            let mut needs = needs_of(docket, snapshot, commits, lines, request)?;
            // What is queued is reviewed for its author, who has yet to sign it.
            let files = needs.iter().map(|it| {
                it.in_force
                    .signers
                    .as_ref()
                    .filter(|_| request.selection != Selection::Queued)
            });
            for group in by_signers(docket, commits.iter().zip(files))? {
                let again = || needs_of(docket, snapshot, &group.commits, lines, request);
                let signed =
                    judge_signed(group.signers, snapshot, again, |it| it.reviewers.is_empty())?;
                for (index, need) in group.indexes.iter().zip(signed) {
                    needs.splice(index..=index, [need]);
                }
            }
            Ok(needs)
        })?;
        let needs: HashMap<_, _> = commits.iter().map(|it| &it.id).zip(&needs).collect();
        let need = |commit: &CommitObject| needs.get(&commit.id).copied();
        for need in commits.iter().filter_map(need) {
            need.objection
                .iter()
                .filter(|it| warned.insert((*it).clone()))
                .for_each(|it| docket.warn(it));
            done.open_findings
                .extend(need.open_findings.iter().filter(|_| pass == 0).cloned());
        }
        for name in BTreeSet::from_iter(needs.values().flat_map(|it| &it.reviewers)) {
            let wanted = Vec::from_iter(
                commits
                    .iter()
                    .filter(|it| need(it).is_some_and(|it| it.reviewers.contains(name))),
            );
            let adjust = |subject: &mut Subject| {
                if let Some(need) = subject.commit.as_ref().and_then(|id| needs.get(id)) {
                    subject::judge_by(repo, subject, &need.in_force.file, need.line.as_deref())?;
                    let in_place = need
                        .questions
                        .clone()
                        .map(|it| questions::applicable(it, &subject.message));
                    in_place
                        .into_iter()
                        .for_each(|asked| subject.questions = asked);
                }
                subject.claims = Claims::of(docket, &subject.message)?.findings;
                let queued = subject
                    .commit
                    .as_ref()
                    .filter(|_| request.selection == Selection::Queued);
                Ok(queued.is_none_or(|commit| repo.is_in_use(commit)))
            };
            let mut reviewer = Reviewer::configured(repo.config()?, Some(name))?;
            reviewer.jobs = request.jobs.unwrap_or(reviewer.jobs);
            let mut each = Each::new(&reviewer, Purpose::Landed, &adjust);
            let settle = |commit: &CommitObject, new: &mut NewReview| {
                let replaced = need(commit).map_or(&[][..], |it| &it.replaced);
                docket.read(|snapshot| {
                    settle_replaced(docket, snapshot, replaced, commit, &mut new.review)
                })
            };
            each.settle = &settle;
            each.review(docket, &wanted, |review| {
                report(&review);
                done.reviews.push(review);
            })?;
            if done
                .reviews
                .iter()
                .any(|it| it.outcome == Some(Outcome::Interrupted))
            {
                return Ok(done);
            }
        }
        if request.selection == Selection::All {
            request.selection = Selection::Unreviewed;
        }
    }
    let reviewed: HashSet<_> = done
        .reviews
        .iter()
        .filter_map(|it| it.commit.as_deref())
        .collect();
    done.skipped = commits
        .iter()
        .filter(|it| !reviewed.contains(&*it.id))
        .count() as u64;
    let parents = done
        .reviews
        .iter()
        .filter_map(|it| it.record.started.change.parent());
    witness(docket, parents.map(CommitId::new));
    Ok(done)
}

fn needs_of(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    lines: &Lines,
    request: Request,
) -> Result<Vec<Need>> {
    let (repo, actor) = (docket.repo()?, &docket.actor()?.email);
    let (config, mut questions) = (repo.config()?, Questions::new(snapshot, repo));
    let usual = Reviewer::configured(config, request.reviewer)?.name;
    let options = AuditOptions {
        reviewer: request.reviewer.map(str::to_owned),
        ..AuditOptions::default()
    };
    Assessor::new(snapshot, Some(repo), lines)?.each(commits, |commit, assessment| {
        let in_force = assessment
            .judged
            .as_ref()
            .map(|it| Rc::clone(&it.by))
            .unwrap_or_default();
        let is_at_hand =
            |name: &str| request.reviewer.is_none() && Reviewer::is_at_hand(config, name);
        let mut reviewers = reviewers_wanted(&in_force.file, &assessment, &usual, is_at_hand);
        // Unless a person asks for whatever the policy lacks, nobody is asked twice for nothing.
        reviewers.retain(|name| {
            (request.reviewer.is_none() && request.selection != Selection::Queued)
                || in_force
                    .file
                    .objection(&Vec::from_iter(assessment.change.paths()), name, actor)
                    .is_none()
        });
        let replaced = match When::of(config)? {
            When::Push => replaced_by(repo, snapshot, commit, &assessment)?,
            When::Commit => Vec::new(),
        };
        let may_settle = !replaced.is_empty() && may_settle(commit, &assessment);
        if reviewers.is_empty()
            && (request.selection == Selection::All
                || may_settle
                || options.needs_review(&assessment))
        {
            reviewers.push(usual.clone());
        }
        let paths = Vec::from_iter(assessment.change.paths());
        let in_place = match (
            reviewers.is_empty(),
            commit.parents.first(),
            lines.before(commit),
        ) {
            (false, Some(parent), Some(line)) => questions.in_place_of(parent, line, &paths)?,
            _ => None,
        };
        let objection = match &reviewers[..] {
            [name] if *name == usual => in_force.file.objection(&paths, &mask(name), actor),
            _ => None,
        };
        let objection = objection.or(in_force
            .file
            .lacks_key(config)
            .filter(|_| !reviewers.is_empty()));
        let findings = assessment.reviews.into_iter().flat_map(|it| it.findings);
        let open_findings = findings.filter(|it| it.status == Status::Open).collect();
        Ok(Need {
            reviewers,
            questions: in_place,
            in_force,
            line: lines.before(commit).cloned(),
            objection,
            open_findings,
            replaced,
        })
    })
}
