//! One file's edits as the lines of a diff, with more or less of the file around them.

use std::fmt::Write;
use std::ops::Range;

use super::patch::{Edit, TextPatch};

const CONTEXT_LINES: usize = 5;
/// A longer changed line, as in a minified file, is folded so that it can be cut between parts.
const LINE_BYTES_MAX: usize = 16 << 10;
const UNCHANGED_BYTES_MAX: usize = 300;
const FUNCTION_LINES_MAX: usize = 150;
const SMALL_FILE_LINES_MAX: usize = 300;
/// A line's number is given at each edit, and at each multiple of this.
const NUMBERED_EVERY: usize = 10;

/// How much of the unchanged file is shown around each edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Around {
    FewLines,
    Function,
    /// If the file is not small, this is the function.
    File,
}

pub fn hunks(patch: &TextPatch, around: Around) -> String {
    let window = |edit: &Edit| {
        let near = edit.removed.start.saturating_sub(CONTEXT_LINES)
            ..(edit.removed.end + CONTEXT_LINES).min(patch.old.len());
        match around {
            Around::File if patch.old.len() <= SMALL_FILE_LINES_MAX => 0..patch.old.len(),
            Around::FewLines => near,
            _ => function(patch, edit).map_or(near.clone(), |it| {
                it.start.min(near.start)..it.end.max(near.end)
            }),
        }
    };
    let mut groups: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for (index, edit) in patch.edits.iter().enumerate() {
        let (mut lines, mut edits) = (window(edit), index..index + 1);
        while let Some((before, its_edits)) = groups.pop_if(|(before, _)| before.end >= lines.start)
        {
            (lines, edits.start) = (
                before.start.min(lines.start)..before.end.max(lines.end),
                its_edits.start,
            );
        }
        groups.push((lines, edits));
    }
    let mut text = String::new();
    for (lines, edits) in groups {
        write_hunk(
            &mut text,
            patch,
            lines,
            patch.edits.get(edits).unwrap_or_default(),
        );
    }
    text
}

/// The old lines of the outermost block around an edit that is short enough, by their indentation.
fn function(patch: &TextPatch, edit: &Edit) -> Option<Range<usize>> {
    let indent = |line: &&str| {
        Some(line.len() - line.trim_start().len()).filter(|_| !line.trim().is_empty())
    };
    let changed = patch
        .old
        .get(edit.removed.clone())?
        .iter()
        .chain(patch.new.get(edit.added.clone())?);
    let (mut depth, mut found) = (changed.filter_map(indent).min()?, None);
    // A line such as `) -> T {` or `} else {` goes on with a block, and neither opens nor ends it.
    let goes_on = |line: &str| {
        line.trim_start().starts_with([')', '}', '{']) && line.trim_end().ends_with(['{', ':'])
    };
    let is_outside = |at: &usize, depth| {
        patch
            .old
            .get(*at)
            .is_some_and(|it| indent(it).is_some_and(|it| it < depth) && !goes_on(it))
    };
    let (mut start, mut end) = (edit.removed.start, edit.removed.end);
    while let Some(head) =
        (start.saturating_sub(FUNCTION_LINES_MAX)..start).rfind(|at| is_outside(at, depth))
    {
        (start, depth) = (head, indent(patch.old.get(head)?)?);
        let last = patch.old.len().min(start + FUNCTION_LINES_MAX);
        let after = (end..last).find(|at| is_outside(at, depth + 1));
        let Some(after) = after.or((last == patch.old.len()).then_some(last)) else {
            break;
        };
        end = after;
        found = Some(start..patch.old.len().min(end + 1));
    }
    found
}

fn write_hunk(text: &mut String, patch: &TextPatch, old: Range<usize>, edits: &[Edit]) {
    let (Some(first), Some(last)) = (edits.first(), edits.last()) else {
        return;
    };
    let new = first.added.start - (first.removed.start - old.start)
        ..last.added.end + (old.end - last.removed.end);
    let span = |lines: &Range<usize>| {
        format!(
            "{},{}",
            lines.start + usize::from(!lines.is_empty()),
            lines.len()
        )
    };
    let _ = writeln!(text, "@@ -{} +{} @@", span(&old), span(&new));
    let (mut at, mut numbered) = (new.start, new.start);
    let mut number = |text: &mut String, at: usize, is_edit: bool| {
        if at != numbered && (is_edit || (at + 1).is_multiple_of(NUMBERED_EVERY)) {
            let _ = writeln!(text, "@@ line {} @@", at + 1);
            numbered = at;
        }
    };
    for edit in edits.iter().map(Some).chain([None]) {
        for at in at..edit.map_or(new.end, |it| it.added.start) {
            number(text, at, false);
            write_line(text, ' ', patch.new.get(at));
        }
        let Some(edit) = edit else { break };
        number(text, edit.added.start, true);
        edit.removed
            .clone()
            .for_each(|at| write_line(text, '-', patch.old.get(at)));
        for at in edit.added.clone() {
            number(text, at, false);
            write_line(text, '+', patch.new.get(at));
        }
        at = edit.added.end;
    }
}

/// The number in the new file of what follows a `line` of a hunk, whose own is `number`.
pub fn number_after(line: &str, number: usize) -> usize {
    let marked = line
        .strip_prefix("@@ line ")
        .or_else(|| Some(line.strip_prefix("@@ -")?.split_once('+')?.1));
    match marked.and_then(|it| it.split([' ', ',']).next()?.parse().ok()) {
        Some(marked) => marked,
        None if line.starts_with(['+', ' ']) => number + 1,
        None if line == "\\ The added line goes on\n" => number.saturating_sub(1),
        None => number,
    }
}

fn write_line(text: &mut String, sign: char, line: Option<&&str>) {
    let mut line = line.copied().unwrap_or_default();
    if sign == ' ' && line.len() > UNCHANGED_BYTES_MAX {
        let (start, rest) = line.split_at(line.floor_char_boundary(UNCHANGED_BYTES_MAX - 100));
        let _ = writeln!(
            text,
            " {start}\n\\ The line goes on, unchanged, for {} bytes",
            rest.len()
        );
        return;
    }
    while line.len() > LINE_BYTES_MAX + 1 {
        let (start, rest) = line.split_at(line.floor_char_boundary(LINE_BYTES_MAX));
        let which = if sign == '+' { "added" } else { "removed" };
        let _ = writeln!(text, "{sign}{start}\n\\ The {which} line goes on");
        line = rest;
    }
    let ending = if line.ends_with('\n') {
        ""
    } else {
        "\n\\ No newline at end of file\n"
    };
    let _ = write!(text, "{sign}{line}{ending}");
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_enclosing_function_is_shown_and_its_neighbours_are_not() {
        let function = |name| {
            format!(
                "fn {name}(\n    a: u8,\n) -> u8 {{\n{}}}\n\n",
                String::from_iter((0..90).map(|n| format!("    {name}_{n}();\n")))
            )
        };
        let old = ["a", "b", "c", "d"].map(function).concat();
        let new = old.replace("b_50()", "edited()");
        let patch = TextPatch::between("", &old, &new);
        let shown = hunks(&patch, Around::File);
        assert!(
            shown.contains(" fn b(\n") && shown.contains("b_89();\n }\n"),
            "{shown}"
        );
        assert!(!shown.contains("a_80") && !shown.contains("c_9"), "{shown}");
        assert!(!hunks(&patch, Around::FewLines).contains("fn b"));
    }

    #[test]
    fn only_an_unchanged_line_is_trimmed() {
        let long = "é".repeat(1000);
        let shown = hunks(
            &TextPatch::between("", &format!("{long}\n"), &format!("{long}\nx{long}\n")),
            Around::FewLines,
        );
        assert_eq!(shown.matches('é').count(), 1100);
    }

    proptest! {
        #[test]
        fn every_number_is_right_and_every_edit_is_there(old in "(( {0,2}[a-d})]:?)?\n){0,80}", new in "(( {0,2}[a-d})]:?)?\n){0,80}", keep in 0usize..60) {
            let new = [&old[..old.len().min(keep * 3)], &new, &old[old.len().min(keep * 4)..], "\n"].concat();
            let patch = TextPatch::between("", &old, &new);
            for around in [Around::FewLines, Around::Function, Around::File] {
                let (mut number, mut changed) = (0, 0);
                for line in hunks(&patch, around).split_inclusive('\n') {
                    if let Some(marked) = line.strip_prefix("@@ line ") {
                        prop_assert_eq!(marked, format!("{number} @@\n"));
                    } else if line.starts_with("@@") {
                        number = line.split(['+', ',']).nth(2).unwrap().parse().unwrap();
                    } else if line.starts_with(['+', ' ']) {
                        prop_assert_eq!(&line[1..], patch.new[number - 1]);
                        number += 1;
                    }
                    changed += u64::from(line.starts_with(['+', '-']));
                }
                prop_assert_eq!(changed, patch.lines_changed());
            }
        }
    }
}
