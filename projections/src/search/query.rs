//! How well a text matches what was asked: the rarer the shared words, and the shorter the text.

use super::words::{Words, stem};

/// What another form of a word counts for, beside the word itself.
const OTHER_FORM: f64 = 1.0 / 3.0;

/// The words of a search, each weighed by how rare it is on record.
#[derive(Debug, Default)]
pub struct Query(pub(super) Vec<Asked>);

#[derive(Debug)]
pub(super) struct Asked {
    word: String,
    stem: String,
    /// Each form of it on record, and how many texts hold that form.
    pub forms: Vec<(String, u32)>,
    weight: f64,
    weight_of_other_forms: f64,
}

impl Asked {
    pub fn new(word: &str) -> Self {
        Self {
            word: word.to_owned(),
            stem: stem(word),
            forms: Vec::new(),
            weight: 0.0,
            weight_of_other_forms: 0.0,
        }
    }

    /// What every form begins with. A stem's last `e` or `i` is not in `using` or `retry`.
    pub fn prefix(&self) -> &str {
        let shorter = self.stem.strip_suffix(['e', 'i']);
        shorter.filter(|it| it.len() > 1).unwrap_or(&self.stem)
    }

    pub fn has_form(&self, other: &str) -> bool {
        other == self.word || (other.starts_with(self.prefix()) && stem(other) == self.stem)
    }

    /// `forms` are those on a record of this many `texts`.
    pub fn weighed(self, forms: Vec<(String, u32)>, texts: u32) -> Self {
        let rarity = |holders: u32| (f64::from(texts.max(1)) / f64::from(holders.max(1))).ln_1p();
        let own = forms.iter().find(|(form, _)| *form == self.word);
        Self {
            weight: rarity(own.map_or(0, |(_, holders)| *holders)),
            weight_of_other_forms: OTHER_FORM * rarity(holders(&forms)),
            forms,
            ..self
        }
    }

    pub fn weight_of(&self, form: &str) -> f64 {
        match form == self.word {
            true => self.weight,
            false => self.weight_of_other_forms,
        }
    }
}

pub(super) fn holders(forms: &[(String, u32)]) -> u32 {
    forms.iter().map(|(_, holders)| holders).sum()
}

impl Query {
    /// 0 if they share no word.
    pub fn score(&self, Words(words): &Words) -> f64 {
        let best = |asked: &Asked| {
            let forms = words.iter().filter(|word| asked.has_form(word));
            forms.map(|form| asked.weight_of(form)).fold(0.0, f64::max)
        };
        self.0.iter().map(best).sum::<f64>() / (words.len().max(1) as f64).sqrt()
    }
}
