//! The commits that may have written the defect that another commit fixes. Nothing is recorded.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use docket_events::FileLines;
use docket_projections::{Finding, Snapshot};
use serde::Serialize;

use super::decide::{Defect, ids_after};
use super::defect::{defect_in, trails_of_fix};
use crate::audit::{Lines, Tracker, Trail};
use crate::git::{CommitId, CommitObject, Repo};
use crate::{Docket, Result};

/// A commit that may have let a defect through. It is no escape until a person records it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Suspect {
    /// Its id.
    pub commit: String,
    /// The first line of its message, if the repository or the log has it.
    pub subject: Option<String>,
    /// The squash or other rewrite of it that landed, if there is one.
    pub landed_as: Option<String>,
    /// The commit that points to it.
    pub fixed_by: String,
    /// The first line of that commit's message.
    pub fix_subject: String,
    /// How the fix points to it.
    pub basis: Basis,
    /// How many of the lines that the fix changes it wrote.
    pub lines: u64,
    /// Those lines.
    pub places: Vec<FileLines>,
    /// Its findings at or near those lines, nearest first.
    pub findings: Vec<Finding>,
}

/// How a fix points to a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// Its message names the commit after `Fixes:`.
    Fixes,
    /// Its message says that it reverts the commit.
    Revert,
    /// It changes lines that the commit wrote.
    Blame,
}

impl Docket {
    /// The commits that a fix names, and then those that wrote the lines that it changes, most first.
    pub fn suspects(&self, fixed_by: &str) -> Result<Vec<Suspect>> {
        let (repo, lines) = (self.repo()?, Lines::default());
        let fix = repo.objects.require_commit(fixed_by)?;
        self.read(|snapshot| {
            let mut tracker = Tracker::new(snapshot, repo, &lines)?;
            suspects(
                self,
                &mut tracker,
                &fix,
                named_by(repo, snapshot, &fix)?,
                true,
            )
        })
    }

    /// The commits that the `Fixes:` trailers and the reverts of a range name, oldest fix first.
    ///
    /// One is left out if it has an escape with that fix, or with none.
    pub fn suggest_escapes(&self, range: &[impl ToString]) -> Result<Vec<Suspect>> {
        let (repo, lines) = (self.repo()?, Lines::default());
        let fixes = repo.range(&Vec::from_iter(range.iter().map(ToString::to_string)))?;
        self.read(|snapshot| {
            let mut all = Vec::new();
            let task = self.task("tracing fixes", Some(fixes.len() as u64));
            for (done, fix) in (0..).zip(&fixes) {
                task.reach(done);
                let named = named_by(repo, snapshot, fix)?;
                if named.is_empty() {
                    continue;
                }
                let mut tracker = Tracker::new(snapshot, repo, &lines)?;
                for suspect in suspects(self, &mut tracker, fix, named, false)? {
                    let known =
                        snapshot.standing_escapes(&snapshot.commit(&suspect.commit)?.escapes)?;
                    let mut known_fixes = known.iter().map(|it| it.fixed_by.as_ref());
                    if !known_fixes.any(|known| known.is_none_or(|id| *id == fix.id)) {
                        all.push(suspect);
                    }
                }
            }
            Ok(all)
        })
    }
}

/// The commits that a message names, of those that the repository or the log has.
fn named_by(
    repo: &Repo,
    snapshot: &Snapshot,
    fix: &CommitObject,
) -> Result<BTreeMap<CommitId, Basis>> {
    let mut named = BTreeMap::new();
    for (opening, basis) in [
        ("Fixes:", Basis::Fixes),
        ("This reverts commit", Basis::Revert),
    ] {
        for start in ids_after(opening, &fix.message) {
            let start = start.to_ascii_lowercase();
            let in_repo = repo.objects.commit(&start)?.map(|it| it.id);
            let mut on_record = snapshot.commits_beginning(&start, 2)?;
            let on_record = on_record.pop_first().filter(|_| on_record.is_empty());
            // A branch may have a name that looks like an id.
            let id = in_repo.filter(|id| id.starts_with(&start));
            named.extend(id.or(on_record.map(CommitId::new)).map(|id| (id, basis)));
        }
    }
    Ok(named)
}

fn suspects(
    docket: &Docket,
    tracker: &mut Tracker,
    fix: &CommitObject,
    named: BTreeMap<CommitId, Basis>,
    mut with_blame: bool,
) -> Result<Vec<Suspect>> {
    let (trails, mut found) = (trails_of_fix(docket, tracker, fix)?, BTreeMap::new());
    for (id, basis) in named {
        let whole = Defect::in_commit(tracker.assess(&id)?);
        if whole.is_in_plain_merge() {
            // What a merge brought was written by others.
            with_blame = true;
        } else {
            found.insert(
                id.to_string(),
                (basis, defect_in(&id, &trails).unwrap_or(whole)),
            );
        }
    }
    for trail in trails.iter().filter(|_| with_blame) {
        let id = &trail.writer().commit.record.id;
        if !found.contains_key(id) {
            found.extend(defect_in(id, &trails).map(|it| (id.clone(), (Basis::Blame, it))));
        }
    }
    let (censor, mut suspects) = (tracker.censor(), Vec::new());
    for (commit, (basis, defect)) in found {
        let passes = |trail: &&Trail| trail.stops().any(|it| it.commit.record.id == commit);
        let (object, reviews) = (
            docket.repo()?.objects.recorded_commit(&commit)?,
            tracker.reviews(&defect.commits)?,
        );
        suspects.push(Suspect {
            subject: (object.map(|it| censor.subject(&it.message)))
                .or_else(|| defect.commits.last()?.subject()),
            landed_as: defect.ids().1,
            fixed_by: fix.id.to_string(),
            fix_subject: censor.subject(&fix.message),
            basis,
            lines: trails.iter().filter(passes).count() as u64,
            findings: tracker.versions.findings_near(&reviews, &defect.places)?,
            places: defect.places,
            commit,
        });
    }
    suspects.sort_by_key(|it| (it.basis, Reverse(it.lines)));
    Ok(suspects)
}
