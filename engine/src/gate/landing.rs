//! The hooks that run once a commit exists.

use docket_projections::Snapshot;

use super::decide::{self, Allowed, Landed};
use super::obtain::attempts;
use super::pending::Pending;
use crate::audit::rewrites::{self, MadeFrom, made_from};
use crate::audit::witness;
use crate::git::{CommitObject, Delta, Invocation, Rebase};
use crate::review::Message;
use crate::review::claims::Claims;
use crate::review::when::When;
use crate::store::CatchUp;
use crate::text::short_commit;
use crate::{Docket, Result};

/// Records that `HEAD` has landed, and says whether it came through the gate.
pub fn post_commit(docket: &mut Docket) -> Result<bool> {
    let repo = docket.repo()?;
    docket.store.open_ahead();
    let mut pending = Pending::take(repo);
    let expected = pending.as_mut().and_then(|it| it.expected.take());
    let open_views = || docket.store.open_views_ahead();
    let (commit, delta) = match expected.and_then(|expected| repo.head_as(expected)) {
        Some((commit, delta)) => {
            open_views();
            (commit, Some(delta))
        }
        None => repo.head_with_delta(open_views)?,
    };
    if let Some(email) = pending.as_mut().and_then(|it| it.email.take()) {
        docket.actor_at(email);
    }
    let (allowed, claim, ticket) = match pending {
        Some(pending) => (Some(pending.allowed), pending.made_from, pending.ticket),
        None => (None, made_from(repo), None),
    };
    let picked = Rebase::under_way(repo).and_then(|rebase| rebase.note(&commit.id));
    if let Some(ticket) = ticket {
        docket.act_through(&ticket.agent)?;
    }
    // The sources go first, or one that no hook saw could pass for a copy of its own copy.
    let sources = claim
        .iter()
        .flat_map(|MadeFrom(_, sources)| sources.clone());
    witness(docket, sources.chain(picked));
    let delta = delta.map_or_else(|| docket.repo()?.delta(&commit), Ok)?;
    let was_gated = allowed.is_some_and(|it| it.diff == delta.change.diff);
    record_landing(docket, (&commit, delta), allowed, claim).map(|()| was_gated)
}

pub fn record_landing(
    docket: &Docket,
    (commit, delta): (&CommitObject, Delta),
    allowed: Option<Allowed>,
    claim: Option<MadeFrom>,
) -> Result<()> {
    let repo = docket.repo()?;
    // A source that cannot be read is reported at the end, so that it does not cost the landing.
    let link = claim.map_or(Ok(None), |MadeFrom(via, sources)| {
        rewrites::link(repo, commit, via, &sources)
    });
    let (actor, writer) = (docket.actor()?, docket.store.lock()?);
    let as_allowed = allowed.filter(|allowed| allowed.diff == delta.change.diff);
    let decide = |snapshot: &Snapshot| {
        let passed = as_allowed.map_or(Ok(None), |allowed| snapshot.review(allowed.review))?;
        let reviewed = passed.as_ref().map(|review| &review.record.started.change);
        let claimed = Claims::read(snapshot, &Message::parse(&commit.message))?.findings;
        let claims = decide::claims(&claimed, &commit.id, passed.as_ref());
        let mut attempts = attempts(docket, snapshot, &delta.change)?;
        attempts.retain(|attempt| attempt.commit.is_none());
        let landing = decide::landing(Landed {
            commit,
            delta: &delta,
            // Measuring reads every changed file, which the review has just done.
            change: match reviewed.filter(|change| change.parents == commit.parents) {
                Some(change) => change.clone(),
                None => repo.measure(&delta)?,
            },
            worktree: repo.worktree(),
            passed,
            attempts,
            of_diff: snapshot.reviews_of_diff(&delta.change)?,
        });
        // This link is only a precaution, and must not cost the landing.
        let to_flagged = matches!(link, Ok(None))
            .then(|| rewrites::link_to_flagged(repo, snapshot, commit, &delta.change).ok()?);
        let to_flagged = to_flagged.flatten();
        let link = link
            .iter()
            .flatten()
            .chain(&to_flagged)
            .map(|link| link.event());
        let link = Vec::from_iter(link);
        let mut gaps = Vec::new();
        for parent in &commit.parents {
            gaps.extend(
                snapshot
                    .commit(parent)?
                    .changes
                    .is_empty()
                    .then(|| parent.clone()),
            );
        }
        Ok(([landing].into_iter().chain(link).chain(claims), gaps))
    };
    let gaps = (docket.store).write(writer, actor, decide, |_| CatchUp::Now)?;
    let is_carried = link.iter().flatten().any(|link| link.same_patch);
    if allowed.is_some() && as_allowed.is_none() {
        docket.warn("what landed is not what was reviewed, so it is recorded as ungated; run `docket review HEAD`");
    } else if allowed.is_none()
        && !is_carried
        && When::of(repo.config()?).is_ok_and(|it| it == When::Commit)
        && let Some(command) = command_without_gate()
    {
        let id = short_commit(&commit.id);
        docket.warn(&format!(
            "`git {command}` runs no gate, so {id} has no review yet; run `docket review {id}`"
        ));
    }
    witness(docket, gaps);
    link.map(drop)
}

/// The git command under way, if it is one that commits without running `commit-msg`.
///
/// Whoever types `--no-verify` knows already, and a rebase is judged when it ends.
fn command_without_gate() -> Option<String> {
    let commands =
        Vec::from_iter(Invocation::all().filter_map(|it| Some(it.subcommand()?.to_owned())));
    let skips_gate = |command: &String| ["revert", "am", "cherry-pick"].contains(&command.as_str());
    let is_rebasing = commands.windows(2).any(|pair| pair == ["am", "rebase"]);
    commands
        .into_iter()
        .find(skips_gate)
        .filter(|_| !is_rebasing)
}
