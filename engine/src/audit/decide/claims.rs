//! Signs that one commit was made from another. None is proof, so each only carries findings.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use chrono::{DateTime, TimeDelta, Utc};
use docket_events::{Change, Entry};
use docket_projections::Commit;

use crate::git::{BlobId, CommitId, CommitObject};

/// The commits that its pull request lists, and those that git named in its message.
pub fn named_sources(record: &Commit, object: Option<&CommitObject>) -> Vec<CommitId> {
    let requests = record.pull_requests.iter().map(|request| &request.facts);
    let merged = requests.filter(|it| it.merge_commit.as_ref() == Some(&record.id));
    // After a fast-forward it is one of them, and the others have landed for themselves.
    let merged = merged.filter(|it| !it.commits.contains(&record.id));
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

/// A commit that may have an open finding.
pub struct FlaggedCommit {
    pub change: Change,
    pub subject: String,
    pub author: String,
    /// When it was first recorded.
    pub at: DateTime<Utc>,
}

/// Whether a commit's message lists `source` as a forge's squash does, and they share a file.
///
/// A subject such as "Fix typo" is common, so they must also share an author or a file's version.
/// A rebase keeps the subject alone, along with the time at which the commit was first made.
pub fn is_listed_in(commit: &CommitObject, landed: &Change, source: &FlaggedCommit) -> bool {
    let (subject, author) = (&source.subject, &source.author);
    let is_bullet_or_title = |line: &str| {
        line.strip_prefix("* ") == Some(subject) || line.starts_with(&format!("{subject} (#"))
    };
    let is_by_author = commit.author.eq_ignore_ascii_case(author)
        || commit.message.contains(&format!("<{author}>"));
    let is_as_old =
        (TimeDelta::zero()..TimeDelta::hours(1)).contains(&(source.at - commit.authored_at));
    let shares_version = || shares_a_version(landed, &source.change);
    let is_listed = |line: &str| match is_bullet_or_title(line) {
        true => is_by_author || shares_version(),
        false => line == subject && (shares_version() || (is_by_author && is_as_old)),
    };
    !subject.is_empty()
        && commit.message.lines().any(is_listed)
        && beside(landed, &source.change).any(|(theirs, _)| theirs.is_some())
}

/// The hash of each line that a change to a file adds or removes, and how many more times it adds it.
pub struct NetLines(HashMap<u64, i64>);

impl NetLines {
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let (mut net, hasher) = (
            HashMap::new(),
            BuildHasherDefault::<DefaultHasher>::default(),
        );
        for (bytes, step) in [(old, -1), (new, 1)] {
            for line in bytes.split_inclusive(|byte| *byte == b'\n') {
                *net.entry(hasher.hash_one(line)).or_default() += step;
            }
        }
        Self(net.into_iter().filter(|(_, net)| *net != 0).collect())
    }

    /// Whether it adds each line that `other` adds or, if that adds none, removes each that it removes.
    pub fn holds(&self, other: &Self) -> bool {
        let sign = other.0.values().map(|net| net.signum()).max();
        let mut lines = other.0.iter().filter(|(_, net)| Some(net.signum()) == sign);
        sign.is_some() && lines.all(|(line, _)| self.0.get(line).map(|net| net.signum()) == sign)
    }
}

/// Each entry of `source`, after the one that `landed` has for the same path.
pub fn beside<'a>(
    landed: &'a Change,
    source: &'a Change,
) -> impl Iterator<Item = (Option<&'a Entry>, &'a Entry)> {
    let by_path: HashMap<_, _> = landed.entries.iter().map(|it| (&it.path, it)).collect();
    (source.entries.iter()).map(move |ours| (by_path.get(&ours.path).copied(), ours))
}
