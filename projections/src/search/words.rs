//! What counts as a word, and when two findings say much the same.

use std::collections::BTreeSet;

use docket_events::FileLines;
use heck::ToSnakeCase;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

use crate::Finding;

/// How much of a text is searched.
const WORDS_MAX: usize = 500;
/// Anything longer is a hash or encoded data.
const WORD_BYTES_MAX: usize = 80;
/// The longest that `**J100.100:** ` gets.
const LABEL_BYTES_MAX: usize = 16;
/// The cosine from which two findings are alike. `docs/recall.md` has how it was chosen.
const LIKENESS_MIN: f64 = 0.3;

/// The distinct words of some texts, in lower case and sorted, without those that say nothing.
///
/// `maxRetries` and `max_retries` both give `max`, `retries` and `maxretries`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(pub(super) Vec<String>);

impl Words {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let names = (texts.into_iter().flat_map(str::unicode_words))
            .flat_map(|word| word.split(['.', ',', ':', ';', '\'', '’']));
        let mut words = Vec::new();
        for name in names.take(WORDS_MAX) {
            let parts = name.to_snake_case();
            if parts.contains('_') {
                words.extend(parts.split('_').map(str::to_owned));
                words.push(parts.replace('_', ""));
            } else {
                words.push(parts);
            }
        }
        words.retain(|word| (1..=WORD_BYTES_MAX).contains(&word.len()) && !says_nothing(word));
        words.sort_unstable();
        words.dedup();
        Self(words)
    }

    /// What a finding is found by: its file, its rule and what it says.
    pub fn of_finding(finding: &Finding) -> Self {
        Self::of_raised(&finding.text, &finding.path, &finding.rule)
    }

    pub(super) fn of_raised(text: &str, path: &Option<String>, rule: &Option<String>) -> Self {
        let about = path.iter().chain(rule).map(String::as_str);
        Self::of(about.chain([without_label(text)]))
    }

    /// What an escape is found by: its files and what went wrong.
    pub fn of_defect(text: &str, places: &[FileLines]) -> Self {
        Self::of(
            [text]
                .into_iter()
                .chain(places.iter().map(|it| it.path.as_str())),
        )
    }

    /// All of them, with a space between two.
    pub fn joined(&self) -> String {
        self.0.join(" ")
    }
}

#[rustfmt::skip]
fn says_nothing(word: &str) -> bool {
    matches!(word,
        "a" | "about" | "after" | "all" | "also" | "an" | "and" | "any" | "are" | "as" | "at" | "be"
        | "because" | "been" | "before" | "being" | "both" | "but" | "by" | "can" | "could" | "did"
        | "do" | "does" | "each" | "for" | "from" | "had" | "has" | "have" | "how" | "i" | "if"
        | "in" | "into" | "is" | "it" | "its" | "may" | "might" | "more" | "must" | "of" | "on"
        | "only" | "or" | "other" | "s" | "should" | "so" | "some" | "such" | "t" | "than" | "that"
        | "the" | "their" | "them" | "then" | "there" | "these" | "they" | "this" | "those" | "to"
        | "was" | "we" | "were" | "what" | "when" | "where" | "which" | "while" | "who" | "why"
        | "will" | "with" | "would" | "you")
}

/// What `retry`, `retries` and `retried` have in common.
pub(super) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// A finding's text without the `J4: FAIL - ` that so many begin with.
fn without_label(text: &str) -> &str {
    match text.split_once("FAIL") {
        Some((label, rest)) if label.len() <= LABEL_BYTES_MAX && label.contains('J') => {
            rest.trim_start_matches([' ', '-', '–', '—', ':', '*', '|'])
        }
        _ => text,
    }
}

/// What a finding says, apart from its label, where it is and how much it matters.
pub fn without_place(finding: &Finding) -> String {
    let severity = finding.severity.map(|severity| format!("({severity})"));
    let range = finding
        .place()
        .zip(finding.end_line)
        .map(|(place, end)| format!("{place}-{end}"));
    let mut text = without_label(&finding.text);
    for fact in [range, finding.place(), severity].iter().flatten() {
        text = text
            .strip_prefix(fact)
            .unwrap_or(text)
            .trim_start_matches([' ', ':']);
    }
    text.to_owned()
}

/// The stems of what a finding says.
#[derive(Debug)]
pub struct Gist(BTreeSet<String>);

impl Gist {
    pub fn of(finding: &Finding) -> Self {
        Self::of_text(&without_place(finding))
    }

    fn of_text(text: &str) -> Self {
        Self(Words::of([text]).0.iter().map(|word| stem(word)).collect())
    }

    /// Up to 1 for the same words, or none if they share too few to be alike.
    pub fn likeness(&self, other: &Self) -> Option<f64> {
        let shared = self.0.intersection(&other.0).count() as f64;
        let cosine = shared / ((self.0.len() * other.0.len()).max(1) as f64).sqrt();
        (cosine >= LIKENESS_MIN).then_some(cosine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_parts_and_itself_however_it_is_spelled() {
        for name in ["maxRetries", "max_retries", "MAX_RETRIES", "(MaxRetries)"] {
            assert_eq!(Words::of([name]).joined(), "max maxretries retries");
        }
        let words = Words::of(["Why doesn't self.HTTPServer close?"]);
        assert_eq!(words.joined(), "close doesn http httpserver self server");
    }

    #[test]
    fn any_script_gives_words_and_no_operator_survives() {
        assert_eq!(Words::of(["Größe 上传"]).joined(), "größe 上 传");
        assert_eq!(Words::of(["\"x\" * -y ^z:\0(__)"]).joined(), "x y z");
    }

    #[test]
    fn only_a_label_is_cut_from_a_finding() {
        assert_eq!(without_label("**J4.2**: FAIL — it leaks"), "it leaks");
        assert_eq!(without_label("Tests FAIL here"), "Tests FAIL here");
    }

    #[test]
    fn findings_are_alike_by_their_stems() {
        let like = |a, b| Gist::of_text(a).likeness(&Gist::of_text(b)).is_some();
        assert!(like("the upload is never retried", "uploads need a retry"));
        assert!(!like("the upload is never retried", "a typo in the title"));
        assert!(!like("it is", "it is"));
    }
}
