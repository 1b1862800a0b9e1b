//! Finds the commits with open findings that another commit may have been made from.

use std::collections::{BTreeSet, HashMap};

use docket_events::Change;
use docket_projections::{Commit, Snapshot};

use super::decide::{Assessment, Lines, claims};
use crate::Result;
use crate::git::{BlobId, CommitId, CommitObject, Repo};

/// The few commits that have an open finding. Starting from them spares all others a search.
pub struct Flagged<'a> {
    snapshot: &'a Snapshot<'a>,
    by_path: HashMap<String, Vec<CommitId>>,
    /// Each one's record, once it has been needed.
    records: HashMap<CommitId, Option<Commit>>,
}

impl<'a> Flagged<'a> {
    pub fn read(snapshot: &'a Snapshot<'a>) -> Result<Self> {
        let (mut by_path, mut records) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (commit, paths) in snapshot.flagged_commits()? {
            let commit = CommitId::new(commit);
            for path in paths {
                by_path.entry(path).or_default().push(commit.clone());
            }
            records.insert(commit, None);
        }
        Ok(Self {
            snapshot,
            by_path,
            records,
        })
    }

    /// Those that change one of the commit's files, and are worth a closer look.
    pub fn near(&mut self, commit: &Assessment, audited: &Lines) -> Result<Vec<CommitId>> {
        let lists = commit.change.paths().filter_map(|it| self.by_path.get(it));
        let mut near = Vec::new();
        for id in BTreeSet::from_iter(lists.flatten().cloned()) {
            // A gated commit was made in a worktree, from the files that were there.
            let is_near = commit.record.id != id
                && ((!commit.is_gated() && !audited.contains(&id))
                    || self
                        .changes(&id)?
                        .iter()
                        .any(|it| claims::shares_a_version(&commit.change, it)));
            near.extend(is_near.then_some(id));
        }
        Ok(near)
    }

    /// Whether the content or the message of `commit` shows that it was made from `source`.
    pub fn is_held(
        &mut self,
        repo: &Repo,
        (commit, object): (&Assessment, Option<&CommitObject>),
        source: &CommitId,
    ) -> Result<bool> {
        // Only a sign is at stake, so a blob that cannot be read is one that is gone.
        let load = |id: &BlobId| repo.objects.blob(id).ok()?;
        let (landed, record) = (&commit.change, self.record(source)?);
        let subject = record.landing().map_or("", |landing| &landing.subject);
        let unseen = object.filter(|_| commit.record.landings.is_empty());
        Ok(record.changes.iter().any(|change| {
            unseen.is_some_and(|it| claims::is_listed_in(it, landed, change, subject))
                || claims::holds(landed, change, &load)
        }))
    }

    /// Whether `source` is flagged, and `commit` changes each of its files that is still there.
    /// Lines that are the same in some other file are chance, unless that is the file renamed.
    pub fn is_of_same_files(
        &mut self,
        repo: &Repo,
        commit: &Assessment,
        source: &CommitId,
    ) -> Result<bool> {
        if !self.records.contains_key(source) {
            return Ok(false);
        }
        let changes = self.changes(source)?.iter();
        for (theirs, ours) in changes.flat_map(|it| claims::beside(&commit.change, it)) {
            let name = format!("{}:{}", commit.record.id, ours.path);
            let is_new = BlobId::new(&ours.old_id).is_absent();
            if theirs.is_none() && (is_new || repo.objects.read(&name, 0)?.is_some()) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn changes(&mut self, id: &CommitId) -> Result<&[Change]> {
        Ok(&self.record(id)?.changes)
    }

    fn record(&mut self, id: &CommitId) -> Result<&Commit> {
        let slot = self.records.entry(id.clone()).or_default();
        let record = slot.take().map_or_else(|| self.snapshot.commit(id), Ok)?;
        Ok(slot.insert(record))
    }
}
