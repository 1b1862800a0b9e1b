//! The one classifier: from the readings of a review's parts to its outcome.

use std::collections::{BTreeMap, BTreeSet};

use docket_events::{Answer, Outcome, QuestionId, Verdict};

use super::reading::Reading;
use super::reported::Reported;

/// What a review comes to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Classified {
    pub outcome: Outcome,
    /// The worst answer to each question that every part answered, or that any part failed.
    pub answers: BTreeMap<QuestionId, Answer>,
    /// The worst verdict of any part.
    pub verdict: Option<Verdict>,
    /// The n of `FLAGS (n)`, summed over the parts.
    pub declared: Option<u32>,
    /// The asked questions that neither failed nor passed in every part.
    pub unsettled: Vec<QuestionId>,
    /// The reviewer's words for each failed question, or for a FLAGS that names none.
    pub findings: Vec<Reported>,
}

impl Classified {
    /// The questions that failed.
    pub fn flagged(&self) -> Vec<QuestionId> {
        self.findings.iter().filter_map(|it| it.question).collect()
    }
}

/// Classifies a review. The `unread` paths were in none of the `parts`.
pub fn classify(asked: &[QuestionId], parts: &[Reading], unread: &[String]) -> Classified {
    let reviews: Vec<&Reading> = parts.iter().filter(|part| part.is_review()).collect();
    if reviews.is_empty() {
        return Classified::default();
    }
    let answers = worst_answers(&reviews);
    let findings = findings(&reviews, &answers);
    // A bare FLAGS is one objection to the whole, and leaves no question open.
    let is_bare = !findings.is_empty() && reviews.iter().all(|part| part.answers.is_empty());
    let is_unsettled =
        |id: &QuestionId| !is_bare && answers.get(id).is_none_or(|&a| a == Answer::Unsettled);
    let unsettled: BTreeSet<QuestionId> = asked.iter().copied().filter(is_unsettled).collect();
    let is_whole = unread.is_empty() && reviews.len() == parts.len();
    let outcome = if !findings.is_empty() {
        Outcome::Flagged
    } else if is_whole && unsettled.is_empty() {
        Outcome::Clean
    } else {
        Outcome::Unsettled
    };
    Classified {
        outcome,
        answers,
        verdict: reviews.iter().filter_map(|part| part.verdict).max(),
        declared: reviews
            .iter()
            .filter_map(|part| part.declared)
            .reduce(u32::saturating_add),
        unsettled: unsettled.into_iter().collect(),
        findings,
    }
}

fn worst_answers(reviews: &[&Reading]) -> BTreeMap<QuestionId, Answer> {
    let ids: BTreeSet<QuestionId> = reviews
        .iter()
        .flat_map(|part| part.answers.keys().copied())
        .collect();
    let worst = |id: QuestionId| {
        let given = || {
            reviews
                .iter()
                .filter_map(|part| Some(part.answers.get(&id)?.answer))
        };
        let worst = given().max()?;
        (worst == Answer::Fail || given().count() == reviews.len()).then_some((id, worst))
    };
    ids.into_iter().filter_map(worst).collect()
}

fn findings(reviews: &[&Reading], answers: &BTreeMap<QuestionId, Answer>) -> Vec<Reported> {
    let failed = answers
        .iter()
        .filter(|(_, answer)| **answer == Answer::Fail);
    let mut findings: Vec<_> = failed
        .map(|(id, _)| {
            let given = reviews.iter().filter_map(|part| part.answers.get(id));
            let failing = given.filter(|given| given.answer == Answer::Fail);
            (Some(*id), joined(failing.map(|given| given.lines.as_str())))
        })
        .collect();
    // Judged part by part, so that one part's FAIL cannot hide another's objection.
    let is_bare_flags = |part: &&&Reading| {
        let has_fail = part
            .answers
            .values()
            .any(|given| given.answer == Answer::Fail);
        part.verdict == Some(Verdict::Flags) && part.declared != Some(0) && !has_fail
    };
    let bare: Vec<&str> = reviews
        .iter()
        .filter(is_bare_flags)
        .map(|part| part.prose.as_str())
        .collect();
    if !bare.is_empty() {
        findings.push((None, joined(bare.into_iter())));
    }
    let reported = |(question, text)| Reported {
        question,
        text,
        ..Reported::default()
    };
    findings.into_iter().map(reported).collect()
}

fn joined<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut texts: Vec<&str> = texts.collect();
    texts.dedup();
    texts.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::reading::read;

    const PASSES: &str = "J1: PASS\nJ2: PASS\nCLEAN";

    fn classified(texts: &[&str], unread: &[String]) -> Classified {
        let asked = [id(1), id(2)];
        let parts: Vec<_> = texts.iter().map(|text| read(text, &asked)).collect();
        classify(&asked, &parts, unread)
    }

    fn id(number: u16) -> QuestionId {
        QuestionId::new(number).unwrap()
    }

    #[test]
    fn a_question_passes_only_if_every_part_passes_it() {
        assert_eq!(classified(&[PASSES, PASSES], &[]).outcome, Outcome::Clean);
        for other in ["J1: PASS", "J1: PASS\nJ2: N/A"] {
            let review = classified(&[PASSES, other], &[]);
            assert_eq!(
                (review.outcome, review.unsettled),
                (Outcome::Unsettled, vec![id(2)])
            );
        }
    }

    #[test]
    fn parts_that_fail_one_question_make_one_finding() {
        let review = classified(
            &["J2: FAIL - a\nFLAGS (1)", PASSES, "J2: FAIL - b\nFLAGS (1)"],
            &[],
        );
        assert_eq!(
            review.findings,
            [(Some(id(2)), "J2: FAIL - a\nJ2: FAIL - b".to_owned())]
        );
        assert_eq!(
            (review.verdict, review.declared),
            (Some(Verdict::Flags), Some(2))
        );
    }

    #[test]
    fn anything_unread_is_at_best_unsettled() {
        assert_eq!(
            classified(&[PASSES], &["big".into()]).outcome,
            Outcome::Unsettled
        );
        assert_eq!(
            classified(&[PASSES, "Rate limited."], &[]).outcome,
            Outcome::Unsettled
        );
        assert_eq!(
            classified(&["J1: FAIL", ""], &["big".into()]).outcome,
            Outcome::Flagged
        );
    }

    #[test]
    fn no_review_in_any_part_is_unreviewed() {
        for texts in [&[][..], &["", "Rate limited."]] {
            let review = classified(texts, &["big".into()]);
            assert_eq!(review.outcome, Outcome::Unreviewed);
            assert!(review.unsettled.is_empty() && review.findings.is_empty());
        }
    }

    #[test]
    fn a_bare_flags_is_a_finding_even_beside_another_parts_fail() {
        let review = classified(&["J1: FAIL - a", "It leaks.\nFLAGS (1)"], &[]);
        assert_eq!(review.flagged(), [id(1)]);
        assert_eq!(
            review.findings[1],
            (None, "It leaks.\nFLAGS (1)".to_owned())
        );
    }
}
