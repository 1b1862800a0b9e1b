//! A change as the reviewer reads it, cut into parts that fit a model's window.

use std::fmt::Write;
use std::ops::RangeInclusive;

use docket_events::NotShownCause;

use super::hunks::{Around, hunks, number_after};
use super::moves::{Changed, Move};
use super::patch::TextPatch;
use super::shown::Decoded;
use crate::git::Version;

pub const PARTS_MAX: usize = 20;
/// Unchanged code beyond a few lines may take as much as the diff does, within these bounds.
const SURROUNDINGS_BYTES: RangeInclusive<usize> = 4 << 10..=24 << 10;

/// A piece of the diff, with the paths that it shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    pub diff: String,
    pub paths: Vec<String>,
}

/// Packs files into parts, one at a time.
#[derive(Debug)]
pub struct Parts {
    /// Never empty: a change with no files is one empty part.
    pub parts: Vec<Part>,
    bytes_max: usize,
    /// For each file of a one-part diff: its text as it stands, with its function, and whole.
    wider: Vec<[String; 3]>,
}

/// A file does not fit in the parts that are left.
#[derive(Debug, PartialEq, Eq)]
pub struct NoRoom;

impl Parts {
    /// Each part leaves room for `reserved` bytes of other text, up to half of its size.
    pub fn leaving(reserved: usize, part_bytes: usize) -> Self {
        Self {
            parts: vec![Part::default()],
            bytes_max: part_bytes - reserved.min(part_bytes / 2),
            wider: Vec::new(),
        }
    }

    /// Adds a file whole or not at all, so that one huge file does not crowd out those after it.
    pub fn add(
        &mut self,
        file: &Changed,
        sides: [&Decoded; 2],
        patch: &TextPatch,
    ) -> Result<(), NoRoom> {
        let (header, body) = (header(file, sides), hunks(patch, Around::FewLines));
        self.pack(&header, &body, &[&file.entry.path])?;
        // A rename is shown by its edits alone.
        if self.parts.len() == 1 && file.from.is_none() {
            let wider = [Around::Function, Around::File]
                .map(|around| format!("{header}{}", hunks(patch, around)));
            let [function, whole] = wider;
            self.wider.push([header + &body, function, whole]);
        }
        Ok(())
    }

    /// Shows more of each file, as far as the budget goes. A diff of several parts has no room for it.
    pub fn widen(&mut self) {
        let [part] = &mut self.parts[..] else { return };
        let budget = part
            .diff
            .len()
            .clamp(*SURROUNDINGS_BYTES.start(), *SURROUNDINGS_BYTES.end());
        let limit = self.bytes_max.min(part.diff.len() + budget);
        for level in [1, 2] {
            for texts in &mut self.wider {
                if part.diff.len() + texts[level].len() <= limit + texts[0].len() {
                    part.diff = part.diff.replacen(&texts[0], &texts[level], 1);
                    texts.swap(0, level);
                }
            }
        }
    }

    /// Adds files of which only the paths have changed.
    pub fn add_move(&mut self, moved: &Move) -> Result<(), NoRoom> {
        let paths = Vec::from_iter(moved.files.iter().map(|&(_, to)| to));
        if let [(from, to)] = moved.files[..] {
            return self.pack(&title(from, to, "similarity index 100%\n"), "", &paths);
        }
        let [from, to] = [moved.from, moved.to].map(|it| if it.is_empty() { "./" } else { it });
        let header = title(from, to, "") + "These files of the folder moved, and are unchanged:\n";
        let names = paths.iter().filter_map(|path| path.strip_prefix(moved.to));
        let names = String::from_iter(names.map(|name| format!(" {}\n", on_one_line(name))));
        self.pack(&header, &names, &paths)
    }

    fn pack(&mut self, header: &str, body: &str, paths: &[&str]) -> Result<(), NoRoom> {
        let pieces = cut(header, body, self.bytes_max);
        let fits_in_last = |piece: &String| {
            self.parts
                .last()
                .is_some_and(|last| last.diff.len() + piece.len() <= self.bytes_max)
        };
        let reused = usize::from(pieces.first().is_some_and(fits_in_last));
        if self.parts.len() + pieces.len() - reused > PARTS_MAX {
            return Err(NoRoom);
        }
        for (index, piece) in pieces.into_iter().enumerate() {
            if index >= reused {
                self.parts.push(Part::default());
            }
            if let Some(part) = self.parts.last_mut() {
                part.diff.push_str(&piece);
                part.paths.extend(paths.iter().map(|&path| path.to_owned()));
            }
        }
        Ok(())
    }
}

fn on_one_line(path: &str) -> String {
    path.replace(['\n', '\r'], "\u{fffd}")
}

/// The first lines about a file. If it has moved, `likeness` comes before those that say so.
fn title(from: &str, to: &str, likeness: &str) -> String {
    let (has_moved, [from, to]) = (from != to, [from, to].map(on_one_line));
    let mut title = format!("diff --git a/{from} b/{to}\n");
    title.extend(has_moved.then(|| format!("{likeness}rename from {from}\nrename to {to}\n")));
    title
}

fn header(Changed { entry, from }: &Changed, [old, new]: [&Decoded; 2]) -> String {
    let source = from.unwrap_or(&entry.path);
    let mut header = title(source, &entry.path, "");
    let [source, path] = [source, &entry.path].map(on_one_line);
    let [from, to] = Version::both(entry).map(|version| version.mode);
    header += &if from.is_absent() {
        format!("new file mode {to}\n--- /dev/null\n+++ b/{path}\n")
    } else if to.is_absent() {
        format!("deleted file mode {from}\n--- a/{path}\n+++ /dev/null\n")
    } else if from != to {
        format!("old mode {from}\nnew mode {to}\n--- a/{source}\n+++ b/{path}\n")
    } else {
        format!("--- a/{source}\n+++ b/{path}\n")
    };
    let was = old.note.as_ref().filter(|_| old.note != new.note);
    header.extend(was.map(|note| format!("Before, this file was {note}\n")));
    let _ = match (new.not_shown, &new.note) {
        (Some(NotShownCause::Binary), _) => writeln!(header, "Binary file, now {} bytes", new.size),
        (Some(NotShownCause::Submodule), _) => writeln!(
            header,
            "Submodule, from {} to {}",
            entry.old_id, entry.new_id
        ),
        (_, Some(note)) => writeln!(header, "This file is {note}"),
        (_, None) => Ok(()),
    };
    header
}

/// Cuts between lines, repeating the header on each piece.
fn cut(header: &str, hunks: &str, bytes_max: usize) -> Vec<String> {
    let (mut pieces, mut piece) = (Vec::new(), header.to_owned());
    let mut number = 1;
    for line in hunks.split_inclusive('\n') {
        if piece.len() + line.len() > bytes_max && piece.len() > header.len() {
            pieces.push(std::mem::replace(
                &mut piece,
                format!("{header}@@ line {number} @@\n"),
            ));
        }
        piece.push_str(line);
        number = number_after(line, number);
    }
    pieces.push(piece);
    pieces
}

#[cfg(test)]
mod tests {
    use docket_events::{Entry, new};

    use super::*;

    const PART_BYTES_MAX: usize = 120 << 10;

    fn add(parts: &mut Parts, path: &str, old: &str, new: &str) -> Result<(), NoRoom> {
        let entry = new!(Entry {
            path: path.to_owned(),
            old_mode: "100644".into(),
            new_mode: "100644".into(),
            old_id: "a".repeat(40),
            new_id: "b".repeat(40),
        });
        let plain = &Decoded::default();
        parts.add(
            &Changed { entry, from: None },
            [plain, plain],
            &TextPatch::between(path, old, new),
        )
    }

    #[test]
    fn a_small_change_reads_as_a_unified_diff() {
        let mut parts = Parts::leaving(0, PART_BYTES_MAX);
        add(&mut parts, "a", "1\n2\n3\n", "1\ntwo\n3").unwrap();
        let expected = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n 1\n@@ line 2 @@\n-2\n-3\n+two\n+3\n\\ No newline at end of file\n";
        assert_eq!(parts.parts[0].diff, expected);
    }

    #[test]
    fn every_line_of_a_large_file_is_in_exactly_one_part() {
        let big: String = (0..40_000).map(|n| format!("line {n}\n")).collect();
        let mut parts = Parts::leaving(9_000, PART_BYTES_MAX);
        add(&mut parts, "big", "", &big).unwrap();
        assert!(
            parts.parts.len() > 1
                && parts
                    .parts
                    .iter()
                    .all(|part| part.diff.len() <= PART_BYTES_MAX - 9_000)
        );
        for part in &parts.parts[1..] {
            let (_, body) = part.diff.split_once("@@ line ").unwrap();
            let number: usize = body.split(' ').next().unwrap().parse().unwrap();
            let first = part.diff.lines().find(|it| it.starts_with("+line"));
            assert_eq!(first.unwrap(), format!("+line {}", number - 1));
        }
        let lines = parts
            .parts
            .iter()
            .flat_map(|part| part.diff.split_inclusive('\n'));
        assert_eq!(
            lines
                .filter(|line| line.starts_with("+line"))
                .map(|line| &line[1..])
                .collect::<String>(),
            big
        );
    }

    #[test]
    fn a_file_past_the_limit_is_named_and_later_files_are_still_read() {
        let mut parts = Parts::leaving(0, PART_BYTES_MAX);
        let huge = "é".repeat(PART_BYTES_MAX * PARTS_MAX);
        assert_eq!(add(&mut parts, "huge", "", &huge), Err(NoRoom));
        add(&mut parts, "small", "", "x\n").unwrap();
        assert_eq!(parts.parts[0].paths, ["small"]);
    }
}
