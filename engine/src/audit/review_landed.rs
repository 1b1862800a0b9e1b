//! Reviews commits after the fact.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use docket_events::{Outcome, Purpose, Status};
use docket_projections::{Finding, Review, Snapshot};
use serde::Serialize;

use super::decide::demands::reviewers_wanted;
use super::decide::{AuditOptions, Lines};
use super::questions::Questions;
use super::scope::{lines_where_landed, passes};
use super::signed::{by_signers, judge_signed};
use super::{Assessor, witness};
use crate::git::{CommitId, CommitObject};
use crate::review::claims::Claims;
use crate::review::decide::judge_claim;
use crate::review::policy::InForce;
use crate::review::questions::Question;
use crate::review::run::{Run, recorded};
use crate::review::{Reviewer, Subject, questions, subject};
use crate::text::mask;
use crate::{Docket, Result};

/// How many commits' diffs are held at once.
const BATCH_COMMITS: usize = 200;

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
}

/// Each review is recorded as it ends, so a stopped run resumes where it was.
pub fn review_landed(
    docket: &Docket,
    commits: &[CommitObject],
    mut request: Request,
    mut report: impl FnMut(&Review),
) -> Result<LateReviews> {
    let (repo, mut done, mut warned) = (docket.repo()?, LateReviews::default(), HashSet::new());
    for (pass, lines) in passes(repo, lines_where_landed(repo, commits)?, request.into)?
        .iter()
        .enumerate()
    {
        let needs = docket.read(|snapshot| {
            let mut needs = needs_of(docket, snapshot, commits, lines, request)?;
            let files = needs.iter().map(|it| it.in_force.signers.as_ref());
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
                Ok(())
            };
            let reviewer = Reviewer::configured(repo.config()?, Some(name))?;
            review_each(
                docket,
                &wanted,
                adjust,
                &reviewer,
                Purpose::Landed,
                |review| {
                    report(&review);
                    done.reviews.push(review);
                },
            )?;
            if done
                .reviews
                .last()
                .is_some_and(|it| it.outcome == Some(Outcome::Interrupted))
            {
                return Ok(done);
            }
        }
        request.selection = Selection::Unreviewed;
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
        // One that is named was asked for by name, and is not asked twice for nothing.
        reviewers.retain(|name| {
            request.reviewer.is_none()
                || in_force
                    .file
                    .objection(&Vec::from_iter(assessment.change.paths()), name, actor)
                    .is_none()
        });
        if reviewers.is_empty()
            && (request.selection == Selection::All || options.needs_review(&assessment))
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
        })
    })
}

/// Puts each commit to `reviewer`, until one review is interrupted.
///
/// A commit is asked its parent's questions, unless `adjust` gives it others.
pub fn review_each(
    docket: &Docket,
    commits: &[&CommitObject],
    adjust: impl Fn(&mut Subject) -> Result<()>,
    reviewer: &Reviewer,
    purpose: Purpose,
    mut take: impl FnMut(Review),
) -> Result<()> {
    let (repo, mut count) = (docket.repo()?, 0);
    let task = docket.task("reviewing", Some(commits.len() as u64));
    for batch in commits.chunks(BATCH_COMMITS) {
        for (commit, delta) in batch.iter().zip(repo.deltas(batch)?) {
            count += 1;
            if delta.is_plain_merge() {
                continue;
            }
            let mut subject = subject::of_commit(repo, commit, &delta)?;
            adjust(&mut subject)?;
            let claims = subject.claims.clone();
            let (file, mut asked) = (Rc::clone(&subject.file), subject.start(purpose, reviewer));
            asked.committer = Some(commit.committer.clone()).filter(|it| *it != commit.author);
            let lock = &docket.store.lock_key(&asked.key)?;
            let new = Run { docket, reviewer }.change(asked, &delta, &file, lock)?;
            docket.append(new.events().collect())?;
            let review = docket.read(|snapshot| recorded(snapshot, new.review.id))?;
            let judged = claims
                .iter()
                .map(|it| judge_claim(it, &commit.id, Some(&review)));
            docket.append(judged.collect())?;
            take(review);
            task.reach(count);
            if new.review.concluded.outcome == Outcome::Interrupted {
                return Ok(());
            }
        }
    }
    Ok(())
}
