//! Checks git's claims that one commit was made from others.

use std::collections::{BTreeMap, HashMap};

use docket_events::{Change, Coverage, Rewrite};
use docket_projections::Snapshot;
use serde::{Deserialize, Serialize};

use super::Assessor;
use super::decide::proof::{self, Proof};
use super::decide::{Lines, RewriteLink};
use super::flagged::Flagged;
use super::prove::prove;
use crate::git::{CommitId, CommitObject, Invocation, Rebase, RebaseSteps, Repo};
use crate::review::when::When;
use crate::text::short_commit;
use crate::{Docket, Result};

/// What git says that a commit was made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MadeFrom(pub Rewrite, pub Vec<CommitId>);

/// The commits that git says the next or the latest commit is made from.
pub fn made_from(repo: &Repo) -> Option<MadeFrom> {
    if let Some(squashed) = repo.state_file("SQUASH_MSG") {
        let ids = (squashed.lines().rev())
            .filter_map(|line| line.strip_prefix("commit ")?.split(' ').next());
        return Some(MadeFrom(Rewrite::Squash, ids.map(CommitId::new).collect()));
    }
    // This one is a ref, which need not be a file.
    let picked = repo.objects.commit("CHERRY_PICK_HEAD").ok()??.id;
    // A rebase picks too, but reports its work at the end.
    let is_rebasing = repo.git_dir.join("rebase-merge").exists();
    (!is_rebasing).then(|| MadeFrom(Rewrite::CherryPick, vec![picked]))
}

/// Links a new commit to those with open findings that it holds, although git names no source.
///
/// Only this clone can tell, since nobody else may ever have those commits' files.
pub fn link_to_flagged(
    repo: &Repo,
    snapshot: &Snapshot,
    commit: &CommitObject,
    change: &Change,
) -> Result<Option<RewriteLink>> {
    // Git itself reports a rebase or an amend, a moment later.
    if Rebase::under_way(repo).is_some() {
        return Ok(None);
    }
    let sources = Flagged::read(snapshot, repo)?.held_by(&commit.id, change)?;
    let is_amend = || {
        Invocation::find()
            .and_then(|it| it.commit_args())
            .is_some_and(|it| it.has("amend"))
    };
    let is_new = !sources.is_empty() && !is_amend();
    Ok(is_new.then(|| RewriteLink {
        commit: commit.id.clone(),
        sources,
        via: Rewrite::Squash,
        same_patch: false,
    }))
}

/// `post-rewrite`: `pairs` holds a line of `old new` for each rewritten commit.
pub fn post_rewrite(docket: &Docket, via: Rewrite, pairs: &str) -> Result<()> {
    let repo = docket.repo()?;
    let rebase = Rebase::under_way(repo).filter(|_| via == Rewrite::Rebase);
    let rebase_file = |name| rebase.as_ref()?.file(name);
    // Some hook managers drop standard input; the rebase's own list says the same.
    let listed = rebase_file("rewritten-list").filter(|_| pairs.trim().is_empty());
    // A skipped commit is reported as becoming whatever HEAD was, which may be the new base.
    let onto = rebase_file("onto").unwrap_or_default();
    let mut claims: BTreeMap<&str, Vec<CommitId>> = BTreeMap::new();
    for line in listed.as_deref().unwrap_or(pairs).lines() {
        if let [old, new, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
            && new != onto.trim()
        {
            claims.entry(new).or_default().push(CommitId::new(old));
        }
    }
    let steps = rebase.as_ref().map(Rebase::steps);
    let check = |(new, sources): (&str, Vec<CommitId>)| {
        let commit = repo.objects.require_commit(new)?;
        match &steps {
            Some(steps) => link_rebased(repo, steps, &commit, &sources),
            None => link(repo, &commit, via, &sources),
        }
    };
    // A commit that cannot be read is reported at the end, so that it does not cost the others.
    let links: Vec<_> = claims.into_iter().map(check).collect();
    docket.append(
        links
            .iter()
            .flatten()
            .flatten()
            .map(RewriteLink::event)
            .collect(),
    )?;
    let links = links
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten();
    match via {
        Rewrite::Rebase if When::of(repo.config()?)? == When::Commit => {
            warn_of_changed(docket, links.filter(|link| !link.same_patch))
        }
        _ => Ok(()),
    }
}

/// A rebase runs no gate for a commit whose conflict was resolved.
fn warn_of_changed(docket: &Docket, links: impl Iterator<Item = RewriteLink>) -> Result<()> {
    let (repo, lines) = (docket.repo()?, Lines::default());
    let commits = links.map(|link| repo.objects.require_commit(&link.commit));
    let commits = commits.collect::<Result<Vec<_>>>()?;
    if commits.is_empty() {
        return Ok(());
    }
    let coverages = docket.read(|snapshot| {
        Assessor::new(snapshot, Some(repo), &lines)?.each(&commits, |_, it| Ok(it.coverage))
    })?;
    for (commit, coverage) in commits.iter().zip(coverages) {
        if coverage == Coverage::Changed {
            let id = short_commit(&commit.id);
            docket.warn(&format!("the rebase changed the patch of {id}, so it needs a new review; run `docket review {id}`"));
        }
    }
    Ok(())
}

/// A rebase maps each commit that it stopped at to wherever `HEAD` was when it went on,
/// whether that commit was skipped, or kept with others added on top.
fn link_rebased(
    repo: &Repo,
    steps: &RebaseSteps,
    commit: &CommitObject,
    sources: &[CommitId],
) -> Result<Option<RewriteLink>> {
    let check = |commit: &_, sources: &_| link(repo, commit, Rewrite::Rebase, sources);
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
    let found = check(commit, &used)?;
    let Some(last) = used
        .last()
        .filter(|_| found.as_ref().is_some_and(|link| !link.same_patch))
    else {
        return Ok(found);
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
    Ok(found)
}

/// Replays `sources`, and says whether they give `commit`. `None` if there is nothing to link.
pub fn link(
    repo: &Repo,
    commit: &CommitObject,
    via: Rewrite,
    sources: &[CommitId],
) -> Result<Option<RewriteLink>> {
    let mut objects = Vec::new();
    for source in sources {
        objects.extend(repo.objects.commit(source)?);
    }
    if objects.first().is_none_or(|first| first.id == commit.id)
        || objects.iter().any(|source| repo.is_cut_off(source))
    {
        return Ok(None);
    }
    let mut changes = Vec::new();
    for delta in repo.deltas(&Vec::from_iter([commit].into_iter().chain(&objects)))? {
        changes.push(match delta.base.is_merge {
            true => repo.measure(&delta)?,
            false => delta.change,
        });
    }
    let (landed, mut proven) = (changes.remove(0), None);
    // Commits skipped by a rebase are reported after the ones that it really used.
    let fewest = if via == Rewrite::Rebase {
        1
    } else {
        changes.len()
    };
    while proven.is_none() && changes.len() >= fewest {
        let proof = prove(
            proof::prove,
            Some(repo),
            &Vec::from_iter(&changes),
            &landed,
            &HashMap::new(),
        )?;
        // These merges were just repeated by git, so they are as recorded.
        proven = (!matches!(proof, Proof::Unproven(_))).then_some(changes.len());
        changes.pop();
    }
    objects.truncate(proven.unwrap_or(usize::MAX));
    Ok(Some(RewriteLink {
        commit: commit.id.clone(),
        sources: objects.into_iter().map(|source| source.id).collect(),
        via,
        same_patch: proven.is_some(),
    }))
}
