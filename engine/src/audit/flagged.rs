//! Finds the commits with open findings that another commit seems to be made from.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use docket_events::{Change, Entry};
use docket_projections::Snapshot;

use super::decide::claims::{self, FlaggedCommit, NetLines};
use super::decide::remake::remake_between;
use super::decide::{Assessment, Lines};
use super::graph::{Branch, Graph};
use crate::Result;
use crate::git::{BlobId, CommitId, CommitObject, LineSum, Repo};

/// How many of the latest flagged commits are looked at: for each file, and whatever their files.
const LATEST_MAX: usize = 100;
/// Where the commits that a squash lists are looked for: the latest of a few of its files.
const LISTED_PATHS_MAX: usize = 8;
const LISTED_COMMITS_MAX: u32 = 12;

/// The few commits that have an open finding. Starting from them spares all others a search.
pub struct Flagged<'a> {
    snapshot: &'a Snapshot<'a>,
    repo: &'a Repo,
    /// Latest first.
    ids: Vec<CommitId>,
    /// Indexes into `ids`.
    by_path: HashMap<String, Vec<usize>>,
    known: HashMap<CommitId, Rc<(FlaggedCommit, Branch)>>,
    /// By the ids of a file before and after. `None` if one of them is gone.
    net_lines: HashMap<[String; 2], Option<Rc<NetLines>>>,
}

impl<'a> Flagged<'a> {
    pub fn read(snapshot: &'a Snapshot<'a>, repo: &'a Repo) -> Result<Self> {
        let (mut ids, mut by_path) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        let (mut flagged, mut seen) = (snapshot.flagged_commits()?, HashSet::new());
        flagged.retain(|(commit, _)| seen.insert(commit.clone()));
        for (commit, paths) in flagged {
            paths
                .into_iter()
                .for_each(|path| by_path.entry(path).or_default().push(ids.len()));
            ids.push(CommitId::new(commit));
        }
        let (known, net_lines) = Default::default();
        Ok(Self {
            snapshot,
            repo,
            ids,
            by_path,
            known,
            net_lines,
        })
    }

    /// The commits that are worth a look. A forge's squash may also have renamed their files.
    pub fn near(
        &self,
        commit: &Assessment,
        object: Option<&CommitObject>,
    ) -> Result<BTreeSet<CommitId>> {
        let mut near = self.changing_files_of(&commit.change);
        if self.ids.is_empty() || commit.is_gated() {
            return Ok(near);
        }
        near.extend(self.ids.iter().take(LATEST_MAX).cloned());
        // A commit that the squash lists may have taken on findings itself.
        if commit.same_as.is_empty() && object.is_some_and(|it| it.message.contains("\n* ")) {
            for path in commit.change.paths().take(LISTED_PATHS_MAX) {
                let links = self
                    .snapshot
                    .links_changing(path, None, LISTED_COMMITS_MAX)?;
                near.extend(links.into_iter().map(|link| CommitId::new(link.commit)));
            }
        }
        Ok(near)
    }

    /// Those outside its history whose whole change a new commit holds, as after `reset --soft`.
    pub fn held_by(&mut self, commit: &CommitId, change: &Change) -> Result<Vec<CommitId>> {
        let mut held = Vec::new();
        for id in self.changing_files_of(change) {
            let source = self.snapshot.commit(&id)?.changes.into_iter().next();
            let is_held = self.holds(change, &source.unwrap_or_default())?;
            held.extend((is_held && !self.repo.is_ancestor(&id, commit)).then_some(id));
        }
        Ok(held)
    }

    fn changing_files_of(&self, change: &Change) -> BTreeSet<CommitId> {
        let lists = change.paths().filter_map(|it| self.by_path.get(it));
        let indexes = BTreeSet::from_iter(lists.flat_map(|list| list.iter().take(LATEST_MAX)));
        indexes
            .into_iter()
            .filter_map(|at| self.ids.get(*at).cloned())
            .collect()
    }

    /// Whether the lines or the message of `commit`, which must be measured, show that it was made
    /// from `id`. A commit in the same history is no source, however alike: it answers for itself.
    pub fn is_source(
        &mut self,
        id: &CommitId,
        (commit, object): (&Assessment, Option<&CommitObject>),
        graph: &mut Graph,
        audited: &Lines,
    ) -> Result<bool> {
        let (landed, known) = (&commit.change, self.known(id, graph)?);
        let (source, branch) = &*known;
        // The record could misplace the commit, so it stands in for git only if the commit is pruned.
        if commit.record.id == *id
            || (object.is_none() && branch.commits.contains(&commit.record.id))
        {
            return Ok(false);
        }
        let sum = LineSum::recorded(landed);
        let has_lines_of_run = sum != LineSum::default() && branch.sums.contains(&sum);
        let ungated = object.filter(|_| !commit.is_gated());
        // A gated commit was made in a worktree, from the files that were there.
        let may_hold = (!commit.is_gated() && !audited.contains(id))
            || claims::shares_a_version(landed, &source.change);
        let is_alike = (has_lines_of_run && self.has_files_of(commit, source)?)
            || ungated.is_some_and(|it| claims::is_listed_in(it, landed, source))
            || (may_hold && self.holds(landed, &source.change)?);
        let own = CommitId::new(&commit.record.id);
        Ok(is_alike && !self.repo.is_ancestor(id, &own) && !self.repo.is_ancestor(&own, id))
    }

    /// Whether `commit` changes one of the source's files, or none of them is still there.
    /// Lines that are the same in some other file are chance, unless that is the file renamed.
    fn has_files_of(&self, commit: &Assessment, source: &FlaggedCommit) -> Result<bool> {
        let (mut is_any_shared, mut is_each_renamed) = (false, true);
        for (theirs, ours) in claims::beside(&commit.change, &source.change) {
            let name = format!("{}:{}", commit.record.id, ours.path);
            is_any_shared |= theirs.is_some();
            is_each_renamed &= !BlobId::new(&ours.old_id).is_absent()
                && self.repo.objects.read(&name, 0)?.is_none();
        }
        Ok(is_any_shared || is_each_renamed)
    }

    /// Whether `landed` does to each of the source's files all that the source does.
    fn holds(&mut self, landed: &Change, source: &Change) -> Result<bool> {
        let pairs = claims::beside(landed, source);
        let pairs: Option<Vec<_>> = pairs.map(|(theirs, ours)| Some((theirs?, ours))).collect();
        for (theirs, ours) in pairs.iter().flatten() {
            let is_held = theirs.new_id == ours.new_id
                || match self.net_lines(ours)? {
                    Some(ours) => self.net_lines(theirs)?.is_some_and(|it| it.holds(&ours)),
                    // Its version is gone, but may be the same start with some of the commit's edits.
                    None if theirs.old_id == ours.old_id => {
                        self.texts(theirs)?.is_some_and(|[old, new]| {
                            remake_between(&BlobId::new(&ours.new_id), &old, &new).is_some()
                        })
                    }
                    None => false,
                };
            if !is_held {
                return Ok(false);
            }
        }
        Ok(pairs.is_some_and(|pairs| !pairs.is_empty()))
    }

    fn net_lines(&mut self, entry: &Entry) -> Result<Option<Rc<NetLines>>> {
        let key = [entry.old_id.clone(), entry.new_id.clone()];
        if let Some(known) = self.net_lines.get(&key) {
            return Ok(known.clone());
        }
        let net = self
            .texts(entry)?
            .map(|[old, new]| Rc::new(NetLines::between(&old, &new)));
        self.net_lines.insert(key, net.clone());
        Ok(net)
    }

    fn texts(&self, entry: &Entry) -> Result<Option<[Vec<u8>; 2]>> {
        let text = |id: BlobId| match id.is_absent() {
            true => Ok(Some(Vec::new())),
            false => self.repo.objects.blob(&id),
        };
        let (old, new) = (BlobId::new(&entry.old_id), BlobId::new(&entry.new_id));
        Ok(text(old)?.zip(text(new)?).map(Into::into))
    }

    fn known(&mut self, id: &CommitId, graph: &mut Graph) -> Result<Rc<(FlaggedCommit, Branch)>> {
        if let Some(known) = self.known.get(id) {
            return Ok(Rc::clone(known));
        }
        let record = self.snapshot.commit(id)?;
        let landed = record
            .landing()
            .map(|it| (it.subject.clone(), it.author.clone(), it.at));
        let review = record
            .later_reviews
            .first()
            .map_or(Ok(None), |id| self.snapshot.review(*id))?;
        let (subject, author, at) = landed
            .or(review.map(|it| (it.subject, it.author, it.at)))
            .unwrap_or_default();
        let change = record.changes.into_iter().next().unwrap_or_default();
        let known = Rc::new((
            FlaggedCommit {
                change,
                subject,
                author,
                at,
            },
            graph.branch_of(id)?,
        ));
        self.known.insert(id.clone(), Rc::clone(&known));
        Ok(known)
    }
}
