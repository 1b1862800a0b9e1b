//! Answers for every commit in a range.

use std::collections::{BTreeMap, BTreeSet};

use docket_events::{Coverage, NotShown};
use docket_projections::{Horizon, Snapshot};
use serde::Serialize;

use super::Assessor;
use super::decide::demands::void_waivers;
use super::decide::parts::{approvals, parts};
use super::decide::{Assessment, AuditOptions, Judged, Lines, PolicyChange, Problem, landing};
use super::scope::{AuditedRange, Scope};
use super::signed::{by_signers, judge_signed};
use crate::git::{BlobId, CommitObject};
use crate::sharing::Signers;
use crate::text::Censor;
use crate::threads::both;
use crate::{Docket, Result};

/// With fewer commits than this, a second thread costs more than it saves.
const SHARED_COMMITS_MIN: usize = 200;

/// The verdict on a range of commits.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// Whether every commit passes, and the log could be read whole.
    pub ok: bool,
    /// Each commit, parents first.
    pub commits: Vec<AuditedCommit>,
    /// How many commits have each coverage.
    pub coverage: BTreeMap<Coverage, u64>,
    /// How many events the log holds.
    #[serde(skip)]
    pub events: u64,
    /// The types of the critical events that this release cannot read. Any fails the audit.
    pub unreadable: Vec<String>,
    /// The commit ids that the range stood for.
    pub range: AuditedRange,
    /// Those of the commits that change the policy.
    pub policy_changes: Vec<PolicyChange>,
}

/// The verdict on one commit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AuditedCommit {
    /// Its id.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
    /// The email address of its author.
    pub author: String,
    /// What the log can show about it.
    pub coverage: Coverage,
    /// Whether it passes.
    pub ok: bool,
    /// Whose completed reviews cover it.
    pub reviewers: Vec<String>,
    /// Who ran those reviews.
    pub reviewed_by: Vec<String>,
    /// The people other than its author who approved it, or a part of it.
    pub approvers: Vec<String>,
    /// Those whose waivers count for it, or for a part of it.
    pub waived_by: Vec<String>,
    /// The files that those reviewers were told of, but not shown.
    pub not_shown: Vec<NotShown>,
    /// Why it does not pass.
    pub problems: Vec<Problem>,
    #[serde(skip)]
    pub(crate) policy_change: Option<PolicyChange>,
    /// The content of the allowed signers that judge it, and the key that names them.
    #[serde(skip)]
    signers: Option<(BlobId, String)>,
    /// Why its squash might not be recognised on the branch that it is to land on.
    #[serde(skip)]
    renamed: Option<Problem>,
}

/// The verdict on each commit, on one line and under the signers that its policy there names.
pub fn judge(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    lines: &Lines,
    options: &AuditOptions,
) -> Result<Vec<AuditedCommit>> {
    let signed = |signers, commits| {
        judge_signed(
            signers,
            snapshot,
            || judge_each(docket, snapshot, commits, lines, options),
            |it| it.ok,
        )
    };
    let own_signers = options
        .signed
        .then(|| Signers::configured(docket))
        .transpose()?
        .flatten();
    let has_own_signers = own_signers.is_some();
    let mut judged = match (own_signers, commits.len()) {
        (Some(signers), _) => signed(signers, commits)?,
        (_, ..SHARED_COMMITS_MIN) => judge_each(docket, snapshot, commits, lines, options)?,
        _ => judge_on_two_cores(docket, snapshot, commits, lines, options)?,
    };
    if options.signed
        && !has_own_signers
        && (judged.is_empty() || judged.iter().any(|it| it.signers.is_none()))
    {
        Signers::required(docket)?;
    }
    let files = judged
        .iter()
        .map(|it| it.signers.as_ref().map(|(file, _)| file));
    for group in by_signers(docket, commits.iter().zip(files))? {
        let again = || judge_each(docket, snapshot, &group.commits, lines, options);
        for (index, again) in
            group
                .indexes
                .iter()
                .zip(judge_signed(group.signers, snapshot, again, |it| it.ok)?)
        {
            if let Some(first) = judged
                .get_mut(*index)
                .filter(|it| it.ok || !has_own_signers)
            {
                *first = again.blaming_signatures(first);
            }
        }
    }
    Ok(judged)
}

/// Each commit is judged alone, so a second core can take half, as of the same event.
fn judge_on_two_cores(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    lines: &Lines,
    options: &AuditOptions,
) -> Result<Vec<AuditedCommit>> {
    let (older, newer) = commits.split_at(commits.len() / 2);
    let horizon = match snapshot.horizon() {
        Horizon::Now => Horizon::Position(snapshot.head()?.events),
        earlier => earlier,
    };
    let open = docket.twin(horizon);
    let judge_newer = || {
        let twin = open();
        twin.repo()?;
        twin.read(|snapshot| judge_each(&twin, snapshot, newer, lines, options))
    };
    let (newer, older) = both(judge_newer, || {
        judge_each(docket, snapshot, older, lines, options)
    });
    Ok(older?.into_iter().chain(newer?).collect())
}

pub fn judge_each(
    docket: &Docket,
    snapshot: &Snapshot,
    commits: &[CommitObject],
    lines: &Lines,
    options: &AuditOptions,
) -> Result<Vec<AuditedCommit>> {
    let (task, mut done) = (docket.task("auditing", Some(commits.len() as u64)), 0);
    let mut assessor = Assessor::new(snapshot, docket.repo_if_any(), lines)?;
    assessor.reads_attempts = options.strict;
    let censor = assessor.censor.clone();
    assessor.each(commits, |commit, assessment| {
        done += 1;
        task.reach(done);
        Ok(AuditedCommit::of(
            (commit, &censor),
            &assessment,
            options,
            commits.len() == 1,
        ))
    })
}

impl AuditedCommit {
    fn of(
        (commit, censor): (&CommitObject, &Censor),
        assessment: &Assessment,
        options: &AuditOptions,
        is_lone: bool,
    ) -> Self {
        let (problems, judged) = (options.judge(assessment), assessment.judged.as_ref());
        let names = |names: BTreeSet<String>| names.into_iter().collect();
        let mut reviews = assessment.covering_reviews();
        if judged.is_some_and(|it| it.by.file.has_policy()) {
            reviews.extend(
                parts(assessment, &assessment.same_as)
                    .iter()
                    .flat_map(|it| it.reviews()),
            );
        }
        let void = void_waivers(assessment);
        let waivers = assessment
            .all_waivers()
            .into_iter()
            .filter(|it| !void.contains_key(&it.id));
        let signers = |it: &Judged| {
            Some((
                it.by.signers.clone()?,
                it.by.file.policy.as_ref()?.quote("signers"),
            ))
        };
        Self {
            commit: commit.id.to_string(),
            subject: censor.subject(&commit.message),
            author: censor.name(&commit.author),
            coverage: assessment.coverage,
            ok: problems.is_empty(),
            reviewers: names(
                reviews
                    .iter()
                    .filter(|it| it.is_completed())
                    .map(|it| it.reviewer.clone())
                    .collect(),
            ),
            reviewed_by: names(
                reviews
                    .iter()
                    .filter(|it| it.is_completed())
                    .map(|it| it.record.actor.clone())
                    .collect(),
            ),
            approvers: names(approvals(assessment).into_iter().map(|it| it.by).collect()),
            waived_by: names(waivers.map(|it| it.by).collect()),
            not_shown: assessment.not_shown(),
            problems,
            policy_change: judged.and_then(|it| it.policy_change(&commit.id)),
            signers: judged.and_then(signers),
            renamed: landing::renamed(assessment, is_lone),
        }
    }

    /// Says which problems it has only because some event is not signed.
    fn blaming_signatures(mut self, unsigned: &Self) -> Self {
        for problem in &mut self.problems {
            if let Some((_, rule)) = self
                .signers
                .as_ref()
                .filter(|_| !unsigned.problems.contains(problem))
            {
                problem.detail += &format!("; only signed events count, under {rule}");
                problem.rule.get_or_insert_with(|| rule.clone());
            }
            // A sync signs what the command records.
            problem.resolve += "; docket sync";
        }
        self
    }

    fn add(&mut self, problems: impl IntoIterator<Item = Problem>) {
        for problem in problems {
            let is_new = self.problems.iter().all(|it| it.detail != problem.detail);
            self.problems.extend(is_new.then_some(problem));
            self.ok = false;
        }
    }
}

impl Audit {
    pub(crate) fn of(
        docket: &Docket,
        snapshot: &Snapshot,
        scope: &Scope,
        options: &AuditOptions,
    ) -> Result<Self> {
        let mut commits: Vec<AuditedCommit> = Vec::new();
        for lines in &scope.passes {
            let judged = judge(docket, snapshot, &scope.commits, lines, options)?;
            match commits.is_empty() {
                true => commits = judged,
                false => commits
                    .iter_mut()
                    .zip(judged)
                    .for_each(|(held, again)| held.add(again.problems)),
            }
        }
        if let Some(into) = &options.into {
            // A pull request on record lists the commits that its squash is to be proven against.
            if let Some(first) = commits.iter_mut().find(|it| it.renamed.is_some()) {
                let is_listed = |tip: &String| Ok(!snapshot.commit(tip)?.pull_requests.is_empty());
                let are_listed = scope
                    .range
                    .tips
                    .iter()
                    .map(is_listed)
                    .collect::<Result<Vec<_>>>()?;
                let problem = first.renamed.take().filter(|_| are_listed.contains(&false));
                first.add(problem);
            }
            if let Some(last) = commits.iter_mut().rfind(|it| it.policy_change.is_some()) {
                last.add(
                    last.policy_change
                        .as_ref()
                        .and_then(|it| landing::breaks_policy(it, into)),
                );
            }
        }
        let unreadable = snapshot.unreadable_critical()?;
        let count = |coverage| commits.iter().filter(|it| it.coverage == coverage).count() as u64;
        Ok(Self {
            ok: unreadable.is_empty() && commits.iter().all(|commit| commit.ok),
            coverage: Coverage::ALL.iter().map(|&it| (it, count(it))).collect(),
            events: snapshot.head()?.events,
            unreadable,
            range: scope.range.clone(),
            policy_changes: commits
                .iter()
                .filter_map(|it| it.policy_change.clone())
                .collect(),
            commits,
        })
    }
}
