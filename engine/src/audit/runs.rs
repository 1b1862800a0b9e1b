//! Finds runs of recorded commits whose line sums add up to a change's.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use docket_events::{Body, Change};
use docket_projections::{Commit, CommitLink, Mention, Snapshot};

use super::decide::Reach;
use super::graph::Graph;
use crate::Result;
use crate::git::{CommitId, CommitObject, LineSum};

const NEAR_SEEDS: u32 = 12;
const FAR_SEEDS: u32 = 1000;
/// How many commits in a row a run may have that change only other paths, which it later restores.
const UNRELATED_IN_A_ROW_MAX: usize = 8;
/// With many seeds, they share this allowance for such commits.
const UNRELATED_SHARED_MAX: usize = 64;
/// How far below a fixup the commits that it was folded into are looked for.
const FOLDED_COMMITS_MAX: usize = 100;
const COMMITS_MAX: usize = 4000;
const SAMPLED_PATHS: usize = 8;
const RUNS_MAX: usize = 64;
/// How many of the latest records of a pull request are tried, and how many commits one may have.
const REQUESTS_MAX: usize = 4;
const REQUEST_COMMITS_MAX: usize = 250;

pub struct Runs<'a> {
    snapshot: &'a Snapshot<'a>,
    pub graph: Graph<'a>,
}

impl<'a> Runs<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>) -> Self {
        Self {
            snapshot,
            graph: Graph::new(snapshot),
        }
    }

    /// Whether anything recorded could match, before a change's blobs are read for its sum.
    pub fn may_exist(&self, change: &Change) -> Result<bool> {
        for path in change.paths().take(SAMPLED_PATHS) {
            if !self.snapshot.links_changing(path, None, 1)?.is_empty() {
                return Ok(true);
            }
        }
        // A file renamed in between leaves no path in common, yet deserves an explanation.
        Ok(change.entries.len() <= 2 && self.snapshot.head()?.events > 0)
    }

    /// Candidate runs, each oldest commit first, leaving out any with a commit in `excluded`.
    ///
    /// A commit `has_landed` if it is in the history below the change.
    pub fn adding_up_to(
        &mut self,
        change: &Change,
        reach: Reach,
        excluded: &HashSet<CommitId>,
        has_landed: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Vec<CommitId>>> {
        let sum = LineSum::recorded(change);
        let paths = &CommitLink::path_keys(change).collect();
        let (until, limit) = match reach {
            Reach::JustBefore(time) => (Some(time), NEAR_SEEDS),
            Reach::Far => (None, FAR_SEEDS),
            Reach::Folded(until) | Reach::Merged(until) => (until, NEAR_SEEDS),
            Reach::Single => {
                let singles = self.graph.with_sum(sum)?;
                let singles = singles
                    .iter()
                    .filter(|link| !excluded.contains(&*link.commit));
                return Ok(singles
                    .map(|link| vec![CommitId::new(&link.commit)])
                    .collect());
            }
        };
        let mut lists = Vec::new();
        for path in change.paths().take(SAMPLED_PATHS) {
            let mut links = self.snapshot.links_changing(path, until, limit)?;
            links.retain(|link| !excluded.contains(&*link.commit));
            lists.extend((!links.is_empty()).then_some(links));
        }
        if let Reach::Merged(_) = reach {
            let mut runs = self
                .graph
                .merged_branches(lists.concat(), sum, has_landed)?;
            runs.retain(|run| !run.iter().any(|id| excluded.contains(id)));
            return Ok(runs);
        }
        if let Reach::Folded(_) = reach {
            let ends = lists
                .into_iter()
                .flatten()
                .filter(|it| is_within(it, paths));
            let runs = ends.filter_map(|end| self.folded(end, paths, sum).transpose());
            let mut runs = runs.collect::<Result<Vec<_>>>()?;
            runs.retain(|run| !run.iter().any(|id| excluded.contains(id)));
            return Ok(runs);
        }
        // Every path of the change is changed by some commit of the run, so the rarest will do.
        let mut seeds = lists.into_iter().min_by_key(Vec::len).unwrap_or_default();
        // A commit that also changes other paths is in the run only if a later one undoes that.
        let mut wider = 0;
        seeds.retain(|seed| {
            wider += u32::from(!is_within(seed, paths));
            is_within(seed, paths) || wider <= limit / 6
        });
        let commits = self.neighbourhood(seeds, paths, excluded)?;
        Ok(runs_with_sum(&commits, sum))
    }

    /// `end` and those of its ancestors that change only `paths`, as far back as adds up to `sum`.
    fn folded(
        &mut self,
        end: CommitLink,
        paths: &HashSet<u32>,
        sum: LineSum,
    ) -> Result<Option<Vec<CommitId>>> {
        let (mut next, mut run, mut total) = (Some(Rc::new(end)), Vec::new(), LineSum::default());
        for _ in 0..FOLDED_COMMITS_MAX {
            let Some(link) = next else { break };
            if is_within(&link, paths) {
                total = total + LineSum(link.line_sum);
                run.insert(0, CommitId::new(&link.commit));
                if total == sum {
                    return Ok(Some(run));
                }
            }
            next = self.graph.parent(&link)?;
        }
        Ok(None)
    }

    /// The seeds with their parents and children, for as long as those stay near the same paths.
    fn neighbourhood(
        &mut self,
        seeds: Vec<CommitLink>,
        paths: &HashSet<u32>,
        excluded: &HashSet<CommitId>,
    ) -> Result<Vec<Rc<CommitLink>>> {
        let unrelated_max = (UNRELATED_SHARED_MAX / seeds.len().max(1)).min(UNRELATED_IN_A_ROW_MAX);
        let mut queue: VecDeque<_> = seeds.into_iter().map(|seed| (Rc::new(seed), 0)).collect();
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while found.len() < COMMITS_MAX
            && let Some((link, unrelated)) = queue.pop_front()
        {
            // A plain merge changes no path of its own, and does not count as unrelated.
            let is_related =
                link.path_keys.is_empty() || link.path_keys.iter().any(|key| paths.contains(key));
            let unrelated = if is_related { 0 } else { unrelated + 1 };
            if unrelated > unrelated_max
                || excluded.contains(&*link.commit)
                || !seen.insert(link.commit.clone())
            {
                continue;
            }
            queue.extend(
                self.graph
                    .children(&link.commit)?
                    .iter()
                    .map(|child| (Rc::clone(child), unrelated)),
            );
            queue.extend(self.graph.parent(&link)?.map(|parent| (parent, unrelated)));
            found.push(link);
        }
        Ok(found)
    }
}

/// The commits of the pull request that the record or the subject says this commit merged.
pub fn pull_request_runs(
    snapshot: &Snapshot,
    record: &Commit,
    object: Option<&CommitObject>,
) -> Result<Vec<Vec<CommitId>>> {
    let requests = record.pull_requests.iter().map(|it| it.facts.clone());
    let mut requests =
        Vec::from_iter(requests.filter(|it| it.merge_commit.as_ref() == Some(&record.id)));
    let number = object.and_then(|it| {
        it.subject()
            .trim_end()
            .strip_suffix(')')?
            .rsplit_once("(#")?
            .1
            .parse()
            .ok()
    });
    if let Some(number) = number.filter(|_| requests.is_empty()) {
        for stored in snapshot
            .mentioning(Mention::pull_request(number))?
            .into_iter()
            .rev()
            .take(REQUESTS_MAX)
        {
            if let Some(Body::PullRequestImported(request)) = stored.body {
                requests.push(*request);
            }
        }
    }
    requests.dedup_by(|a, b| a.commits == b.commits);
    requests.retain(|it| {
        (1..=REQUEST_COMMITS_MAX).contains(&it.commits.len()) && !it.commits.contains(&record.id)
    });
    Ok(requests
        .iter()
        .map(|it| it.commits.iter().map(CommitId::new).collect())
        .collect())
}

fn is_within(link: &CommitLink, paths: &HashSet<u32>) -> bool {
    link.path_keys.iter().all(|key| paths.contains(key))
}

/// The stretches of first-parent history within `commits` that add up to `sum`, shortest first.
fn runs_with_sum(commits: &[Rc<CommitLink>], sum: LineSum) -> Vec<Vec<CommitId>> {
    let by_id: HashMap<&str, &CommitLink> = commits
        .iter()
        .map(|link| (link.commit.as_str(), &**link))
        .collect();
    let parent_of = |link: &&CommitLink| by_id.get(link.parent.as_deref()?).copied();
    // A forged record could make a cycle, which real history cannot.
    let ancestry = |link| std::iter::successors(Some(link), parent_of).take(commits.len());

    // With each commit's running total, a run's sum is the difference of two totals.
    let mut totals: HashMap<&str, LineSum> = HashMap::new();
    for link in commits {
        let unknown: Vec<_> = ancestry(&**link)
            .take_while(|link| !totals.contains_key(link.commit.as_str()))
            .collect();
        for link in unknown.into_iter().rev() {
            let before = link
                .parent
                .as_deref()
                .and_then(|parent| totals.get(parent))
                .copied();
            totals.insert(
                &link.commit,
                before.unwrap_or_default() + LineSum(link.line_sum),
            );
        }
    }
    let total = |link: &CommitLink| {
        totals
            .get(link.commit.as_str())
            .copied()
            .unwrap_or_default()
    };
    let before = |link: &CommitLink| total(link) - LineSum(link.line_sum);
    let starts: HashSet<LineSum> = commits.iter().map(|link| before(link)).collect();

    let mut runs = Vec::new();
    for end in commits
        .iter()
        .filter(|end| starts.contains(&(total(end) - sum)))
        .take(RUNS_MAX * 4)
    {
        let mut run = Vec::new();
        for start in ancestry(&**end) {
            run.push(start);
            if total(end) - before(start) == sum && runs.len() < RUNS_MAX * 4 {
                runs.push(
                    run.iter()
                        .rev()
                        .map(|link| CommitId::new(&link.commit))
                        .collect::<Vec<_>>(),
                );
            }
        }
    }
    runs.sort_by_key(Vec::len);
    runs.truncate(RUNS_MAX);
    runs
}
