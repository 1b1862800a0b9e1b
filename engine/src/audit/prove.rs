//! Gives a proof the blobs that it needs: from git, or remade where a pruned branch took them along.

use std::cell::Cell;
use std::collections::HashMap;

use docket_events::Change;
use docket_projections::Snapshot;

use super::decide::proof::{Proof, Prover, Unproven};
use super::decide::remake::remake;
use crate::Result;
use crate::git::{BlobId, CommitId, Repo};

/// How many commits back either history is followed to remake a blob.
const ANCESTORS_MAX: usize = 250;
const LATER_VERSIONS_MAX: usize = 5;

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

/// Like [`prove`], for a run of commits that may be known only from the record.
pub fn prove_recorded(
    prover: Prover,
    repo: Option<&Repo>,
    snapshot: &Snapshot,
    sources: &[&Change],
    landed: &Change,
) -> Result<Proof> {
    let mut remade = HashMap::new();
    loop {
        let proof = prove(prover, repo, sources, landed, &remade)?;
        let (Proof::Unproven(Unproven::BlobGone(path)), Some(repo)) = (&proof, repo) else {
            return Ok(proof);
        };
        match base_blob(repo, snapshot, path, sources, landed)? {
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
    path: &str,
    run: &[&Change],
    landed: &Change,
) -> Result<Option<(BlobId, Vec<u8>)>> {
    let old_id = |change: &Change| {
        let merged = change.both_sides.iter().map(|file| &file.merged);
        let entry = merged
            .chain(&change.entries)
            .find(|entry| entry.path == path)?;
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
            Some(commit) => repo.objects.file(&commit.id, path)?,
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
