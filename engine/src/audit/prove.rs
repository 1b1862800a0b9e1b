//! Gives a proof the blobs that it needs: from git, or remade where a pruned branch took them along.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use docket_events::Change;
use docket_projections::Snapshot;

use super::decide::proof::{Proof, Prover, Unproven};
use super::decide::remake::remake;
use crate::Result;
use crate::git::{BlobId, CommitId, Repo};

/// How many commits back either history is followed to remake a blob.
const ANCESTORS_MAX: usize = 250;
const LATER_VERSIONS_MAX: usize = 5;
/// How many pruned commits of a branch are followed to find where it began.
const BRANCH_COMMITS_MAX: usize = 4000;

/// Whether `landed` is the same patch as `sources`.
pub fn prove(
    prover: Prover,
    repo: Option<&Repo>,
    sources: &[&Change],
    landed: &Change,
    remade: &HashMap<BlobId, Vec<u8>>,
) -> Result<Proof> {
    // A blob that git fails to read is not a missing one, whatever the proof made of that.
    let failure = Cell::new(None);
    let load = |id: &BlobId| {
        let read = || {
            repo?
                .objects
                .blob(id)
                .map_err(|error| failure.set(Some(error)))
                .ok()?
        };
        remade.get(id).cloned().or_else(read)
    };
    let proof = prover(sources, landed, &load, &|texts| repo?.merge_texts(texts));
    failure.take().map_or(Ok(proof), Err)
}

/// Like [`prove_recorded`], where the line that the run landed on may have renamed its files.
pub fn prove_across_renames(
    prover: Prover,
    (repo, snapshot): (Option<&Repo>, &Snapshot),
    sources: &[&Change],
    landed: &Change,
) -> Result<Proof> {
    let proof = prove_recorded(prover, (repo, snapshot), sources, landed, &HashMap::new())?;
    let (Proof::Unproven(Unproven::Paths(_) | Unproven::Content(_)), Some(repo)) = (&proof, repo)
    else {
        return Ok(proof);
    };
    let renamed = renamed_in_between(repo, snapshot, sources, landed)?;
    if renamed.is_empty() {
        return Ok(proof);
    }
    let mut moved = Vec::from_iter(sources.iter().copied().cloned());
    for entry in moved.iter_mut().flat_map(|it| &mut it.entries) {
        entry.path = renamed.get(&entry.path).unwrap_or(&entry.path).clone();
    }
    prove_recorded(
        prover,
        (Some(repo), snapshot),
        &Vec::from_iter(&moved),
        landed,
        &renamed,
    )
}

/// The files of `sources` that `landed` changes under a name which its line gave them meanwhile.
fn renamed_in_between(
    repo: &Repo,
    snapshot: &Snapshot,
    sources: &[&Change],
    landed: &Change,
) -> Result<HashMap<String, String>> {
    let (ours, theirs) = (
        HashSet::<_>::from_iter(sources.iter().flat_map(|it| it.paths())),
        HashSet::from_iter(landed.paths()),
    );
    let starts = sources
        .first()
        .and_then(|it| it.parent())
        .zip(landed.parent());
    let Some((start, line)) = starts.filter(|_| !ours.is_subset(&theirs)) else {
        return Ok(HashMap::new());
    };
    let (Some(start), Some(line)) = (
        latest_in_git(repo, snapshot, start)?,
        repo.objects.recorded_commit(line)?,
    ) else {
        return Ok(HashMap::new());
    };
    let mut renamed = repo.renamed_since_fork(&start, &line.id)?;
    renamed.retain(|old, new| {
        ours.contains(&**old) && !theirs.contains(&**old) && theirs.contains(&**new)
    });
    Ok(renamed)
}

/// The nearest of a commit and its recorded ancestors that the repository has.
pub fn latest_in_git(repo: &Repo, snapshot: &Snapshot, tip: &str) -> Result<Option<CommitId>> {
    let mut parents = vec![tip.to_owned()];
    for _ in 0..BRANCH_COMMITS_MAX {
        // What a branch merged in is later than where it began.
        for id in parents.iter().rev() {
            if let Some(commit) = repo.objects.recorded_commit(id)? {
                return Ok(Some(commit.id));
            }
        }
        let Some(first) = parents.first() else { break };
        let change = snapshot.commit(first)?.changes.into_iter().next();
        parents = change.unwrap_or_default().parents;
    }
    Ok(None)
}

/// Like [`prove`], for a run of commits that may be known only from the record.
///
/// `renamed` has the new path of each file that their branch knew by another.
pub fn prove_recorded(
    prover: Prover,
    (repo, snapshot): (Option<&Repo>, &Snapshot),
    sources: &[&Change],
    landed: &Change,
    renamed: &HashMap<String, String>,
) -> Result<Proof> {
    let mut remade = HashMap::new();
    loop {
        let proof = prove(prover, repo, sources, landed, &remade)?;
        let (Proof::Unproven(Unproven::BlobGone(path)), Some(repo)) = (&proof, repo) else {
            return Ok(proof);
        };
        let on_branch = renamed
            .iter()
            .find(|(_, new)| *new == path)
            .map_or(path, |(old, _)| old);
        match base_blob(repo, snapshot, [on_branch, path], sources, landed)? {
            Some((id, bytes)) if !remade.contains_key(&id) => remade.insert(id, bytes),
            _ => return Ok(proof),
        };
    }
}

/// The id and bytes of the version of `path` that `run` was made on, if it can be remade.
///
/// After a forge's "rebase and merge", the second commit to touch a file was made on a version
/// that no surviving commit has. That version is the branch's starting point plus what the first
/// commit landed. Any guess here is safe, since the result must hash to the recorded id.
fn base_blob(
    repo: &Repo,
    snapshot: &Snapshot,
    [path_on_branch, path]: [&str; 2],
    run: &[&Change],
    landed: &Change,
) -> Result<Option<(BlobId, Vec<u8>)>> {
    let old_id = |change: &Change| {
        let merged = change.both_sides.iter().map(|file| &file.merged);
        let entry = merged
            .chain(&change.entries)
            .find(|entry| entry.path == path || entry.path == path_on_branch)?;
        Some(BlobId::new(&entry.old_id))
    };
    let old_blob = |change: &Change| old_id(change).map_or(Ok(None), |id| repo.objects.blob(&id));
    let (Some(wanted), Some(on_main)) = (run.iter().copied().find_map(old_id), old_blob(landed)?)
    else {
        return Ok(None);
    };
    // Where the branch started: the latest version along it that the repository still has.
    let (mut on_branch, mut start) = (run.first().map(|&first| first.clone()), None);
    for _ in 0..ANCESTORS_MAX {
        let parent = on_branch.as_ref().and_then(Change::parent);
        let Some(parent) = parent.filter(|_| start.is_none()) else {
            break;
        };
        let parent = CommitId::new(parent);
        on_branch = snapshot.commit(&parent)?.changes.into_iter().next();
        start = match repo.objects.recorded_commit(&parent)? {
            Some(commit) => repo.objects.file(&commit.id, path_on_branch)?,
            None => on_branch.as_ref().map_or(Ok(None), old_blob)?,
        };
    }
    let Some(start) = start else { return Ok(None) };

    // One of main's earlier versions is the one that the branch's first commits were put on. The
    // latest ones may hold commits that were made beside this one, and so were not below it.
    let (mut ancestor, mut later) = (landed.parent().map(CommitId::new), vec![on_main]);
    let mut last_tried = None;
    for _ in 0..ANCESTORS_MAX {
        let Some(commit) = ancestor.map_or(Ok(None), |id| repo.objects.commit(&id))? else {
            break;
        };
        let version = repo.objects.file(&commit.id, path)?;
        if let Some(version) = version.as_ref().filter(|_| version != last_tried) {
            if later.len() < LATER_VERSIONS_MAX && !later.contains(version) {
                later.push(version.clone());
            }
            if let Some(bytes) = later
                .iter()
                .find_map(|later| remake(&wanted, version, &start, later))
            {
                return Ok(Some((wanted, bytes)));
            }
        }
        (ancestor, last_tried) = (commit.parents.into_iter().next(), version);
    }
    Ok(None)
}
