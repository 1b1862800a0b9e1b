//! Tells which of one question's FAIL lines are problems, and which only say one again.

use std::collections::BTreeSet;

use docket_events::Answer;

use super::tokens::{Kind, Token, before, from, tokens};
use crate::review::place::{self, Place};

/// Words that head a summary, or the details after one.
const RETELLING: &str = "summary summarize summarise overall conclusion final verdict recap \
    tl tldr short details findings issues problems failures failed flags flagged";
/// Words of a heading over what has not been said yet.
const ADDING: &str = "other more additional further another also new";
/// Words that a list of failed questions has, and that are no reason.
const FILLERS: &str = "and see above below question questions failing failures flags summary";
const TITLE_WORDS_MAX: usize = 4;

/// The reviewer's lines for an answer.
#[derive(Debug, Default)]
pub struct Passage {
    pub text: String,
    /// How often the review had begun to go over its answers again.
    pub round: usize,
}

/// Whether a heading, or the start of a line, announces that the answers are gone over again.
pub fn begins_round(words: &[Token]) -> bool {
    let has = |list: &str| words.iter().any(|t| t.is_in(list));
    // `src/summary.py` heads the problems of one file.
    let is_path = words.iter().any(|t| t.is_stop_in("/"));
    words.len() <= 12 && has(RETELLING) && !has(ADDING) && !is_path
}

struct Problem {
    text: String,
    place: Option<Place>,
    words: BTreeSet<String>,
    /// It has no reason after its answer, and at most a title before it.
    is_bare: bool,
    /// The last round that spoke of it.
    told: usize,
}

impl Problem {
    fn of(passage: &Passage) -> Self {
        let text = passage.text.trim();
        let tokens = tokens(&text.replace('\n', " "));
        let is_word =
            |t: &&Token| matches!(t.kind, Kind::Word | Kind::Number(_)) && !t.is_in(FILLERS);
        let answer = tokens.iter().position(|t| t.answer() == Some(Answer::Fail));
        let label = tokens.iter().position(|t| t.id().is_some());
        let at = answer.or(label).unwrap_or(0);
        let (title, place) = (before(&tokens, at), place::first(text));
        let is_title = title.iter().filter(is_word).count() <= TITLE_WORDS_MAX
            || title.iter().any(|t| t.is_stop_in("?"));
        // A number before the label only counts the items of a list.
        let said = from(
            &tokens,
            tokens
                .iter()
                .take_while(|t| !t.word.starts_with(char::is_alphabetic))
                .count(),
        );
        Self {
            text: text.to_owned(),
            words: said
                .iter()
                .filter(is_word)
                .map(|t| t.word.clone())
                .collect(),
            is_bare: place.is_none() && is_title && !from(&tokens, at).iter().any(|t| is_word(&t)),
            place,
            told: passage.round,
        }
    }

    /// A summary may leave out a file's folder, and the end of a range.
    fn is_at_place_of(&self, other: &Self) -> bool {
        let is_end = |long: &str, short: &str| {
            (long.strip_suffix(short)).is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        let both = self.place.as_ref().zip(other.place.as_ref());
        both.is_some_and(|(a, b)| {
            a.line == b.line && (is_end(&a.path, &b.path) || is_end(&b.path, &a.path))
        })
    }

    fn adds_nothing_to(&self, other: &Self) -> bool {
        self.words.is_subset(&other.words) && (self.place.is_none() || self.is_at_place_of(other))
    }

    /// Keeps the fuller telling. Unless the two are surely one problem, it keeps both.
    fn merge(&mut self, mut other: Self) {
        let told = other.told;
        let rank = |it: &Self| {
            let has_severity = place::severity(&it.text).is_some();
            (it.place.is_some(), has_severity, it.text.len())
        };
        if rank(&other) > rank(self) {
            std::mem::swap(self, &mut other);
        }
        if !self.is_at_place_of(&other) && !other.adds_nothing_to(self) {
            self.text.extend(["\n", &other.text]);
        }
        self.told = told;
    }
}

/// The text of each problem. If the verdict `counts_each` line, a summary has restated none.
pub fn distinct<'a>(passages: impl Iterator<Item = &'a Passage>, counts_each: bool) -> Vec<String> {
    let mut said: Vec<Problem> = passages.map(Problem::of).collect();
    if said.iter().any(|it| !it.is_bare) {
        said.retain(|it| !it.is_bare);
    } else if said.iter().any(|it| !it.words.is_empty()) {
        said.retain(|it| !it.words.is_empty());
    }
    let mut found: Vec<Problem> = Vec::new();
    for next in said {
        let find = |is_it: &dyn Fn(&Problem) -> bool| found.iter().position(is_it);
        let is_unplaced = |it: &Problem| it.place.is_none() || next.place.is_none();
        let may_restate = |it: &Problem| it.told < next.told && !counts_each;
        let restated = find(&|it| it.place == next.place && it.words == next.words)
            .or_else(|| find(&|it| may_restate(it) && it.is_at_place_of(&next)))
            .or_else(|| find(&|it| !counts_each && next.adds_nothing_to(it)))
            .or_else(|| find(&|it| may_restate(it) && is_unplaced(it)));
        match restated.and_then(|at| found.get_mut(at)) {
            Some(earlier) => earlier.merge(next),
            None => found.push(next),
        }
    }
    found.into_iter().map(|it| it.text).collect()
}
