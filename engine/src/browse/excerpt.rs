//! Picks the lines of a file's change that a page shows.

use std::ops::RangeInclusive;

use crate::review::patch::TextPatch;

const AROUND_EDIT_LINES: usize = 3;
const AROUND_FINDING_LINES: usize = 4;
const LINE_CHARS_MAX: usize = 500;

/// Lines that follow one another.
pub type Hunk = Vec<CodeLine>;

#[derive(Debug, PartialEq, Eq)]
pub struct CodeLine {
    /// Its number before the change; none if it was added.
    pub old: Option<u32>,
    /// Its number after the change; none if it was removed.
    pub new: Option<u32>,
    pub text: String,
    pub is_flagged: bool,
}

/// The version of a file in which lines are counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

pub struct Wanted<'a> {
    /// These come first, with the lines around them.
    pub flagged: &'a [RangeInclusive<u32>],
    pub side: Side,
    /// How many more lines may be spent on the edits, from the first on.
    pub room: &'a mut usize,
}

/// The lines to show, and whether they leave out an edit.
///
/// `shown` is the same two texts, line for line, with their secrets taken out.
pub fn hunks(patch: &TextPatch, shown: [&str; 2], wanted: Wanted) -> (Vec<Hunk>, bool) {
    let rows = aligned(patch);
    let is_flagged = |&(old, new): &(Option<u32>, Option<u32>)| {
        let number = if wanted.side == Side::Old { old } else { new };
        number.is_some_and(|it| wanted.flagged.iter().any(|lines| lines.contains(&it)))
    };
    let is_edit = |(old, new): &(Option<u32>, Option<u32>)| old.is_none() || new.is_none();
    let around = |at: usize, reach| at.saturating_sub(reach)..(at + reach + 1).min(rows.len());
    let mut kept = vec![false; rows.len()];
    for (at, _) in rows.iter().enumerate().filter(|(_, row)| is_flagged(row)) {
        kept[around(at, AROUND_FINDING_LINES)].fill(true);
    }
    for (at, _) in rows.iter().enumerate().filter(|(_, row)| is_edit(row)) {
        for is_kept in kept[around(at, AROUND_EDIT_LINES)]
            .iter_mut()
            .filter(|it| !**it)
            .take(*wanted.room)
        {
            (*is_kept, *wanted.room) = (true, *wanted.room - 1);
        }
    }
    let [old, new] = shown.map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let line = |(row, _): &((Option<u32>, Option<u32>), bool)| {
        let text = row.1.map(|at| (&new, at)).or(row.0.map(|at| (&old, at)));
        let text = text.and_then(|(lines, number)| lines.get(number as usize - 1));
        CodeLine {
            old: row.0,
            new: row.1,
            text: visible(text.unwrap_or(&""), is_edit(row)),
            is_flagged: is_flagged(row),
        }
    };
    let rows = Vec::from_iter(rows.iter().copied().zip(kept));
    let runs = rows.chunk_by(|one, next| one.1 == next.1);
    let runs = runs.filter(|run| run.iter().any(|(_, is_kept)| *is_kept));
    (
        runs.map(|run| run.iter().map(line).collect()).collect(),
        rows.iter().any(|(row, is_kept)| is_edit(row) && !is_kept),
    )
}

/// The old and the new number of every line, in the order of a diff.
fn aligned(patch: &TextPatch) -> Vec<(Option<u32>, Option<u32>)> {
    let number = |index: usize| Some(index as u32 + 1);
    let (mut rows, mut old, mut new) = (Vec::new(), 0, 0);
    for edit in &patch.edits {
        rows.extend(
            (old..edit.removed.start)
                .map(number)
                .zip((new..).map(number)),
        );
        rows.extend(edit.removed.clone().map(|at| (number(at), None)));
        rows.extend(edit.added.clone().map(|at| (None, number(at))));
        (old, new) = (edit.removed.end, edit.added.end);
    }
    rows.extend((old..patch.old.len()).map(number).zip((new..).map(number)));
    rows
}

/// An edited line shows how it ends, since that may be all that changed.
fn visible(line: &str, is_edited: bool) -> String {
    let (line, ending) = match (line.strip_suffix("\r\n"), line.strip_suffix('\n')) {
        (Some(line), _) => (line, "␍"),
        (_, Some(line)) => (line, ""),
        _ => (line, " (no newline at the end of the file)"),
    };
    match line.char_indices().nth(LINE_CHARS_MAX) {
        Some((end, _)) => format!("{}…", line.split_at(end).0),
        None => [line, if is_edited { ending } else { "" }].concat(),
    }
}

impl CodeLine {
    /// Its text in runs, and whether each reads from right to left. Set apart, such words keep their
    /// order, and do not drag the code around them along.
    pub fn runs(&self) -> Vec<(&str, bool)> {
        let is_rtl = |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}');
        let (mut runs, mut rest) = (Vec::new(), self.text.as_str());
        while let Some(start) = rest.find(is_rtl) {
            let (code, words) = rest.split_at(start);
            let words = words
                .split(|c: char| !is_rtl(c) && !c.is_numeric() && !" ,.-?!".contains(c))
                .next();
            let words = words.unwrap_or_default().trim_end_matches(|c| !is_rtl(c));
            runs.extend([(code, false), (words, true)]);
            rest = rest.split_at(start + words.len()).1;
        }
        runs.push((rest, false));
        runs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a line.
    fn shown(
        old: &str,
        new: &str,
        flagged: &[RangeInclusive<u32>],
        mut room: usize,
    ) -> (String, bool) {
        let [old, new] = [old, new].map(|it| String::from_iter(it.chars().flat_map(|c| [c, '\n'])));
        let wanted = Wanted {
            flagged,
            side: Side::New,
            room: &mut room,
        };
        let (hunks, is_cut) = hunks(&TextPatch::between("", &old, &new), [&old, &new], wanted);
        let line = |it: &CodeLine| {
            let marks = [
                ("-", it.new.is_none()),
                ("+", it.old.is_none()),
                ("!", it.is_flagged),
            ];
            String::from_iter(marks.iter().filter(|it| it.1).map(|it| it.0)) + &it.text
        };
        let hunks = hunks
            .iter()
            .map(|hunk| String::from_iter(hunk.iter().map(line)));
        (Vec::from_iter(hunks).join(" "), is_cut)
    }

    #[test]
    fn right_to_left_words_stand_apart_from_the_code_around_them() {
        let line = CodeLine {
            old: None,
            new: None,
            text: r#"x = "אב, 2 גד" + 1"#.to_owned(),
            is_flagged: false,
        };
        assert_eq!(
            line.runs(),
            [("x = \"", false), ("אב, 2 גד", true), ("\" + 1", false)]
        );
    }

    #[test]
    fn flagged_lines_are_always_shown_and_edits_as_far_as_there_is_room() {
        let (old, new) = ("abcdefghijklmnopqrst", "aXcdefghijklmnopqrstY");
        assert_eq!(shown(old, new, &[], 99), ("a-b+Xcde rst+Y".into(), false));
        assert_eq!(shown(old, new, &[], 4), ("a-b+Xc".into(), true));
        assert_eq!(
            shown(old, new, &[11..=12], 0),
            ("ghij!k!lmnop".into(), true)
        );
        assert_eq!(shown("a", "a", &[7..=7], 9), (String::new(), false));
    }
}
