//! Where a defect is, as a line or the commit that fixed it shows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::decide::{self, Defect};
use crate::audit::{Tracker, Trail};
use crate::git::{CommitObject, Repo};
use crate::review::patch::TextPatch;
use crate::review::tracer::text;
use crate::text::short_commit;
use crate::{Docket, Result};

/// A fix that changes more lines than this is a rewrite, and blame learns little from the rest.
const BLAMED_LINES_MAX: usize = 2000;

/// The trail of each line that `fix` changes or removes. If it only adds, of the lines beside those.
pub fn trails_of_fix(
    docket: &Docket,
    tracker: &mut Tracker,
    fix: &CommitObject,
) -> Result<Vec<Trail>> {
    let (repo, mut trails) = (docket.repo()?, Vec::new());
    let Some(parent) = fix.parents.first() else {
        return Ok(trails);
    };
    for (path, mut lines) in changed_lines(repo, fix)? {
        let room = BLAMED_LINES_MAX.saturating_sub(trails.len());
        let is_cut = lines.len() > room;
        lines.truncate(room);
        if !lines.is_empty() {
            for blamed in repo.blame_in(parent, &path, &lines)? {
                trails.push(tracker.trail(blamed)?);
            }
        }
        if is_cut {
            let fix = short_commit(&fix.id);
            docket.warn(&format!(
                "only the first {BLAMED_LINES_MAX} lines that {fix} changes were traced"
            ));
            break;
        }
    }
    Ok(trails)
}

fn changed_lines(repo: &Repo, fix: &CommitObject) -> Result<BTreeMap<String, Vec<u32>>> {
    let (mut removed, mut beside) = (BTreeMap::new(), BTreeMap::new());
    let Some(parent) = fix.parents.first() else {
        return Ok(removed);
    };
    let entries = repo
        .differences(&[(&repo.tree_of(parent)?, &fix.tree)])?
        .concat();
    let renames = repo.renames(&entries)?.into_iter();
    let renamed = HashMap::<_, _>::from_iter(renames.map(|(from, to)| (&from.path, to)));
    for entry in &entries {
        let new_id = &renamed.get(&entry.path).unwrap_or(&entry).new_id;
        if let Some((old, new)) = text(repo, &entry.old_id)?.zip(text(repo, new_id)?) {
            let lines = decide::touched(&TextPatch::between(&entry.path, &old, &new));
            removed.insert(entry.path.clone(), lines.removed);
            beside.insert(entry.path.clone(), lines.beside);
        }
    }
    Ok(if removed.values().all(Vec::is_empty) {
        beside
    } else {
        removed
    })
}

/// The defect, if it is in the commit `id` and on those of `trails` that pass through it.
pub fn defect_in(id: &str, trails: &[Trail]) -> Option<Defect> {
    let (mut commits, mut paths) = (None, BTreeSet::new());
    let (mut own, mut landed) = (Vec::new(), Vec::new());
    for trail in trails {
        let mut stops = trail.stops().enumerate();
        let Some((at, stop)) = stops.find(|(_, it)| it.commit.record.id == id) else {
            continue;
        };
        let up_to = trail.stops().take(at + 1).map(|it| Rc::clone(&it.commit));
        commits.get_or_insert_with(|| up_to.collect());
        paths.extend([stop.path.clone(), trail.landed.path.clone()]);
        own.extend(stop.line.clone());
        // The versions of a squashed branch get pruned, while the one that landed stays.
        landed.extend(
            trail
                .landed
                .line
                .clone()
                .filter(|it| stop.line.as_ref() != Some(it)),
        );
    }
    Some(Defect {
        commits: commits?,
        paths: paths.into_iter().collect(),
        places: [own, landed].map(decide::joined).concat(),
    })
}
