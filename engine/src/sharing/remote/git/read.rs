//! Reads a chain from its commits.
//!
//! A chain that was packed and then pushed again has several *copies*, each known by its last
//! commit, and its mark lists them all. The longest stands and must hold the others, so adding a
//! copy can never hide an event.

use std::collections::{BTreeSet, HashSet};

use chrono::{DateTime, Utc};
use docket_events::Digest;
use docket_events::log::EVENT_BYTES_MAX;
use serde::Deserialize;

use super::FILE;
use crate::git::{CommitObject, Objects};
use crate::sharing::remote::CheckedChain;
use crate::{Error, Result};

const FILE_BYTES_MAX: usize = EVENT_BYTES_MAX + 1;

/// What a line says of itself. Nothing has checked it.
#[derive(Deserialize)]
pub struct Claimed {
    seq: u64,
    hash: Digest,
    pub at: DateTime<Utc>,
}

/// It stays the same when a copy is packed.
pub fn mark<'a>(copies: impl Iterator<Item = &'a String>) -> String {
    let copies: BTreeSet<_> = copies.map(String::as_str).collect();
    Vec::from_iter(copies).join(" ")
}

pub fn longest<'a>(objects: &Objects, mark: &'a str) -> Result<&'a str> {
    if !mark.contains(' ') {
        return Ok(mark);
    }
    let mut longest = (0, mark);
    for copy in mark.split(' ') {
        longest = longest.max((last_event(objects, copy)?.seq, copy));
    }
    Ok(longest.1)
}

pub fn last_event(objects: &Objects, commit: &str) -> Result<Claimed> {
    let file = file(objects, commit, FILE)?;
    let line = file.trim_ascii_end().rsplit(|byte| *byte == b'\n').next();
    serde_json::from_slice(line.unwrap_or_default())
        .map_err(|_| Error::refused(format!("commit {commit} does not end with an event")))
}

pub fn continues(objects: &Objects, mark: &str, seen: &CheckedChain) -> Result<bool> {
    let walk = Walk::back(objects, mark, &seen.mark)?;
    match walk.stopped_at.filter(|_| walk.apart.is_empty()) {
        Some(commit) => Ok(last_event(objects, &commit)?.hash == seen.tip.hash),
        None => Ok(false),
    }
}

/// Passes on the files that follow the mark `after`, or all of them if that is empty.
pub fn read(
    objects: &Objects,
    mark: &str,
    after: &str,
    each: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let walk = Walk::back(objects, mark, after)?;
    let ends = (walk.apart.iter()).map(|copy| Ok(last_event(objects, copy)?.hash));
    let mut unmet = ends.collect::<Result<HashSet<_>>>()?;
    for commit in walk.commits.iter().rev() {
        let file = file(objects, commit, FILE)?;
        each(&file)?;
        if !unmet.is_empty() {
            let lines = file.split(|byte| *byte == b'\n');
            for event in lines.flat_map(serde_json::from_slice::<Claimed>) {
                unmet.remove(&event.hash);
            }
        }
    }
    if !unmet.is_empty() {
        return Err(Error::refused(
            "it was forked: the remote has copies of it that differ",
        ));
    }
    Ok(())
}

/// The way back from a chain's longest copy, to its start or to a copy that is known.
struct Walk<'a> {
    /// Newest first.
    commits: Vec<String>,
    stopped_at: Option<String>,
    /// The copies that are neither known nor on the way.
    apart: HashSet<&'a str>,
}

impl<'a> Walk<'a> {
    fn back(objects: &Objects, mark: &'a str, known: &str) -> Result<Self> {
        let known: HashSet<_> = known.split(' ').collect();
        let mut apart: HashSet<_> = mark.split(' ').filter(|it| !known.contains(it)).collect();
        let (mut commits, mut next) = (Vec::new(), Some(longest(objects, mark)?.to_owned()));
        while let Some(id) = next.take_if(|id| !known.contains(id.as_str())) {
            next = match &commit(objects, &id)?.parents[..] {
                [] => None,
                [parent] => Some(parent.to_string()),
                _ => return Err(Error::refused(format!("commit {id} is a merge"))),
            };
            apart.remove(id.as_str());
            commits.push(id);
        }
        Ok(Self {
            commits,
            stopped_at: next,
            apart,
        })
    }
}

pub fn commit(objects: &Objects, id: &str) -> Result<CommitObject> {
    (objects.recorded_commit(id)?).ok_or_else(|| Error::refused(format!("{id} is not a commit")))
}

pub fn file(objects: &Objects, commit: &str, name: &str) -> Result<Vec<u8>> {
    let file = objects.read(&format!("{commit}:{name}"), FILE_BYTES_MAX)?;
    match file.filter(|file| file.kind == "blob") {
        None => Err(Error::refused(format!("commit {commit} has no {name}"))),
        Some(file) if file.size > FILE_BYTES_MAX as u64 => Err(Error::refused(format!(
            "commit {commit} is over the limit of {} MiB",
            FILE_BYTES_MAX >> 20
        ))),
        Some(file) => Ok(file.bytes),
    }
}
