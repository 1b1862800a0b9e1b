//! Git's `--raw -z` output.

use docket_events::{Digest, Entry, new};

use super::paths::path_text;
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
