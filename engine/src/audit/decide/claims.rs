//! Signs that one commit was made from another. None is proof, so each only carries findings.

use std::collections::HashMap;

use docket_events::{Change, Entry};
use docket_projections::Commit;

use crate::git::{BlobId, CommitId, CommitObject};

/// The commits that its pull request lists, and those that git named in its message.
pub fn named_sources(record: &Commit, object: Option<&CommitObject>) -> Vec<CommitId> {
    let requests = record.pull_requests.iter().map(|request| &request.facts);
    let merged = requests.filter(|it| it.merge_commit.as_ref() == Some(&record.id));
    let listed = merged.flat_map(|it| it.commits.iter().chain(&it.head));
    let lines = object.into_iter().flat_map(|commit| commit.message.lines());
    let in_message = lines.filter_map(|line| {
        let line = line.trim().trim_start_matches("(cherry picked from ");
        let id = line.strip_prefix("commit ")?.split([' ', ')']).next()?;
        (id.len() == record.id.len()).then_some(id)
    });
    let named = listed.map(String::as_str).chain(in_message);
    named
        .filter(|id| *id != record.id)
        .map(CommitId::new)
        .collect()
}

/// Whether both changes start from, or end at, the same version of some file.
pub fn shares_a_version(landed: &Change, source: &Change) -> bool {
    let is_same = |ours: &String, theirs: &String| ours == theirs && !BlobId::new(ours).is_absent();
    beside(landed, source).any(|(theirs, ours)| {
        theirs.is_some_and(|it| {
            is_same(&ours.old_id, &it.old_id) || is_same(&ours.new_id, &it.new_id)
        })
    })
}

/// Whether `landed` changes each file of `source` from the same version, and its message has the
/// source's subject as a line, as a forge's squash does.
pub fn is_listed_in(
    commit: &CommitObject,
    landed: &Change,
    source: &Change,
    subject: &str,
) -> bool {
    let is_subject = |line: &str| {
        let rest = line
            .trim_start_matches(['*', '-', ' '])
            .strip_prefix(subject);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#"))
    };
    !subject.is_empty()
        && commit.message.lines().any(is_subject)
        && beside(landed, source)
            .all(|(theirs, ours)| theirs.is_some_and(|it| it.old_id == ours.old_id))
}

/// Whether `landed` does all that `source` does: to each of its files, it adds the same lines or,
/// where the source adds none, removes the same.
pub fn holds(landed: &Change, source: &Change, load: &dyn Fn(&BlobId) -> Option<Vec<u8>>) -> bool {
    let net_lines = |entry: &Entry| {
        let mut net: HashMap<Vec<u8>, i64> = HashMap::new();
        for (id, step) in [(&entry.old_id, -1), (&entry.new_id, 1)] {
            let id = BlobId::new(id);
            let bytes = if id.is_absent() {
                Vec::new()
            } else {
                load(&id)?
            };
            for line in bytes.split_inclusive(|byte| *byte == b'\n') {
                *net.entry(line.to_vec()).or_default() += step;
            }
        }
        Some(net)
    };
    let has_lines = |theirs: &Entry, ours: &Entry| {
        let (ours, theirs) = (net_lines(ours)?, net_lines(theirs)?);
        let sign = ours
            .values()
            .map(|net| net.signum())
            .filter(|sign| *sign != 0)
            .max()?;
        let mut lines = ours.iter().filter(|(_, net)| net.signum() == sign);
        Some(lines.all(|(line, _)| theirs.get(line).is_some_and(|net| net.signum() == sign)))
    };
    let is_held = |(theirs, ours): (Option<&Entry>, &Entry)| {
        theirs.is_some_and(|it| it.new_id == ours.new_id || has_lines(it, ours) == Some(true))
    };
    !source.entries.is_empty()
        && beside(landed, source).all(|(theirs, _)| theirs.is_some())
        && beside(landed, source).all(is_held)
}

/// Each entry of `source`, after the one that `landed` has for the same path.
pub fn beside<'a>(
    landed: &'a Change,
    source: &'a Change,
) -> impl Iterator<Item = (Option<&'a Entry>, &'a Entry)> {
    let by_path: HashMap<_, _> = landed.entries.iter().map(|it| (&it.path, it)).collect();
    (source.entries.iter()).map(move |ours| (by_path.get(&ours.path).copied(), ours))
}
