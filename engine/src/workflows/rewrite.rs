//! Checks git's claims that one commit was made from others.

use std::collections::BTreeMap;

use docket_events::log::Draft;
use docket_events::{CommitRewritten, Rewrite, make};
use docket_projections::Snapshot;

use crate::git::{CommitObject, Repo};
use crate::rules::proof::prove;
use crate::{Docket, Result};

/// `post-rewrite`: `pairs` holds a line of `old new` for each rewritten commit.
pub fn post_rewrite(docket: &Docket, via: Rewrite, pairs: &str) -> Result<()> {
    let repo = docket.repo()?;
    let rebase_file = |name: &str| {
        let in_dir = |dir: &str| repo.state_file(&format!("{dir}/{name}"));
        in_dir("rebase-merge")
            .or_else(|| in_dir("rebase-apply"))
            .filter(|_| via == Rewrite::Rebase)
    };
    // Some hook managers drop standard input; the rebase's own list says the same.
    let listed = rebase_file("rewritten-list").filter(|_| pairs.trim().is_empty());
    // A skipped commit is reported as becoming whatever HEAD was, which may be the new base.
    let onto = rebase_file("onto").unwrap_or_default();
    let mut claims: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for line in listed.as_deref().unwrap_or(pairs).lines() {
        if let [old, new, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
            && new != onto.trim()
        {
            claims.entry(new).or_default().push(old.to_owned());
        }
    }
    let mut links = Vec::new();
    for (new, sources) in claims {
        links.extend(check(
            repo,
            &repo.objects.require_commit(new)?,
            via,
            &sources,
        )?);
    }
    if links.is_empty() {
        return Ok(());
    }
    docket.store.write(docket.actor()?, |snapshot| {
        let links = links
            .iter()
            .map(|link| without_skipped(snapshot, link.clone()).map(Draft::new));
        Ok((links.collect::<Result<Vec<_>>>()?, ()))
    })
}

/// A rebase folds several commits into one only by amending. Otherwise the rest were skipped.
fn without_skipped(snapshot: &Snapshot, mut link: CommitRewritten) -> Result<CommitRewritten> {
    let was_amended = snapshot
        .commit(&link.commit)?
        .rewritten
        .iter()
        .any(|held| held.via == Rewrite::Amend);
    if !link.same_patch && !was_amended {
        link.sources.truncate(1);
    }
    Ok(link)
}

/// Replays `sources`, and says whether they give `commit`. `None` if there is nothing to link.
pub fn check(
    repo: &Repo,
    commit: &CommitObject,
    via: Rewrite,
    sources: &[String],
) -> Result<Option<CommitRewritten>> {
    let mut objects = Vec::new();
    for source in sources {
        objects.extend(repo.objects.commit(source)?);
    }
    if objects.first().is_none_or(|first| first.id == commit.id) {
        return Ok(None);
    }
    let deltas = repo.deltas(&objects.iter().chain([commit]).collect::<Vec<_>>())?;
    let change_of = |commit: &CommitObject| match deltas.get(&commit.id) {
        Some(delta) if delta.is_against_merge => repo.measure(delta),
        delta => Ok(delta.map(|delta| delta.change.clone()).unwrap_or_default()),
    };
    let landed = change_of(commit)?;
    let changes = objects.iter().map(change_of).collect::<Result<Vec<_>>>()?;
    // Commits skipped by a rebase are reported after the ones that it really used.
    let shortest = if via == Rewrite::Rebase {
        1
    } else {
        changes.len()
    };
    let load = |id: &str| repo.objects.blob(id);
    let is_proven = |count: &usize| {
        changes.get(..*count).is_some_and(|used| {
            prove(used, &landed, &load, &|texts| repo.merge_texts(texts)).is_ok()
        })
    };
    let used = (shortest..=changes.len()).rev().find(is_proven);
    Ok(Some(make!(CommitRewritten {
        commit: commit.id.clone(),
        sources: objects
            .into_iter()
            .take(used.unwrap_or(usize::MAX))
            .map(|source| source.id)
            .collect(),
        via,
        same_patch: used.is_some(),
    })))
}
