//! Follows places from one version of a repository's files to another.

use std::collections::{BTreeMap, HashMap};

use docket_events::{Change, Entry};

use super::line_map::{Fate, LineMap, Traced};
use super::reported::Place;
use super::shown::Decoded;
use crate::Result;
use crate::git::{BlobId, Content, Repo};

/// What differs between two tries at a commit on the same parent.
pub fn entries_between(earlier: &Change, later: &Change) -> Vec<Entry> {
    let mut entries = BTreeMap::new();
    for entry in &earlier.entries {
        let mut undone = entry.clone();
        std::mem::swap(&mut undone.old_id, &mut undone.new_id);
        std::mem::swap(&mut undone.old_mode, &mut undone.new_mode);
        entries.insert(&entry.path, undone);
    }
    for entry in &later.entries {
        let held = entries.entry(&entry.path).or_insert_with(|| entry.clone());
        (held.new_id, held.new_mode) = (entry.new_id.clone(), entry.new_mode.clone());
    }
    let differs = |it: &Entry| (&it.old_id, &it.old_mode) != (&it.new_id, &it.new_mode);
    entries.into_values().filter(differs).collect()
}

/// It reads a file only when it is asked about a place in it.
pub struct Tracer<'a> {
    repo: &'a Repo,
    entries: HashMap<String, Entry>,
    /// The new path of each file that moved. They are sought once a file is found to be gone.
    renamed: Option<HashMap<String, String>>,
    /// `None` if a version cannot be read.
    maps: HashMap<String, Option<LineMap>>,
}

impl<'a> Tracer<'a> {
    /// `entries` are the files in which the two versions differ.
    pub fn new(repo: &'a Repo, entries: Vec<Entry>) -> Self {
        Self {
            repo,
            entries: entries
                .into_iter()
                .map(|it| (it.path.clone(), it))
                .collect(),
            renamed: None,
            maps: HashMap::new(),
        }
    }

    /// From one try at a commit to another on the same parent.
    pub fn between_attempts(repo: &'a Repo, earlier: &Change, later: &Change) -> Self {
        Self::new(repo, entries_between(earlier, later))
    }

    pub fn changes(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    pub fn trace(&mut self, place: &Place) -> Result<Traced> {
        let Some(entry) = self.entries.get(&place.path).cloned() else {
            return Ok(Traced::untouched(place));
        };
        let (mut moved, mut new_id) = (place.clone(), entry.new_id);
        if BlobId::new(&new_id).is_absent() {
            let Some(to) = self.renamed_to(&entry.path)? else {
                return Ok(Traced {
                    place: moved,
                    fate: Fate::Gone,
                });
            };
            (moved.path, new_id) = (to.path.clone(), to.new_id.clone());
        }
        if entry.old_id == new_id {
            return Ok(Traced::untouched(&moved));
        }
        if !self.maps.contains_key(&entry.path) {
            let texts = text(self.repo, &entry.old_id)?.zip(text(self.repo, &new_id)?);
            let map = texts.map(|(old, new)| LineMap::between(&old, &new));
            self.maps.insert(entry.path.clone(), map);
        }
        Ok(match self.maps.get(&entry.path) {
            Some(Some(map)) => map.follow(&moved),
            _ => anywhere_in_file(&moved),
        })
    }

    /// Whether some file differs, and each that does differs only in blank lines.
    pub fn only_blank_lines_differ(&self) -> Result<bool> {
        fn filled(text: &str) -> impl Iterator<Item = &str> {
            text.lines().filter(|line| !line.trim().is_empty())
        }
        for entry in self.entries.values() {
            let texts = text(self.repo, &entry.old_id)?.zip(text(self.repo, &entry.new_id)?);
            // A new line ending is a change to the line that it ends.
            let is_alike = |(old, new): (String, String)| {
                filled(&old).eq(filled(&new)) && old.contains('\r') == new.contains('\r')
            };
            if entry.old_mode != entry.new_mode || !texts.is_some_and(is_alike) {
                return Ok(false);
            }
        }
        Ok(!self.entries.is_empty())
    }

    fn renamed_to(&mut self, path: &str) -> Result<Option<&Entry>> {
        if self.renamed.is_none() {
            let mut entries = Vec::from_iter(self.entries.values().cloned());
            entries.sort_by(|a, b| a.path.cmp(&b.path));
            self.renamed = Some(
                self.repo
                    .renames(&entries)?
                    .into_iter()
                    .map(|(from, to)| (from.path.clone(), to.path.clone()))
                    .collect(),
            );
        }
        let to = self.renamed.as_ref().and_then(|renamed| renamed.get(path));
        Ok(to.and_then(|to| self.entries.get(to)))
    }
}

/// All that is known of a place whose lines cannot be followed.
pub fn anywhere_in_file(place: &Place) -> Traced {
    let mut place = place.clone();
    (place.line, place.end_line) = (place.line.and(Some(1)), place.line.and(Some(u32::MAX)));
    Traced {
        place,
        fate: Fate::Loose,
    }
}

/// A blob as a reviewer reads it. `None` if it is gone, or is not text.
pub fn text(repo: &Repo, blob: &str) -> Result<Option<String>> {
    let blob = BlobId::new(blob);
    match blob.is_absent() {
        true => Ok(Some(String::new())),
        false => Ok(repo.objects.blob(&blob)?.and_then(decoded)),
    }
}

pub fn decoded(bytes: Vec<u8>) -> Option<String> {
    let content = Content::of(bytes);
    let decoded = Decoded::of(&content);
    decoded
        .not_shown
        .is_none()
        .then(|| decoded.text.into_owned())
}
