//! Which commit of a range last changed each of many places, with one diff for each commit.

use std::collections::HashMap;

use crate::Result;
use crate::git::{CommitObject, Repo};
use crate::review::line_map::Fate;
use crate::review::reported::Place;
use crate::review::tracer::Tracer;

/// The places that no later commit changed, each with its index, by their path in one commit.
type Pending = HashMap<String, Vec<(usize, Place)>>;

/// For each place in the last of `commits`, the index of the commit that changed it, if one did.
///
/// `commits` come parents first.
pub fn blame(
    repo: &Repo,
    commits: &[CommitObject],
    places: &[Option<&Place>],
) -> Result<Vec<Option<usize>>> {
    let (mut owners, mut at_tip) = (vec![None; places.len()], Pending::new());
    for (index, place) in places.iter().enumerate() {
        if let Some(place) = *place {
            at_tip
                .entry(place.path.clone())
                .or_default()
                .push((index, place.clone()));
        }
    }
    let mut pending: HashMap<_, _> = commits
        .last()
        .map(|tip| (&tip.id, at_tip))
        .into_iter()
        .collect();
    let mut parent_trees = Vec::new();
    for commit in commits {
        let trees = commit.parents.iter().map(|parent| repo.tree_of(parent));
        parent_trees.push(trees.collect::<Result<Vec<_>>>()?);
    }
    let pairs = commits.iter().zip(&parent_trees);
    let pairs = pairs.flat_map(|(commit, trees)| trees.iter().map(|tree| (&commit.tree, tree)));
    let mut diffs = repo.differences(&Vec::from_iter(pairs))?;
    for (at, commit) in commits.iter().enumerate().rev() {
        let diffs = diffs.split_off(diffs.len().saturating_sub(commit.parents.len()));
        let mut left = pending.remove(&commit.id).unwrap_or_default();
        for (parent, entries) in commit.parents.iter().zip(diffs) {
            let changed = entries
                .iter()
                .filter_map(|entry| left.remove_entry(&entry.path));
            let (changed, mut back) = (Pending::from_iter(changed), Tracer::new(repo, entries));
            let passed = pending.entry(parent).or_default();
            merge(passed, std::mem::take(&mut left));
            for (index, place) in changed.into_values().flatten() {
                let (to, place) = match back.trace(&place)? {
                    before if before.fate == Fate::Untouched => (&mut *passed, before.place),
                    _ => (&mut left, place),
                };
                to.entry(place.path.clone())
                    .or_default()
                    .push((index, place));
            }
        }
        for (index, _) in left.into_values().flatten() {
            owners
                .get_mut(index)
                .into_iter()
                .for_each(|owner| *owner = Some(at));
        }
    }
    Ok(owners)
}

/// Moves the smaller into the larger, so that a long range costs little for each commit.
fn merge(into: &mut Pending, mut from: Pending) {
    if into.len() < from.len() {
        std::mem::swap(into, &mut from);
    }
    for (path, places) in from {
        into.entry(path).or_default().extend(places);
    }
}
