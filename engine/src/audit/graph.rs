//! The recorded commit graph, read as far as it is needed and remembered.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use docket_projections::{CommitLink, Mention, Snapshot};

use crate::Result;
use crate::git::{CommitId, LineSum};

const CHILDREN_MAX: u32 = 64;
/// How far a branch is followed from one of its commits, downwards and upwards.
const ANCESTORS_MAX: usize = 32;
const DESCENDANTS_MAX: usize = 64;
/// The most commits that a branch with merges of its own may have.
const MERGED_COMMITS_MAX: usize = 250;

type Link = Rc<CommitLink>;

pub struct Graph<'a> {
    snapshot: &'a Snapshot<'a>,
    by_mention: HashMap<Mention, Rc<[Link]>>,
    /// Commits that were found to have landed, and so are the tip of no squashed branch.
    landed: HashSet<String>,
}

/// The commits around one, by first parents.
#[derive(Default)]
pub struct Branch {
    pub commits: HashSet<String>,
    /// The line sum of each run that holds that one.
    pub sums: HashSet<LineSum>,
}

impl<'a> Graph<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>) -> Self {
        let (by_mention, landed) = Default::default();
        Self {
            snapshot,
            by_mention,
            landed,
        }
    }

    pub fn with_sum(&mut self, sum: LineSum) -> Result<Rc<[Link]>> {
        self.links(Mention::line_sum(sum.0))
    }

    pub fn children(&mut self, commit: &str) -> Result<Rc<[Link]>> {
        self.links(Mention::parent(commit))
    }

    pub fn parent(&mut self, link: &CommitLink) -> Result<Option<Link>> {
        self.commit(link.parent.as_deref())
    }

    pub fn branch_of(&mut self, commit: &str) -> Result<Branch> {
        let Some(link) = self.commit(Some(commit))? else {
            return Ok(Branch::default());
        };
        let (below, above) = (self.ancestry(&link)?, self.descendants(vec![link])?);
        let (mut branch, mut sum) = (Branch::default(), LineSum::default());
        for link in &below {
            sum = sum + LineSum(link.line_sum);
            branch
                .sums
                .extend(above.iter().map(|(_, more)| sum + *more));
        }
        let all = below.iter().chain(above.iter().map(|(link, _)| link));
        branch.commits = all.map(|link| link.commit.clone()).collect();
        Ok(branch)
    }

    /// The branches above `seeds` that add up to `sum`, of those that merge commits of their own,
    /// as `git pull` does. Each is listed parents first.
    pub fn merged_branches(
        &mut self,
        seeds: Vec<CommitLink>,
        sum: LineSum,
        has_landed: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Vec<CommitId>>> {
        let (mut runs, mut known) = (Vec::new(), HashMap::new());
        // Asking git costs a process.
        let mut has_landed =
            |id: &str| *known.entry(id.to_owned()).or_insert_with(|| has_landed(id));
        for (tip, _) in self.descendants(seeds.into_iter().map(Rc::new).collect())? {
            let mut has_merge = false;
            for link in self.ancestry(&tip)? {
                has_merge |= self.commit(link.second_parent.as_deref())?.is_some();
            }
            if !has_merge || self.landed.contains(&tip.commit) {
                continue;
            } else if has_landed(&tip.commit) {
                self.landed.insert(tip.commit.clone());
                continue;
            }
            let mut branch = Vec::new();
            let is_whole = self.collect(
                &tip.commit,
                &mut has_landed,
                &mut HashSet::new(),
                &mut branch,
            )?;
            if is_whole
                && branch
                    .iter()
                    .map(|it| LineSum(it.line_sum))
                    .sum::<LineSum>()
                    == sum
            {
                runs.push(branch.iter().map(|it| CommitId::new(&it.commit)).collect());
            }
        }
        Ok(runs)
    }

    /// Adds a commit's ancestors that have not landed, and then itself. False if one is not on record.
    fn collect(
        &mut self,
        commit: &str,
        has_landed: &mut dyn FnMut(&str) -> bool,
        seen: &mut HashSet<String>,
        branch: &mut Vec<Link>,
    ) -> Result<bool> {
        if !seen.insert(commit.to_owned()) || has_landed(commit) {
            return Ok(true);
        }
        let link = self.commit(Some(commit))?;
        let Some(link) = link.filter(|_| seen.len() <= MERGED_COMMITS_MAX) else {
            return Ok(false);
        };
        for parent in link.parent.iter().chain(&link.second_parent) {
            if !self.collect(parent, has_landed, seen, branch)? {
                return Ok(false);
            }
        }
        branch.push(link);
        Ok(true)
    }

    /// A commit and its first parents, nearest first.
    fn ancestry(&mut self, link: &Link) -> Result<Vec<Link>> {
        let (mut found, mut next) = (Vec::new(), Some(Rc::clone(link)));
        while let Some(link) = next.take().filter(|_| found.len() < ANCESTORS_MAX) {
            next = self.parent(&link)?;
            found.push(link);
        }
        Ok(found)
    }

    /// Commits and what was built on them, each with the line sum that was added on the way.
    fn descendants(&mut self, from: Vec<Link>) -> Result<Vec<(Link, LineSum)>> {
        let (limit, mut seen, mut found) =
            (from.len() + DESCENDANTS_MAX, HashSet::new(), Vec::new());
        let mut queue = VecDeque::from_iter(from.into_iter().map(|it| (it, LineSum::default())));
        while let Some((link, sum)) = queue.pop_front().filter(|_| found.len() < limit) {
            if seen.insert(link.commit.clone()) {
                let children = self.children(&link.commit)?;
                queue.extend(
                    children
                        .iter()
                        .map(|it| (Rc::clone(it), sum + LineSum(it.line_sum))),
                );
                found.push((link, sum));
            }
        }
        Ok(found)
    }

    fn commit(&mut self, id: Option<&str>) -> Result<Option<Link>> {
        let records = id.map(|id| self.links(Mention::commit(id))).transpose()?;
        Ok(records.and_then(|records| records.first().cloned()))
    }

    fn links(&mut self, mention: Mention) -> Result<Rc<[Link]>> {
        if let Some(links) = self.by_mention.get(&mention) {
            return Ok(Rc::clone(links));
        }
        let links = self.snapshot.links_mentioning(mention, CHILDREN_MAX)?;
        let links: Rc<[Link]> = links.into_iter().map(Rc::new).collect();
        self.by_mention.insert(mention, Rc::clone(&links));
        Ok(links)
    }
}
