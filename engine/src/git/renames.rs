//! Which added files of a change are its deleted ones, moved.
//!
//! Git's own detection obeys settings and attributes, so two clones could disagree.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use docket_events::Entry;

use super::{BlobId, CommitId, Repo, Version};
use crate::Result;

/// How much deleted text is searched for files that were edited as they moved.
const SEARCHED_BYTES_MAX: usize = 32 << 20;
/// How many deleted files are tried for one line, or for one name. It keeps the work linear.
const CANDIDATES_MAX: usize = 8;

/// The entry that deletes a file, and the one that adds it elsewhere.
pub type Rename<'a> = (&'a Entry, &'a Entry);

impl Repo {
    /// The new path of each file that `line` has moved since the branch of `commit` left it.
    pub fn renamed_since_fork(
        &self,
        commit: &CommitId,
        line: &CommitId,
    ) -> Result<HashMap<String, String>> {
        let Some(fork) = self.fork_point(commit, std::slice::from_ref(line)) else {
            return Ok(HashMap::new());
        };
        let entries = self
            .differences(&[(&self.tree_of(&fork)?, &self.tree_of(line)?)])?
            .concat();
        let paths = |(from, to): Rename| (from.path.clone(), to.path.clone());
        Ok(self.renames(&entries)?.into_iter().map(paths).collect())
    }

    /// The files that moved with at least half of their text. No entry is in two pairs.
    pub fn renames<'a>(&self, entries: &'a [Entry]) -> Result<Vec<Rename<'a>>> {
        pair(entries, |id| self.objects.blob(id))
    }
}

type Read<'a> = &'a dyn Fn(&BlobId) -> Result<Option<Vec<u8>>>;

fn pair(
    entries: &[Entry],
    read: impl Fn(&BlobId) -> Result<Option<Vec<u8>>>,
) -> Result<Vec<Rename<'_>>> {
    let lacking = |side: fn(&Entry) -> &String| {
        Vec::from_iter(
            entries
                .iter()
                .filter(|it| BlobId::new(side(it)).is_absent()),
        )
    };
    let (mut deleted, mut added) = (lacking(|it| &it.new_id), lacking(|it| &it.old_id));
    let mut pairs = Vec::new();
    // Of several copies, the one that keeps its name is the one that moved.
    for keeps_name in [true, false] {
        let name_of = |entry| keeps_name.then(|| name(entry));
        let mut copies: HashMap<_, Vec<&Entry>> = HashMap::new();
        for &from in deleted.iter().rev() {
            let key = (&from.old_id, kind(&from.old_mode), name_of(from));
            copies.entry(key).or_default().push(from);
        }
        added.retain(|&to| {
            let key = (&to.new_id, kind(&to.new_mode), name_of(to));
            let from = copies.get_mut(&key).and_then(Vec::pop);
            pairs.extend(from.map(|from| (from, to)));
            from.is_none()
        });
        let moved: HashSet<_> = pairs.iter().map(|(from, _)| &from.path).collect();
        deleted.retain(|it| !moved.contains(&it.path));
    }
    if !deleted.is_empty() && !added.is_empty() {
        pairs.extend(edited(&deleted, &added, &read)?);
    }
    Ok(pairs)
}

fn name(entry: &Entry) -> &str {
    entry.path.rsplit('/').next().unwrap_or_default()
}

/// A file, a link or a submodule.
fn kind(mode: &str) -> &str {
    mode.get(..2).unwrap_or(mode)
}

/// How many bytes of a file each of its distinct lines makes up.
#[derive(Default)]
struct Lines {
    bytes: HashMap<u64, usize>,
    size: usize,
}

impl Lines {
    fn of(version: &Version, read: Read) -> Result<Self> {
        let mut lines = Self::default();
        if kind(&version.mode) == "10" {
            let blob = read(&version.id)?.unwrap_or_default();
            for line in blob.split_inclusive(|byte| *byte == b'\n') {
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(line);
                *lines.bytes.entry(hash).or_default() += line.len();
            }
            lines.size = blob.len();
        }
        Ok(lines)
    }

    /// The share of the larger file that is in both, in thousandths.
    fn likeness(&self, other: &Self) -> usize {
        let both = |(hash, bytes): (_, &usize)| Some(*bytes.min(other.bytes.get(hash)?));
        let shared: usize = self.bytes.iter().filter_map(both).sum();
        shared.saturating_mul(1000) / self.size.max(other.size).max(1)
    }
}

fn edited<'a>(deleted: &[&'a Entry], added: &[&'a Entry], read: Read) -> Result<Vec<Rename<'a>>> {
    let (mut old, mut size) = (Vec::new(), 0);
    let (mut by_line, mut by_name) = (HashMap::new(), HashMap::new());
    for (at, &from) in deleted.iter().enumerate() {
        let [before, _] = Version::both(from);
        let lines = Lines::of(&before, read)?;
        let note = |list: &mut Vec<usize>| list.extend((list.len() < CANDIDATES_MAX).then_some(at));
        (lines.bytes.keys()).for_each(|&hash| note(by_line.entry(hash).or_default()));
        note(by_name.entry(name(from)).or_default());
        size += lines.size;
        old.push((from, lines));
        if size > SEARCHED_BYTES_MAX {
            break;
        }
    }
    let mut scored = Vec::new();
    for &to in added {
        let [_, after] = Version::both(to);
        let (lines, mut shared) = (Lines::of(&after, read)?, BTreeMap::<usize, usize>::new());
        for (hash, bytes) in &lines.bytes {
            for &at in by_line.get(hash).into_iter().flatten() {
                *shared.entry(at).or_default() += bytes;
            }
        }
        let mut likely = Vec::from_iter(shared);
        likely.sort_by_key(|&(_, bytes)| Reverse(bytes));
        let likely = likely.iter().map(|(at, _)| at).take(CANDIDATES_MAX);
        let named = by_name.get(name(to)).into_iter().flatten();
        for (from, before) in likely.chain(named).filter_map(|&at| old.get(at)) {
            let likeness = lines.likeness(before);
            scored.extend((likeness >= 500).then_some((likeness, *from, to)));
        }
    }
    scored.sort_by_key(|&(likeness, from, to)| (Reverse(likeness), name(from) != name(to)));
    let (mut taken, mut pairs) = (HashSet::new(), Vec::new());
    for (_, from, to) in scored {
        if !taken.contains(&from.path) && !taken.contains(&to.path) {
            taken.extend([&from.path, &to.path]);
            pairs.push((from, to));
        }
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file's text stands for its id.
    fn renames(deleted: &[(&str, &str)], added: &[(&str, &str)]) -> Vec<String> {
        let entry = |path: &str, old: &str, new: &str| {
            let mut entry = Entry::default();
            (entry.path, entry.old_id, entry.new_id) = (path.into(), old.into(), new.into());
            (entry.old_mode, entry.new_mode) = ("100644".into(), "100755".into());
            entry
        };
        let deleted = deleted.iter().map(|(path, text)| entry(path, text, "0"));
        let added = added.iter().map(|(path, text)| entry(path, "0", text));
        let entries = Vec::from_iter(deleted.chain(added));
        let pairs = pair(&entries, |id| Ok(Some(id.as_bytes().to_vec()))).unwrap();
        Vec::from_iter(
            pairs
                .iter()
                .map(|(from, to)| format!("{} {}", from.path, to.path)),
        )
    }

    #[test]
    fn a_file_moves_once_and_keeps_its_name_if_it_can() {
        let added = [("new/copy", "x\n"), ("new/b", "x\n"), ("new/third", "x\n")];
        assert_eq!(
            renames(&[("a", "x\n"), ("b", "x\n")], &added),
            ["b new/b", "a new/copy"]
        );
    }

    #[test]
    fn an_edited_file_goes_with_the_most_alike_if_half_is_left() {
        let deleted = [
            ("a", "1\n2\n3\n4\n"),
            ("b", "1\n2\n3\n5\n"),
            ("c", "6\n7\n8\n"),
        ];
        let added = [("d", "1\n2\n3\n5\n9\n"), ("new/c", "6\nx\ny\n")];
        assert_eq!(renames(&deleted, &added), ["b d"]);
    }
}
