//! Which renames a reviewer is shown as renames, and how.

use std::collections::{BTreeMap, HashMap, HashSet};

use docket_events::Entry;

use super::policy::TeamFile;
use super::shown::is_source;
use crate::Result;
use crate::git::{Repo, Version};

/// Endings among which a file stays what it was.
const FAMILIES: [&str; 4] = [
    "js jsx mjs cjs ts tsx mts cts",
    "c cc cpp cxx h hh hpp",
    "yml yaml",
    "css scss less",
];
/// Endings of files that no program obeys.
const INERT: &str = "md markdown rst adoc bak old orig";
/// With more unchanged files than this, each folder's move is said once.
const SINGLES_MAX: usize = 200;

/// One file's change. For a rename, `entry` has the new path and both versions.
pub struct Changed<'a> {
    pub entry: Entry,
    pub from: Option<&'a str>,
}

impl Changed<'_> {
    /// Whether nothing but its path has changed.
    pub fn is_only_moved(&self) -> bool {
        let [before, after] = Version::both(&self.entry);
        self.from.is_some() && before == after
    }
}

/// The changed files, with the two entries of each rename made one.
pub fn changed<'a>(repo: &Repo, entries: &'a [Entry], team: &TeamFile) -> Result<Vec<Changed<'a>>> {
    let mut renames = repo.renames(entries)?;
    renames.retain(|(from, to)| {
        keeps_role(from, to) && team.hides(&from.path) == team.hides(&to.path)
    });
    let gone: HashSet<_> = renames.iter().map(|(from, _)| &from.path).collect();
    let sources: HashMap<_, _> = renames.iter().map(|&(from, to)| (&to.path, from)).collect();
    let joined = |entry: &Entry| {
        let (from, mut entry) = (sources.get(&entry.path).copied(), entry.clone());
        if let Some(from) = from {
            (entry.old_mode, entry.old_id) = (from.old_mode.clone(), from.old_id.clone());
        }
        let from = from.map(|from| from.path.as_str());
        Changed { entry, from }
    };
    let kept = entries.iter().filter(|it| !gone.contains(&it.path));
    Ok(kept.map(joined).collect())
}

/// A file that may begin to be run or obeyed is shown whole, as a new one.
fn keeps_role(from: &Entry, to: &Entry) -> bool {
    let ([before, _], [_, after]) = (Version::both(from), Version::both(to));
    let (was, is) = (ending(&from.path), ending(&to.path));
    let has = |list: &str, ending: &str| list.split(' ').any(|it| it == ending);
    let is_same_kind = was == is || FAMILIES.iter().any(|it| has(it, &was) && has(it, &is));
    let begins_to_run =
        after.mode.is_executable() && !before.mode.is_executable() && !is_source(&from.path);
    // `.github/workflows/a.yml` and `.docket.toml` are obeyed for where they are.
    let hidden = [from, to].map(|it| it.path.split_once("/.").map(|(_, rest)| rest));
    let is_setting = to.path.starts_with('.') || matches!(hidden, [was, is @ Some(_)] if was != is);
    // A link that moves may point to something else.
    let is_link = &*after.mode == "120000";
    (is_same_kind || has(INERT, &is)) && !begins_to_run && !is_setting && !is_link
}

/// What tells a file's kind: its extension, or a name such as `Makefile`.
fn ending(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    let whole = if is_source(name) { name } else { "" };
    let ending = name.rsplit_once('.').map_or(whole, |(_, ending)| ending);
    ending.to_ascii_lowercase()
}

/// A move of one file, or of the `files` of a folder, with no other change.
pub struct Move<'a> {
    pub from: &'a str,
    pub to: &'a str,
    /// The old and new path of each.
    pub files: Vec<(&'a str, &'a str)>,
}

/// Groups the old and new paths of unchanged files, so that a large folder costs little to show.
pub fn grouped<'a>(files: &[(&'a str, &'a str)]) -> Vec<Move<'a>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &(from, to) in files {
        let names = from.rsplit('/').zip(to.rsplit('/'));
        let same = names.take_while(|(a, b)| a == b && files.len() > SINGLES_MAX);
        let kept = same
            .map(|(name, _)| name.len() + 1)
            .sum::<usize>()
            .saturating_sub(1);
        let folder = |path: &'a str| path.get(..path.len() - kept).unwrap_or(path);
        groups
            .entry((folder(from), folder(to)))
            .or_default()
            .push((from, to));
    }
    let moves = groups
        .into_iter()
        .map(|((from, to), files)| Move { from, to, files });
    moves.collect()
}
