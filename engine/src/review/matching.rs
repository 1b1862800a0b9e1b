//! Which problems of one review come back in another.
//!
//! Question, rule and place decide. Equal words only choose between findings that those allow.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

use docket_events::QuestionId;

use super::line_map::{Fate, Traced};
use super::reported::{Place, Reported};

/// An earlier problem, and where its place is in the later version.
pub type Sought<'a> = (&'a Reported, Option<&'a Traced>);

/// The later problem that an earlier one is, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub later: usize,
    pub likeness: Likeness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// At the same place, with what became of that place.
    Placed(Fate),
    /// One of the two has no line, so they go by their question.
    Vague,
    /// The same, but the later one stands for another earlier one too.
    Shared,
}

type Kind<'a> = (Option<QuestionId>, Option<&'a str>);

struct Pairing {
    matches: Vec<Option<Match>>,
    is_taken: Vec<bool>,
}

/// What each of the `earlier` problems has become. Only a shared match takes a later one twice.
pub fn pair(earlier: &[Sought], later: &[&Reported]) -> Vec<Option<Match>> {
    let mut pairing = Pairing {
        matches: vec![None; earlier.len()],
        is_taken: vec![false; later.len()],
    };
    let placed = || {
        let now = earlier.iter().enumerate();
        let now = now.filter_map(|(index, (it, traced))| Some((index, *it, (*traced)?)));
        now.filter(|(.., traced)| traced.fate != Fate::Gone)
    };
    let at_place = |it| Some((kind(it), start(it.place.as_ref()?)));
    let how = |traced: &Traced| Likeness::Placed(traced.fate);
    pairing.by_key(
        placed()
            .map(|(index, it, now)| (index, ((kind(it), start(&now.place)), &it.text), how(now))),
        later.iter().map(|&it| Some((at_place(it)?, &it.text))),
    );
    // A place that was rewritten must not take the result of one that is known to the line.
    let exact = placed().filter(|(.., now)| now.fate == Fate::Untouched);
    pairing.by_key(
        exact.map(|(index, it, now)| (index, (kind(it), start(&now.place)), how(now))),
        later.iter().map(|&it| at_place(it)),
    );
    pairing.by_overlap(placed(), later);
    pairing.by_question(earlier, later);
    pairing.matches
}

fn kind(problem: &Reported) -> Kind<'_> {
    (problem.question, problem.rule.as_deref())
}

fn start(place: &Place) -> (&str, u32) {
    (&place.path, place.line.unwrap_or(0))
}

/// Whether it has too little of a place to be known by. A file is enough for a tool's result.
pub fn is_vague(problem: &Reported) -> bool {
    let lacks_line = |place: &Place| place.line.is_none() && problem.question.is_some();
    problem.place.as_ref().is_none_or(lacks_line)
}

impl Pairing {
    fn is_sought(&self, earlier: usize) -> bool {
        self.matches.get(earlier) == Some(&None)
    }

    fn take(&mut self, earlier: usize, later: usize, likeness: Likeness) {
        if let Some((found, is_taken)) = self
            .matches
            .get_mut(earlier)
            .zip(self.is_taken.get_mut(later))
        {
            (*found, *is_taken) = (Some(Match { later, likeness }), true);
        }
    }

    /// Pairs those with equal keys, in order.
    fn by_key<Key: Hash + Eq>(
        &mut self,
        earlier: impl Iterator<Item = (usize, Key, Likeness)>,
        later: impl Iterator<Item = Option<Key>>,
    ) {
        let mut free = HashMap::<Key, VecDeque<usize>>::new();
        for ((index, key), is_taken) in later.enumerate().zip(&self.is_taken) {
            if let Some(key) = key.filter(|_| !is_taken) {
                free.entry(key).or_default().push_back(index);
            }
        }
        for (index, key, likeness) in earlier {
            let free = free.get_mut(&key).filter(|_| self.is_sought(index));
            if let Some(later) = free.and_then(VecDeque::pop_front) {
                self.take(index, later, likeness);
            }
        }
    }

    fn by_overlap<'a>(
        &mut self,
        earlier: impl Iterator<Item = (usize, &'a Reported, &'a Traced)>,
        later: &[&'a Reported],
    ) {
        let lines = |place: &Place| {
            (
                start(place).1,
                place.end_line.unwrap_or(0).max(start(place).1),
            )
        };
        let mut free = HashMap::<_, BTreeSet<_>>::new();
        for ((index, it), is_taken) in later.iter().enumerate().zip(&self.is_taken) {
            if let Some(place) = it.place.as_ref().filter(|_| !is_taken) {
                let in_file = free.entry((kind(it), &place.path)).or_default();
                in_file.insert((lines(place), index));
            }
        }
        for (index, it, now) in earlier {
            let in_file = free.get_mut(&(kind(it), &now.place.path));
            let Some(in_file) = in_file.filter(|_| self.is_sought(index)) else {
                continue;
            };
            let ((first, last), from) = (lines(&now.place), ((start(&now.place).1, 0), 0));
            let within = in_file
                .range(from..)
                .next()
                .filter(|((line, _), _)| *line <= last);
            let around = in_file
                .range(..from)
                .next_back()
                .filter(|((_, end), _)| *end >= first);
            if let Some(found) = within.or(around).copied() {
                in_file.remove(&found);
                self.take(index, found.1, Likeness::Placed(now.fate.max(Fate::Close)));
            }
        }
    }

    /// Where either has no line, nothing shows that they are two problems.
    fn by_question(&mut self, earlier: &[Sought], later: &[&Reported]) {
        let all = || earlier.iter().map(|(it, _)| *it).enumerate();
        let vague = || all().filter(|(_, it)| is_vague(it));
        let vague_later = || later.iter().map(|&it| Some(it).filter(|it| is_vague(it)));
        self.by_key(
            vague().map(|(index, it)| (index, (kind(it), &it.text), Likeness::Vague)),
            vague_later().map(|it| it.map(|it| (kind(it), &it.text))),
        );
        let by_kind = |(index, it)| (index, kind(it), Likeness::Vague);
        self.by_key(vague().map(by_kind), later.iter().map(|it| Some(kind(it))));
        self.by_key(all().map(by_kind), vague_later().map(|it| it.map(kind)));
        let first: HashMap<_, _> = later
            .iter()
            .enumerate()
            .rev()
            .map(|(at, it)| (kind(it), at))
            .collect();
        for (index, it) in vague() {
            if let Some(later) = first.get(&kind(it)).filter(|_| self.is_sought(index)) {
                self.take(index, *later, Likeness::Shared);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `J4 12 words`, where a line of 0 is no place.
    fn problem(text: &str) -> Reported {
        let [question, line, words] = Vec::from_iter(text.split(' '))[..] else {
            panic!()
        };
        let place = Place {
            line: line.parse().ok(),
            ..Place::default()
        };
        Reported {
            question: question.parse().ok(),
            place: Some(place).filter(|_| line != "0"),
            text: words.to_owned(),
            ..Reported::default()
        }
    }

    fn paired(earlier: &[&str], later: &[&str]) -> Vec<Option<usize>> {
        let [earlier, later] =
            [earlier, later].map(|all| Vec::from_iter(all.iter().map(|it| problem(it))));
        let traced = Vec::from_iter(
            earlier
                .iter()
                .map(|it| it.place.as_ref().map(Traced::untouched)),
        );
        let sought = Vec::from_iter(earlier.iter().zip(traced.iter().map(Option::as_ref)));
        let matches = pair(&sought, &Vec::from_iter(&later));
        matches
            .iter()
            .map(|found| found.map(|it| it.later))
            .collect()
    }

    #[test]
    fn the_same_words_elsewhere_or_under_another_question_are_another_problem() {
        assert_eq!(paired(&["J4 3 a"], &["J4 9 a", "J5 3 a"]), [None]);
        assert_eq!(paired(&["J4 3 a"], &["J4 9 a", "J4 3 b"]), [Some(1)]);
    }

    #[test]
    fn of_two_problems_on_one_line_the_one_that_is_left_is_known_by_its_words() {
        assert_eq!(paired(&["J4 3 a", "J4 3 b"], &["J4 3 b"]), [None, Some(0)]);
    }

    #[test]
    fn problems_without_places_go_by_their_question() {
        assert_eq!(
            paired(&["J4 0 a", "J4 0 b", "J5 0 c"], &["J4 0 b"]),
            [Some(0), Some(0), None]
        );
        assert_eq!(
            paired(&["J4 0 a", "J5 3 b"], &["J5 0 c", "J4 7 d"]),
            [Some(1), Some(0)]
        );
    }
}
