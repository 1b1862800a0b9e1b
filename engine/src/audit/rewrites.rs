//! Checks git's claims that one commit was made from others.

use std::collections::BTreeMap;

use docket_events::log::Draft;
use docket_events::{CommitRewritten, Rewrite, make};

use super::decide::proof::prove;
use crate::git::{CommitObject, Rebase, Repo, Steps};
use crate::{Docket, Result};

/// `post-rewrite`: `pairs` holds a line of `old new` for each rewritten commit.
pub fn post_rewrite(docket: &Docket, via: Rewrite, pairs: &str) -> Result<()> {
    let repo = docket.repo()?;
    let rebase = Rebase::under_way(repo).filter(|_| via == Rewrite::Rebase);
    let rebase_file = |name| rebase.as_ref()?.file(name);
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
    let steps = rebase.as_ref().map(Rebase::steps);
    let mut links = Vec::new();
    for (new, sources) in claims {
        let commit = repo.objects.require_commit(new)?;
        links.extend(match &steps {
            Some(steps) => check_rebased(repo, steps, &commit, &sources)?,
            None => check(repo, &commit, via, &sources)?,
        });
    }
    if !links.is_empty() {
        let links = links.into_iter().map(Draft::new);
        docket.store.append(docket.actor()?, links)?;
    }
    Ok(())
}

/// A rebase maps each commit that it stopped at to wherever `HEAD` was when it went on,
/// whether that commit was skipped, or kept with others added on top.
fn check_rebased(
    repo: &Repo,
    steps: &Steps,
    commit: &CommitObject,
    sources: &[String],
) -> Result<Option<CommitRewritten>> {
    let check = |commit: &_, sources: &_| check(repo, commit, Rewrite::Rebase, sources);
    if !sources.iter().any(|source| steps.was_used(source)) {
        return Ok(check(commit, sources)?.filter(|link| link.same_patch));
    }
    let mut used = Vec::new();
    for (place, source) in sources.iter().enumerate() {
        // A commit that is in place already is not made again, but a fixup may amend it.
        if steps.was_used(source)
            || (place == 0 && repo.objects.require_commit(source)?.parents == commit.parents)
        {
            used.push(source.clone());
        }
    }
    let link = check(commit, &used)?;
    let Some(last) = used
        .last()
        .filter(|_| link.as_ref().is_some_and(|link| !link.same_patch))
    else {
        return Ok(link);
    };
    let mut below = commit.parents.first().cloned();
    while let Some(id) = below.take().filter(|id| id == last || steps.made(last, id)) {
        let earlier = repo.objects.require_commit(&id)?;
        let its_link = check(&earlier, &used)?;
        if its_link.as_ref().is_none_or(|link| link.same_patch) {
            return Ok(its_link);
        }
        below = earlier.parents.into_iter().next();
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
    if objects.first().is_none_or(|first| first.id == commit.id)
        || objects.iter().any(|source| repo.is_cut_off(source))
    {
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
