//! Records a tool's report as checks of the commits whose lines it is about.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::{DateTime, Utc};
use docket_events::ReportFormat;
use docket_projections::{Review, Snapshot};
use uuid::Uuid;

use super::blame::blame;
use super::decide::check::{Ran, distinct_runs, follow_up, followed};
use super::standing::standing;
use super::subjects::{by_reference, commit_subject};
use crate::audit::witness;
use crate::git::{CommitObject, Repo};
use crate::review::Raised;
use crate::review::decide::raise;
use crate::review::formats::{self, Report, ToolRun};
use crate::review::policy::Policies;
use crate::review::reported::Reported;
use crate::review::reports::place_in;
use crate::store::Sink;
use crate::text::{checked_name, reference_digest, short_commit};
use crate::{Docket, Error, Result};

const LISTED_PATHS_MAX: usize = 3;

/// The report of a linter, a scanner or a bot. It adds findings, and never covers a commit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// The commit that the tool ran on, or a range that ends in it.
    pub revision: String,
    /// SARIF, rdjson, rdjsonl, GitLab Code Quality or GitHub's review comments.
    pub report: String,
    /// What to call the tool, in place of the name in the report.
    pub reviewer: Option<String>,
    /// Keep the results on lines that the commits did not change, too.
    pub all_lines: bool,
    /// Your own id for it. A report whose reference is already on record is not stored again.
    pub reference: Option<String>,
    /// When the tool ran, if not just now.
    pub at: Option<DateTime<Utc>>,
}

impl Check {
    /// A report on the commit or the range that `revision` names.
    pub fn new(revision: impl Into<String>, report: impl Into<String>) -> Self {
        Self {
            revision: revision.into(),
            report: report.into(),
            reviewer: None,
            all_lines: false,
            reference: None,
            at: None,
        }
    }
}

impl Docket {
    /// Records a check of the last commit, and of each other that has a finding, for each tool.
    ///
    /// The findings of earlier runs that the tool no longer reports become fixed.
    pub fn record_check(&self, mut check: Check) -> Result<Vec<Review>> {
        let report = std::mem::take(&mut check.report);
        self.record_check_from(check, || Ok(report))
    }

    /// `read` gives the report. It may wait for the tool, so the commits are fixed before it runs.
    #[doc(hidden)]
    pub fn record_check_from(
        &self,
        check: Check,
        read: impl FnOnce() -> Result<String>,
    ) -> Result<Vec<Review>> {
        let commits = commits_of(self.repo()?, &check.revision)?;
        let tip = commits.last().map(|tip| &*tip.id);
        let report = formats::read_check(&read()?, tip).map_err(unreadable)?;
        if !report.format.is_check() {
            let format = report.format;
            return Err(
                Error::input(format!("this {format} report is a review, not a check"))
                    .with_hint("record it with `docket record review`"),
            );
        }
        Placed::new(self, &check, commits, report)?.record(self, &check)
    }
}

pub fn unreadable(cause: String) -> Error {
    Error::input(cause)
        .with_hint("nothing was recorded; run the tool again, and give its report as it is")
}

/// The commits that a report is on, parents first. The tool ran on the last.
fn commits_of(repo: &Repo, revision: &str) -> Result<Vec<CommitObject>> {
    let commits = repo.commits(&[revision.to_owned()])?;
    let parents: HashSet<_> = commits.iter().flat_map(|commit| &commit.parents).collect();
    match commits
        .iter()
        .filter(|it| !parents.contains(&it.id))
        .count()
    {
        // This refuses the edge of a shallow clone, whose change is not known.
        1 => repo
            .deltas(&Vec::from_iter(
                commits.iter().filter(|it| repo.is_cut_off(it)),
            ))
            .map(|_| commits),
        0 => Err(Error::input(format!("`{revision}` has no commits"))
            .with_hint("name the commit that the tool ran on")),
        _ => Err(
            Error::input(format!("`{revision}` ends in several commits")).with_hint(
                "give a range that ends in the commit that the tool ran on, such as main..HEAD",
            ),
        ),
    }
}

/// A report, with the commit that each of its results goes to.
pub struct Placed {
    commits: Vec<CommitObject>,
    format: ReportFormat,
    /// Each run, with the index of the commit for each result that is kept.
    runs: Vec<(ToolRun, Vec<Option<usize>>)>,
    /// The paths that are no file of the last commit.
    unmatched: BTreeSet<String>,
}

impl Placed {
    pub fn new(
        docket: &Docket,
        check: &Check,
        commits: Vec<CommitObject>,
        mut report: Report,
    ) -> Result<Self> {
        let (repo, format, last) = (
            docket.repo()?,
            report.format,
            commits.len().saturating_sub(1),
        );
        let tip = commits
            .last()
            .ok_or_else(|| Error::bug("a check of no commit"))?;
        let unmatched = place_in(repo, &repo.files(&tip.tree)?, &mut report);
        let (mut runs, mut placed, mut lost) = (Vec::new(), 0, BTreeSet::new());
        for run in distinct_runs(report) {
            let places = run.results.iter().map(|it| it.place.as_ref());
            let known = Vec::from_iter(
                places
                    .clone()
                    .map(|it| it.filter(|it| !unmatched.contains(&it.path))),
            );
            placed += known.iter().flatten().count();
            lost.extend(
                places
                    .clone()
                    .flatten()
                    .filter_map(|it| unmatched.get(&it.path)),
            );
            let owners = blame(repo, &commits, &known)?.into_iter().zip(places);
            let owners = owners.map(|(owner, place)| {
                owner.or((check.all_lines || place.is_none()).then_some(last))
            });
            let owners = owners.collect();
            runs.push((run, owners));
        }
        if !lost.is_empty() {
            let some = Vec::from_iter(lost.iter().take(LISTED_PATHS_MAX).map(|path| path.as_str()))
                .join(", ");
            let cause = format!(
                "{} of the report's paths match no file of {}: {some}",
                lost.len(),
                short_commit(&tip.id)
            );
            match (check.all_lines, placed) {
                (true, _) => docket.warn(&format!("{cause}. They are kept as they are")),
                (false, 1..) => docket.warn(&format!(
                    "{cause}. Their results are left out; --all-lines keeps them"
                )),
                (false, 0) => {
                    let hint = "nothing was recorded; name the commit that the tool ran on, or keep them with --all-lines";
                    return Err(Error::input(cause).with_hint(hint));
                }
            }
        }
        Ok(Self {
            commits,
            format,
            runs,
            unmatched,
        })
    }

    pub fn record(self, docket: &Docket, check: &Check) -> Result<Vec<Review>> {
        let reference = reference_digest(check.reference.as_deref())?;
        let ids = docket
            .store
            .write_stream(docket.actor()?, |snapshot, sink| {
                let held = by_reference(snapshot, reference)?;
                let runs = || {
                    held.iter()
                        .filter_map(|it| it.record.started.check.as_ref())
                };
                let is_tip = |id: &String| self.commits.last().is_some_and(|tip| *id == tip.id);
                if !held.is_empty() && !runs().any(|run| is_tip(&run.ran_on)) {
                    return Err(Error::input(
                        "that reference already names a record of another commit",
                    )
                    .with_hint("nothing was recorded; give each run a --ref of its own"));
                }
                match held.is_empty() {
                    true => Ok(Vec::from_iter(
                        self.write(docket, snapshot, check, sink)?
                            .into_iter()
                            .map(|it| it.0),
                    )),
                    false => Ok(held.iter().map(|review| review.id).collect()),
                }
            })?;
        let below = self
            .commits
            .last()
            .and_then(|tip| tip.parents.first().cloned());
        drop(self);
        witness(docket, below);
        docket.read(|snapshot| {
            let checks = ids
                .iter()
                .filter_map(|id| snapshot.listed_review(*id).transpose());
            Ok(checks.collect::<Result<_, _>>()?)
        })
    }

    /// Returns the id and the findings of each check.
    pub fn write(
        &self,
        docket: &Docket,
        snapshot: &Snapshot,
        check: &Check,
        sink: &mut Sink,
    ) -> Result<Vec<(Uuid, Vec<Raised>)>> {
        let (repo, last, mut written) = (
            docket.repo()?,
            self.commits.len().saturating_sub(1),
            Vec::new(),
        );
        let tip = self
            .commits
            .last()
            .ok_or_else(|| Error::bug("a check of no commit"))?;
        let file_name = |path: &str| {
            path.rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .to_owned()
        };
        let doubtful: HashSet<_> = self.unmatched.iter().map(|path| file_name(path)).collect();
        let below = self.commits.first().and_then(|it| it.parents.first());
        let (team, actor) = (Policies::new(repo).at(below)?, &docket.actor()?.email);
        for (run, owners) in &self.runs {
            let name = check.reviewer.as_deref().or(run.tool.as_deref());
            let ran = Ran {
                reviewer: checked_name(
                    "the reviewer's name",
                    name.unwrap_or(self.format.as_str()),
                )?,
                format: self.format,
                run,
                ran_on: &tip.id,
                results: run.results.len(),
                reference: check.reference.as_deref(),
            };
            if ran.has_failed() {
                let cause = run.summary.as_deref().unwrap_or("its run did not succeed");
                docket.warn(&format!(
                    "{}: {cause}, so it shows nothing to be fixed",
                    ran.reviewer
                ));
            }
            let raised = |result: &Reported| {
                raise(result.clone(), |path| !self.unmatched.contains(path))
                    .noted_below(team.file.answer_from())
            };
            let mut results =
                Vec::from_iter(run.results.iter().map(raised).zip(owners.iter().copied()));
            let mut earlier = standing(repo, snapshot, tip, (ran.reviewer, name.is_some()), run)?;
            // Not everyone's run counts, and a result with an unmatched path may be that very finding.
            for standing in &mut earlier {
                let path = Vec::from_iter(standing.traced.iter().map(|it| &*it.place.path));
                standing.is_in_reach &= team
                    .file
                    .rules_for(&path)
                    .iter()
                    .all(|it| it.takes_actor(actor));
                standing.is_in_reach &= !standing
                    .traced
                    .iter()
                    .any(|it| doubtful.contains(&file_name(&it.place.path)));
            }
            let follow_ups = follow_up(&earlier, &mut results, run, last);
            let mut by_commit = BTreeMap::from([(last, Vec::new())]);
            for (result, owner) in results {
                owner
                    .into_iter()
                    .zip([result])
                    .for_each(|(owner, result)| by_commit.entry(owner).or_default().push(result));
            }
            let commits = Vec::from_iter(
                by_commit
                    .keys()
                    .filter_map(|index| self.commits.get(*index)),
            );
            let mut checks = BTreeMap::new();
            for (((index, findings), commit), delta) in by_commit
                .into_iter()
                .zip(&commits)
                .zip(repo.deltas(&commits)?)
            {
                checks.insert(
                    index,
                    ran.check(commit_subject(repo, commit, &delta)?, findings),
                );
            }
            for event in checks
                .values()
                .flat_map(|new| new.events())
                .chain(followed(follow_ups, &checks))
            {
                sink.push([event.at(check.at)])?;
            }
            written.extend(
                checks
                    .into_values()
                    .map(|new| (new.review.id, new.review.findings)),
            );
        }
        Ok(written)
    }
}
