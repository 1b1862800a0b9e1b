//! Audits a long range a part at a time, so that its commits are never all in memory.

use std::sync::Arc;

use super::decide::{AuditOptions, Lines};
use super::range::{Audit, AuditedCommit};
use super::scope::{AuditedRange, Scope};
use crate::git::{CommitId, Repo};
use crate::review::policy::InForce;
use crate::{Docket, Result};

/// How many commits of the range's own line are in a part, with the branches that they merge.
pub const PART_COMMITS: usize = 4000;

impl Docket {
    /// Checks that what landed is what was reviewed, for every commit that `git log` lists for `range`.
    ///
    /// A failed audit is not an error: look at [`Audit::ok`].
    pub fn audit(&self, range: &[impl ToString], options: &AuditOptions) -> Result<Audit> {
        let (specs, mut commits) = (
            Vec::from_iter(range.iter().map(ToString::to_string)),
            Vec::new(),
        );
        let audit = audit_in_parts(self, &specs, (options, PART_COMMITS), |part| {
            commits.extend_from_slice(&part.commits);
            Ok(())
        })?;
        Ok(Audit { commits, ..audit })
    }
}

/// Gives the audit of each part, oldest first, and returns that of the whole without its commits.
pub fn audit_in_parts(
    docket: &Docket,
    specs: &[String],
    (options, part_commits): (&AuditOptions, usize),
    mut each: impl FnMut(&Audit) -> Result<()>,
) -> Result<Audit> {
    let repo = docket.repo()?;
    let plan = Plan::of(repo, specs, options, part_commits)?;
    let range = plan.range();
    if let Some(tip) = range.into.as_ref().or(range.tips.first()) {
        InForce::read(repo, tip)?
            .file
            .warnings()
            .for_each(|it| docket.warn(&it));
    }
    let (mut whole, mut done) = (Audit::of_nothing(range), 0);
    docket.read(|snapshot| {
        // The query starts again if the views had to be rebuilt under it.
        loop {
            let part = match &plan {
                Plan::Whole(scope) if done == 0 => Audit::of(docket, snapshot, scope, options)?,
                Plan::Parts(parts) if done < parts.ends.len() => {
                    Audit::of(docket, snapshot, &parts.scope(repo, done)?, options)?
                }
                _ => return Ok(()),
            };
            each(&part)?;
            whole.take_in(part);
            // Git keeps much of what it has read in memory.
            repo.objects.stop();
            done += 1;
        }
    })?;
    Ok(whole)
}

enum Plan {
    Whole(Scope),
    Parts(Parts),
}

/// A range that is cut on its tip's own line, so that no branch is parted from its merge.
struct Parts {
    range: AuditedRange,
    /// The tip of each part, oldest first.
    ends: Vec<String>,
    /// The [`Lines::key`] of every commit, sorted.
    keys: Arc<Vec<u128>>,
}

impl Plan {
    fn of(
        repo: &Repo,
        specs: &[String],
        options: &AuditOptions,
        part_commits: usize,
    ) -> Result<Self> {
        let whole = || Scope::of(repo, specs, options).map(Self::Whole);
        // A branch is judged by how the whole of it lands.
        if options.into.is_some() || repo.is_shallow {
            return whole();
        }
        let (range, mut ends, mut keys) = (
            AuditedRange::of(repo, specs, options)?,
            Vec::new(),
            Vec::new(),
        );
        if range.tips.len() == 1 {
            let mut numbers = 0..;
            repo.each_id(&["--first-parent"], &range.specs(), |id| {
                ends.extend(
                    numbers
                        .next()
                        .filter(|it| it % part_commits == 0)
                        .map(|_| id.to_owned()),
                );
            })?;
        }
        if ends.len() < 2 {
            return whole();
        }
        repo.each_id(&[], &range.specs(), |id| keys.extend(Lines::key(id)))?;
        keys.sort_unstable();
        ends.reverse();
        Ok(Self::Parts(Parts {
            range,
            ends,
            keys: keys.into(),
        }))
    }

    fn range(&self) -> &AuditedRange {
        match self {
            Self::Whole(Scope { range, .. }) | Self::Parts(Parts { range, .. }) => range,
        }
    }
}

impl Parts {
    fn scope(&self, repo: &Repo, index: usize) -> Result<Scope> {
        let mut range = self.range.clone();
        range.tips = Vec::from_iter(self.ends.get(index).cloned());
        range
            .excluded
            .extend(self.ends.iter().take(index).next_back().cloned());
        let commits = repo.range(&range.specs())?;
        let mut lines = Lines::of(&commits);
        (lines.tips, lines.whole) = (
            self.range.tips.iter().map(CommitId::new).collect(),
            self.keys.clone(),
        );
        Ok(Scope {
            commits,
            passes: vec![lines],
            range,
        })
    }
}

impl Audit {
    fn of_nothing(range: &AuditedRange) -> Self {
        let (commits, coverage, unreadable, policy_changes): (Vec<AuditedCommit>, _, _, _) =
            Default::default();
        Self {
            ok: true,
            commits,
            coverage,
            events: 0,
            unreadable,
            range: range.clone(),
            policy_changes,
        }
    }

    fn take_in(&mut self, part: Self) {
        (self.ok, self.events, self.unreadable) =
            (self.ok && part.ok, part.events, part.unreadable);
        self.policy_changes.extend(part.policy_changes);
        for (coverage, count) in part.coverage {
            *self.coverage.entry(coverage).or_default() += count;
        }
    }
}
