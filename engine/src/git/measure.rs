//! What is recorded of a change beyond its paths, so that it can be recognised once it is rewritten.

use std::collections::{BTreeSet, HashMap, HashSet};

use docket_events::{Change, Entry, MergedFile, new};

use super::{Delta, LineSum, Repo, Version, raw_diff};
use crate::Result;

impl Repo {
    /// The change as it is recorded: with its line sum and, for a merge, what both sides changed.
    pub fn measure(&self, delta: &Delta) -> Result<Change> {
        let mut change = delta.change.clone();
        if delta.base.is_merge {
            change.both_sides = self.both_sides(delta)?;
        }
        let mut sum = LineSum::default();
        for file in &change.both_sides {
            // What the merge adds to the first parent's own change, whatever the second changed.
            sum = sum + self.line_sum([&file.merged])? - self.line_sum([&file.ours])?;
        }
        let merged: HashSet<_> = change.both_sides.iter().map(|it| &it.merged.path).collect();
        let others = change
            .entries
            .iter()
            .filter(|it| !merged.contains(&it.path));
        change.line_sum = (sum + self.line_sum(others)?).to_string();
        Ok(change)
    }

    pub fn line_sum<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) -> Result<LineSum> {
        let changed = entries.into_iter().filter(|it| it.old_id != it.new_id);
        let sum = |entry| {
            let (old, new) = self.objects.contents(entry)?;
            Ok(LineSum::of(entry, &old, &new))
        };
        changed.map(sum).sum()
    }

    /// The first parent's change to a file before and after the merge, wherever those may differ:
    /// where both sides changed it, or one side renamed it.
    fn both_sides(&self, delta: &Delta) -> Result<Vec<MergedFile>> {
        let [ours, theirs] = &delta.change.parents[..] else {
            return Ok(Vec::new());
        };
        let Ok(base) = self.git.text(&["merge-base", ours, theirs]) else {
            return Ok(Vec::new());
        };
        let (base, ours, theirs) = (
            self.tree_of(&base)?,
            self.tree_of(ours)?,
            self.tree_of(theirs)?,
        );
        let pairs = [
            (&base, &ours),
            (&base, &theirs),
            (&theirs, &delta.base.tree),
        ];
        let [ours, theirs, automatic] = &self.diff_trees(pairs)?[..] else {
            return Err(raw_diff::unreadable());
        };
        let lists = [
            &ours.entries,
            &theirs.entries,
            &automatic.entries,
            &delta.change.entries,
        ];
        let [ours, theirs, automatic, own] = lists.map(|entries| {
            let by_path = entries.iter().map(|entry| (&entry.path, entry));
            by_path.collect::<HashMap<_, _>>()
        });
        let merged_file = |path: &&String| {
            let [ours, theirs, automatic, own] = [&ours, &theirs, &automatic, &own]
                .map(|entries| entries.get(path).copied().map(Version::both));
            if theirs.is_none() && ours == automatic {
                return None;
            }
            let [base, _] = ours
                .as_ref()
                .or(theirs.as_ref())
                .or(automatic.as_ref())?
                .clone();
            let after = |edit: Option<[Version; 2]>| edit.map(|[_, new]| new);
            let from = after(theirs).unwrap_or(base.clone());
            let to = after(own.or(automatic)).unwrap_or(from.clone());
            Some(new!(MergedFile {
                ours: entry(path, &base, &after(ours).unwrap_or(base.clone())),
                merged: entry(path, &from, &to),
            }))
        };
        let paths = BTreeSet::from_iter(ours.keys().chain(automatic.keys()));
        Ok(paths.into_iter().filter_map(merged_file).collect())
    }
}

fn entry(path: &str, old: &Version, new: &Version) -> Entry {
    new!(Entry {
        path: path.to_owned(),
        old_mode: old.mode.to_string(),
        new_mode: new.mode.to_string(),
        old_id: old.id.to_string(),
        new_id: new.id.to_string(),
    })
}
