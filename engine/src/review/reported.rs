//! One problem at one place, as a reviewer or a tool reports it.

use std::collections::BTreeSet;

use docket_events::{QuestionId, Severity};

use super::place;
pub use super::place::Place;
use crate::git::paths::normalise;

/// A finding may quote a whole review, and each word of it is tried against each changed file.
const SEARCHED_BYTES_MAX: usize = 8 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reported {
    pub question: Option<QuestionId>,
    pub place: Option<Place>,
    pub severity: Option<Severity>,
    /// The tool's own id for the check.
    pub rule: Option<String>,
    pub text: String,
}

impl Reported {
    /// A reviewer's words, with the place and severity that they give.
    pub fn said(question: Option<QuestionId>, text: &str) -> Self {
        let words = own_words(question, text);
        Self {
            question,
            place: place::first(words),
            severity: place::severity(words),
            rule: None,
            text: text.to_owned(),
        }
    }

    /// Corrects the place to a path from the top of the repository, given those that `changed`.
    pub fn locate(&mut self, changed: &[&str]) {
        let words = own_words(self.question, &self.text);
        // A tool gives its place apart from its words.
        let given = self.place.take();
        if let Some(mut given) = given.filter(|it| place::first(words).as_ref() != Some(it)) {
            let known = place::resolve(&given.path, "", changed);
            given.path = known.map_or(given.path, str::to_owned);
            self.place = Some(given);
            return;
        }
        let mentioned = place::mentions(words).find_map(|it| {
            let known = place::resolve(&it.place.path, it.head, changed).map(str::to_owned);
            let path = known.or_else(|| it.is_place().then(|| normalise(&it.place.path)))?;
            Some(Place { path, ..it.place })
        });
        self.place = mentioned.or_else(|| only_file(words, changed));
    }
}

/// One line may answer several questions, each with a place of its own.
fn own_words(question: Option<QuestionId>, text: &str) -> &str {
    let text = text
        .get(..text.floor_char_boundary(SEARCHED_BYTES_MAX))
        .unwrap_or(text);
    let label = question.map_or("Other".to_owned(), String::from);
    let line = text.lines().next().unwrap_or_default();
    let at = line.find(&label).and_then(|at| text.split_at_checked(at));
    let is_later = |(before, own): &(&str, &str)| {
        (before.contains("FAIL") || before.contains("PASS")) && own.contains("FAIL")
    };
    at.filter(is_later).map_or(text, |(_, own)| own)
}

/// The changed file that `text` names, if it names just one.
fn only_file(text: &str, changed: &[&str]) -> Option<Place> {
    let (mut named, mut start) = (BTreeSet::new(), 0);
    for piece in text.split_inclusive(|c| !place::is_path_part(c)) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let (head, path) = (text.get(..start + word.len())?, place::last_path(word));
        if place::is_file_name(path) || path.contains('/') || piece.ends_with('`') {
            named.extend(place::resolve(path, head, changed));
        }
        start += piece.len();
    }
    let path = named.pop_first().filter(|_| named.is_empty())?;
    Some(Place {
        path: path.to_owned(),
        ..Place::default()
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CHANGED: [&str; 7] = [
        "src/a.py",
        "src/mod.rs",
        "lib/mod.rs",
        "docs/read me.md",
        "b/c.py",
        "run",
        "app/[id]/(shop)/page.tsx",
    ];

    fn said(reason: &str) -> Reported {
        Reported::said(QuestionId::new(4), &format!("J4: FAIL - {reason}"))
    }

    fn shown(found: Reported) -> String {
        let number = |sign, it: Option<u32>| it.map(|n| format!("{sign}{n}")).unwrap_or_default();
        let show = |it: Place| it.path + &number(':', it.line) + &number('-', it.end_line);
        found.place.map(show).unwrap_or_default()
    }

    #[test]
    fn the_first_place_is_read_however_it_is_written() {
        for (reason, place) in [
            ("src/a.py:12 and b.py:3", "src/a.py:12"),
            ("in `src/a.py:12-15`.", "src/a.py:12-15"),
            ("**src/a.py**:12: it leaks", "src/a.py:12"),
            ("it leaks (src/a.py:12:5).", "src/a.py:12"),
            ("[a.py:12](https://example.com/b.py#L9)", "a.py:12"),
            ("[here](src/a.py#L12-L14)", "src/a.py:12-14"),
            ("src/a.py:12-3", "src/a.py:12"),
            ("src/a.py:0", "src/a.py"),
            ("Makefile:7", "Makefile:7"),
            (".env.local:1", ".env.local:1"),
            ("deploy:7 (low) no check", "deploy:7"),
            ("(app/[id]/page.tsx:4)", "app/[id]/page.tsx:4"),
            (
                "at 12:30, http://a.rs:80/b.py:3 stops größe.py:2",
                "größe.py:2",
            ),
            ("localhost:80, db.example.com:5432, 10.0.0.1:22", ""),
            ("python:3.12, library/node:22-slim, v1.2:3", ""),
            ("2026-01-02T10:30:00Z, 1/2/2026:10, issue a/b#12", ""),
            ("a.py:99999999999", ""),
        ] {
            assert_eq!(shown(said(reason)), place, "{reason}");
        }
        let shared = "J3: FAIL - a.py:1 (low) untested; J4: FAIL - b.py:2 (high) wrong";
        let second = Reported::said(QuestionId::new(4), shared);
        assert_eq!(second.severity, Some(Severity::High));
        assert_eq!(shown(second), "b.py:2");
    }

    #[test]
    fn a_severity_is_a_word_in_brackets() {
        for (reason, severity) in [
            ("a.py:1 (high) the (low) mark", Some(Severity::High)),
            ("[**Critical**] a.py:1", Some(Severity::Critical)),
            ("it is slow (severity: minor)", Some(Severity::Low)),
            ("a high count in sizes[low] (note the gap)", None),
            ("app/(note)/a.ts:1", None),
        ] {
            assert_eq!(said(reason).severity, severity, "{reason}");
        }
    }

    #[test]
    fn a_place_is_matched_to_the_changed_files() {
        for (reason, place) in [
            ("b/src/a.py:3", "src/a.py:3"),
            ("./src/a.py:3-4", "src/a.py:3-4"),
            ("a.py:3", "src/a.py:3"),
            ("src\\a.py:3", "src/a.py:3"),
            ("/home/ci/repo/src/a.py:3", "src/a.py:3"),
            ("b/c.py:3", "b/c.py:3"),
            ("mod.rs:3", "mod.rs:3"),
            ("./other/a.py:3 calls src/a.py:9", "other/a.py:3"),
            ("see `docs/read me.md:3`", "docs/read me.md:3"),
            ("read me.md:3", "docs/read me.md:3"),
            ("node:22 at run:3 and src/a.py:9", "run:3"),
            ("app/[id]/(shop)/page.tsx:3", "app/[id]/(shop)/page.tsx:3"),
            ("nothing tests (a.py).", "src/a.py"),
            ("docs/read me.md is stale", "docs/read me.md"),
            ("`run` is not tested", "run"),
            ("a.py and lib/mod.rs disagree", ""),
            ("the tests do not run", ""),
        ] {
            let mut found = said(reason);
            found.locate(&CHANGED);
            assert_eq!(shown(found), place, "{reason}");
        }
    }

    #[test]
    fn a_tools_place_outranks_its_words() {
        let mut found = said("a.py:3");
        found.text = "as in lib/mod.rs:9".to_owned();
        found.locate(&CHANGED);
        assert_eq!(shown(found), "src/a.py:3");
    }

    proptest! {
        #[test]
        fn no_text_panics(reason in "(a\\.py|://|#L|high|J4|FAIL|[-–:./`()\\[\\]0-9é \n]|.){0,30}") {
            let mut found = said(&reason);
            found.locate(&CHANGED);
            prop_assert!(found.place.is_none_or(|it| it.end_line.is_none() || it.end_line >= it.line));
        }
    }
}
