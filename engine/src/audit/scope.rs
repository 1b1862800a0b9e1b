//! Which commits an audit is of, and on which lines they are judged.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::decide::{AuditOptions, Lines, Onto};
use crate::git::{CommitId, CommitObject, Repo, is_range};
use crate::review::policy::InForce;
use crate::review::questions::QUESTIONS_FILE;
use crate::{Error, Result};

pub struct Scope {
    /// Parents first.
    pub commits: Vec<CommitObject>,
    /// Each commit must pass on every one of these. There is at least one.
    pub passes: Vec<Lines>,
    pub range: AuditedRange,
}

/// The commit ids that a range stood for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AuditedRange {
    /// The audit is of these commits and their ancestors,
    pub tips: Vec<String>,
    /// less these and theirs.
    pub excluded: Vec<String>,
    /// The tip of the branch that they were judged as landing on.
    pub into: Option<String>,
}

impl Scope {
    /// With no `specs`, it is of `HEAD`.
    pub fn of(repo: &Repo, specs: &[String], options: &AuditOptions) -> Result<Self> {
        let into = into_tip(repo, options.into.as_deref())?;
        let tip = into.as_ref().map(|(_, tip)| tip);
        repo.require_whole()?;
        let mut range = narrowed(repo, specs, tip, options)?;
        let mut commits = repo.whole_range(&range.specs())?;
        if let Some(period) = period(options)? {
            let within = Lines::of(&commits).landed_within(&commits, period);
            commits.retain(|it| within.contains(&it.id));
            range.tips = Lines::of(&commits)
                .tips
                .iter()
                .map(CommitId::to_string)
                .collect();
            let below = commits
                .iter()
                .flat_map(|it| &it.parents)
                .filter(|it| !within.contains(*it));
            range.excluded = Vec::from_iter(BTreeSet::from_iter(below.map(CommitId::to_string)));
        }
        range.into = tip.map(|it| it.to_string());
        let passes = passes(repo, Lines::of(&commits), into)?;
        Ok(Self {
            commits,
            passes,
            range,
        })
    }
}

fn period(options: &AuditOptions) -> Result<Option<RangeInclusive<DateTime<Utc>>>> {
    let since = options.since.unwrap_or(DateTime::<Utc>::MIN_UTC);
    let until = options.until.unwrap_or(DateTime::<Utc>::MAX_UTC);
    if since > until {
        return Err(Error::input("--since is later than --until"));
    }
    Ok(options.since.or(options.until).map(|_| since..=until))
}

/// What [`Lines::landed_within`] keeps of a range with one tip, found without reading it all.
fn within(
    repo: &Repo,
    mut range: AuditedRange,
    period: RangeInclusive<DateTime<Utc>>,
) -> Result<AuditedRange> {
    let [tip] = &range.tips[..] else {
        return Ok(range);
    };
    let (mut last, mut below) = (None, Some(tip.clone()));
    repo.each_id(
        &["--first-parent", "--timestamp", "--parents"],
        &range.specs(),
        |line| {
            let mut words = line.split(' ');
            let at = words
                .next()
                .and_then(|it| DateTime::from_timestamp(it.parse().ok()?, 0));
            let (at, id, parent) = (at.unwrap_or_default(), words.next(), words.next());
            if last.is_none() && at <= *period.end() {
                last = id.map(str::to_owned);
            }
            if at >= *period.start() {
                below = parent.map(str::to_owned);
            }
        },
    )?;
    range.exclude(if last.is_some() {
        below
    } else {
        Some(tip.clone())
    });
    range.tips = Vec::from_iter(last);
    Ok(range)
}

/// `specs` or else `HEAD`, less what `into` has, and what came before the policy or outside the period.
///
/// Each name is looked up once, so a commit that is made meanwhile gets no other commit's verdict.
fn narrowed(
    repo: &Repo,
    specs: &[String],
    into: Option<&CommitId>,
    options: &AuditOptions,
) -> Result<AuditedRange> {
    let mut specs = specs.to_vec();
    specs.extend(specs.is_empty().then(|| "HEAD".to_owned()));
    specs.extend(into.iter().map(|tip| format!("^{tip}")));
    repo.check_range(&specs)?;
    let mut range = resolved(repo, &specs)?;
    if options.since_policy {
        range.exclude(before_policy(repo, &range.tips, into)?);
    }
    match period(options)? {
        Some(period) => within(repo, range, period),
        None => Ok(range),
    }
}

impl AuditedRange {
    /// The ids that `specs` stand for, without listing the commits.
    pub(crate) fn of(repo: &Repo, specs: &[String], options: &AuditOptions) -> Result<Self> {
        narrowed(repo, specs, None, options)
    }

    fn exclude(&mut self, ids: impl IntoIterator<Item = String>) {
        for id in ids {
            self.excluded
                .extend((!self.excluded.contains(&id)).then_some(id));
        }
    }

    /// The range as `git log` takes it.
    #[doc(hidden)]
    pub fn specs(&self) -> Vec<String> {
        let excluded = self.excluded.iter().map(|id| format!("^{id}"));
        self.tips.iter().cloned().chain(excluded).collect()
    }
}

/// The branch that commits are to land on, with its tip.
pub fn into_tip<'a>(repo: &Repo, name: Option<&'a str>) -> Result<Option<(&'a str, CommitId)>> {
    name.map(|name| Ok((name, repo.branch_tip(name)?)))
        .transpose()
}

/// The lines that judge commits which are to land on `into`, or else just their `own`.
pub fn passes(repo: &Repo, own: Lines, into: Option<(&str, CommitId)>) -> Result<Vec<Lines>> {
    let Some((name, tip)) = into else {
        return Ok(vec![own]);
    };
    let in_force = InForce::read(repo, &tip)?;
    // After a rebase, the branch's own changes to the policy judge its later commits.
    let files = Vec::from_iter(in_force.file.signers().into_iter().chain([QUESTIONS_FILE]));
    let mut edits_policy = false;
    for id in repo.ids_changing(&own.tips, Some(&tip), &files)? {
        edits_policy |= repo.objects.require_commit(&id)?.parents.len() < 2;
    }
    let mut onto = Onto {
        name: name.to_owned(),
        tip,
        renamed: Default::default(),
    };
    for branch in &own.tips {
        onto.renamed
            .extend(repo.renamed_since_fork(branch, &onto.tip)?);
    }
    let mut landing = own.clone();
    landing.onto = Some(onto);
    Ok([landing]
        .into_iter()
        .chain(edits_policy.then_some(own))
        .collect())
}

/// The commits' own lines, unless the trunk or `HEAD` has merged them.
pub fn lines_where_landed(repo: &Repo, commits: &[CommitObject]) -> Result<Lines> {
    let mut lines = Lines::of(commits);
    let parents = commits.iter().flat_map(|commit| &commit.parents);
    let below = Vec::from_iter(HashSet::<_>::from_iter(
        parents.filter(|id| !lines.contains(id)),
    ));
    for tip in repo.head()?.into_iter().chain(repo.trunk()?) {
        // A tip that is among the commits shows nothing new.
        if !lines.contains(&tip) {
            lines.learn_from(Lines::of(&repo.since(&tip, &below)?));
        }
    }
    Ok(lines)
}

fn resolved(repo: &Repo, specs: &[String]) -> Result<AuditedRange> {
    // `rev-parse` takes no `^` before a set of commits, as in `^main^@`.
    let is_negated = |spec: &&String| spec.strip_prefix('^').is_some_and(is_range);
    let (negated, specs): (Vec<_>, Vec<_>) = specs.iter().partition(is_negated);
    let args = ["rev-parse", "--revs-only", "--end-of-options"].into_iter();
    let listed = repo.git.text(&Vec::from_iter(
        args.chain(specs.into_iter().map(String::as_str))
            .chain(["--"]),
    ))?;
    let mut range = AuditedRange::default();
    for line in listed.lines() {
        let ids = if line.starts_with('^') {
            &mut range.excluded
        } else {
            &mut range.tips
        };
        let id = repo
            .objects
            .commit(line.trim_start_matches('^'))?
            .map(|it| it.id.to_string());
        ids.extend(id.filter(|id| !ids.contains(id)));
    }
    for spec in negated {
        let set = resolved(repo, &[spec.replacen('^', "", 1)])?;
        range.exclude(set.tips);
        range.tips.extend(set.excluded);
    }
    Ok(range)
}

/// What to exclude from a range so that it starts with the first commit that adopted a policy.
fn before_policy(repo: &Repo, tips: &[String], into: Option<&CommitId>) -> Result<Vec<String>> {
    let adoption = |tip: &str| {
        for commit in repo
            .versions_on_line(tip, QUESTIONS_FILE)?
            .into_iter()
            .rev()
        {
            let in_force = InForce::read(repo, &commit)?;
            if in_force.file.has_policy() || in_force.broken.is_some() {
                return repo.objects.commit(&commit);
            }
        }
        Ok(None)
    };
    // All that lands on a branch with a policy comes after it.
    if into
        .map(|tip| adoption(tip))
        .transpose()?
        .flatten()
        .is_some()
    {
        return Ok(Vec::new());
    }
    let exclusion = |tip: &String| {
        let first = adoption(tip)?.ok_or_else(|| {
            Error::input(format!("no commit of this history has a [policy] in {QUESTIONS_FILE}"))
                .with_hint("commit one, as `docket policy init` writes it, or give a range in place of --since-policy")
        })?;
        Ok(first.parents.first().map(CommitId::to_string))
    };
    tips.iter()
        .map(exclusion)
        .filter_map(Result::transpose)
        .collect()
}
