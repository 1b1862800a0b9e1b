//! Where the lines of one version of a file are in another.

use std::collections::HashMap;

use super::patch::{Edit, TextPatch};
use super::reported::Place;

/// An edit that adds more lines than this may hold any number of new problems.
const CLOSE_LINES_MAX: usize = 3;

/// What became of a place, from least change to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Untouched,
    /// It was moved, or edited where it stood.
    Close,
    /// It is somewhere in lines that were rewritten.
    Loose,
    Gone,
}

/// A place, followed to another version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Traced {
    pub place: Place,
    pub fate: Fate,
}

impl Traced {
    pub fn untouched(place: &Place) -> Self {
        let (place, fate) = (place.clone(), Fate::Untouched);
        Self { place, fate }
    }
}

/// Its lines count from 0.
pub struct LineMap {
    edits: Vec<Edit>,
    /// The removed lines that were added again, each just once, whatever their indentation.
    moved: HashMap<usize, usize>,
}

impl LineMap {
    pub fn between(old: &str, new: &str) -> Self {
        fn unique<'a>(
            lines: &[&'a str],
            indexes: impl Iterator<Item = usize>,
        ) -> HashMap<&'a str, Option<usize>> {
            let mut found = HashMap::new();
            for (index, line) in indexes.filter_map(|at| Some((at, lines.get(at)?.trim()))) {
                found
                    .entry(line)
                    .and_modify(|at| *at = None)
                    .or_insert(Some(index));
            }
            found.retain(|line, _| line.contains(char::is_alphanumeric));
            found
        }
        let patch = TextPatch::between("", old, new);
        let removed = patch.edits.iter().flat_map(|edit| edit.removed.clone());
        let (removed, added) = (
            unique(&patch.old, removed),
            unique(&patch.new, patch.added()),
        );
        let moved = removed
            .into_iter()
            .filter_map(|(line, from)| from.zip(*added.get(line)?));
        Self {
            moved: moved.collect(),
            edits: patch.edits,
        }
    }

    pub fn follow(&self, place: &Place) -> Traced {
        let mut place = place.clone();
        let Some((first, last)) = span(&place) else {
            return Traced {
                place,
                fate: Fate::Loose,
            };
        };
        let ((start, end, mut fate), (_, last_end, _)) = (self.line(first), self.line(last));
        if self.has_edit_in(first, last) {
            fate = fate.max(Fate::Close);
        }
        let end = if (fate, self.moved.contains_key(&first)) == (Fate::Close, true) {
            end + (last - first)
        } else {
            end.max(last_end)
        };
        if fate == Fate::Gone && end > start {
            fate = Fate::Loose;
        }
        let number = |count: usize| Some(u32::try_from(count).unwrap_or(u32::MAX));
        (place.line, place.end_line) = (number(start + 1), number(end.max(start + 1)));
        Traced { place, fate }
    }

    /// Whether a line within `reach` lines of the place was changed, or one was added among them.
    pub fn is_edited_near(&self, place: &Place, reach: usize) -> bool {
        span(place)
            .is_none_or(|(first, last)| self.has_edit_in(first.saturating_sub(reach), last + reach))
    }

    fn has_edit_in(&self, first: usize, last: usize) -> bool {
        let after = self.edits.partition_point(|edit| edit.removed.end <= first);
        self.edits
            .get(after)
            .is_some_and(|edit| edit.removed.start <= last)
    }

    /// The start and the end of the lines that stand for one.
    fn line(&self, line: usize) -> (usize, usize, Fate) {
        let one = |line, fate| (line, line + 1, fate);
        let started = self
            .edits
            .partition_point(|edit| edit.removed.start <= line);
        let before = started.checked_sub(1).and_then(|at| self.edits.get(at));
        let Some(Edit { removed, added }) = before else {
            return one(line, Fate::Untouched);
        };
        match (self.moved.get(&line), added.len()) {
            _ if line >= removed.end => one(added.end + (line - removed.end), Fate::Untouched),
            (Some(to), _) => one(*to, Fate::Close),
            (_, 0) => (added.start, added.end, Fate::Gone),
            (_, ..=CLOSE_LINES_MAX) => (added.start, added.end, Fate::Close),
            _ => (added.start, added.end, Fate::Loose),
        }
    }
}

/// The first line and the last.
fn span(place: &Place) -> Option<(usize, usize)> {
    let first = place.line?;
    let index = |line: u32| line.saturating_sub(1) as usize;
    Some((
        index(first),
        index(place.end_line.unwrap_or(first).max(first)),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a line.
    fn follow(old: &str, new: &str, line: u32, end_line: u32) -> (u32, u32, Fate) {
        let lines = |text: &str| String::from_iter(text.chars().flat_map(|c| [c, '\n']));
        let (path, line, end_line) = (String::new(), Some(line), Some(end_line));
        let map = LineMap::between(&lines(old), &lines(new));
        let Traced { place, fate } = map.follow(&Place {
            path,
            line,
            end_line,
        });
        (place.line.unwrap(), place.end_line.unwrap(), fate)
    }

    #[test]
    fn a_line_is_followed_through_edits_above_it_in_it_and_below_it() {
        assert_eq!(follow("abc", "xyabc", 2, 2), (4, 4, Fate::Untouched));
        assert_eq!(follow("abc", "bcxy", 2, 3), (1, 2, Fate::Untouched));
        assert_eq!(follow("abc", "axbyc", 2, 2), (3, 3, Fate::Untouched));
        assert_eq!(follow("abc", "axc", 2, 2), (2, 2, Fate::Close));
        assert_eq!(follow("abc", "abxc", 2, 3), (2, 4, Fate::Close));
        assert_eq!(follow("abcde", "bcdea", 1, 1), (5, 5, Fate::Close));
        assert_eq!(follow("abc", "awxyzc", 2, 2), (2, 5, Fate::Loose));
        assert_eq!(follow("abc", "ac", 2, 2).2, Fate::Gone);
        assert_eq!(follow("abc", "ac", 2, 3), (2, 2, Fate::Loose));
        assert_eq!(follow("a", "xa", u32::MAX, u32::MAX).0, u32::MAX);
    }
}
