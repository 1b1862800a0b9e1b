//! Git's `--raw -z` output.

use docket_events::{Digest, Entry, new};

use super::CommitObject;
use super::paths::path_text;
use super::run::{Git, Running};
use crate::{Error, Result};

/// The flags under which no setting changes the bytes of a raw diff.
pub(super) const FLAGS: [&str; 6] = [
    "-r",
    "--raw",
    "-z",
    "--no-renames",
    "--no-abbrev",
    "--ignore-submodules=none",
];

/// What differs between two trees.
pub(crate) struct RawDiff {
    /// Of the bytes that git printed.
    pub digest: Digest,
    pub entries: Vec<Entry>,
}

/// Reads the entries at the start of `output`, and leaves it at what follows them.
pub(crate) fn take(output: &mut &[u8]) -> Result<RawDiff> {
    let whole = *output;
    let mut entries = Vec::new();
    while let Some(rest) = output.strip_prefix(b":") {
        let mut fields = rest.splitn(3, |byte| *byte == 0);
        let (Some(facts), Some(path), Some(rest)) = (fields.next(), fields.next(), fields.next())
        else {
            return Err(unreadable());
        };
        entries.push(entry(&String::from_utf8_lossy(facts), path_text(path))?);
        *output = rest;
    }
    let raw = whole.get(..whole.len() - output.len()).unwrap_or_default();
    let digest = Digest::of(raw);
    Ok(RawDiff { digest, entries })
}

fn entry(facts: &str, path: String) -> Result<Entry> {
    match facts.split(' ').collect::<Vec<_>>()[..] {
        [.., "U"] => Err(Error::input(format!("{path} still has a merge conflict"))
            .with_hint("resolve it, then `git add` the file")),
        [old_mode, new_mode, old_id, new_id, _] => Ok(new!(Entry {
            path,
            old_mode: old_mode.to_owned(),
            new_mode: new_mode.to_owned(),
            old_id: old_id.to_owned(),
            new_id: new_id.to_owned(),
        })),
        _ => Err(unreadable()),
    }
}

pub(super) fn unreadable() -> Error {
    Error::input("git printed a diff that cannot be read").with_hint("run `git fsck`")
}

/// Compares the index with a tree.
pub(super) fn start_staged(git: &Git, tree: &str) -> Result<Running> {
    let tail = ["--ita-invisible-in-index", tree, "--"];
    git.start(&[&["diff-index", "--cached"], &FLAGS[..], &tail].concat())
}

/// Prints `HEAD` itself, and how it differs from its parent.
pub(super) fn start_head(git: &Git) -> Result<Running> {
    let whole = ["diff-tree", "--always", "--pretty=raw", "--encoding=none"];
    git.start(&[&whole, &FLAGS[..], &["HEAD", "--"]].concat())
}

/// Reads what [`start_head`] prints.
pub(crate) fn commit_and_diff(output: &[u8]) -> Option<(CommitObject, RawDiff)> {
    // The message is indented, so none of its lines can pass for an entry.
    let end = memchr::memmem::find(output, b"\n:").map_or(output.len(), |at| at + 1);
    let (commit, mut entries) = output.split_at_checked(end)?;
    let commit = String::from_utf8_lossy(commit.strip_prefix(b"commit ")?);
    let diff = take(&mut entries).ok().filter(|_| entries.is_empty())?;
    Some((CommitObject::parse_listed(&commit), diff))
}
