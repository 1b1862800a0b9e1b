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
    /// One for each problem, by question and then as written. Those with no question come last.
    pub findings: Vec<Reported>,
}

impl Classified {
    /// The questions that failed.
    pub fn flagged(&self) -> Vec<QuestionId> {
        let mut ids = Vec::from_iter(self.findings.iter().filter_map(|it| it.question));
        ids.dedup();
        ids
    }
}

/// Classifies a review. The `unread` paths were in none of the `parts`.
pub fn classify(asked: &[QuestionId], parts: &[Reading], unread: &[String]) -> Classified {
    let reviews: Vec<&Reading> = parts.iter().filter(|part| part.is_review()).collect();
    if reviews.is_empty() {
        return Classified::default();
    }
    let answers = worst_answers(&reviews);
    let findings = findings(&reviews);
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

fn findings(reviews: &[&Reading]) -> Vec<Reported> {
    let mut findings = Vec::new();
    // Judged part by part, so that one part's FAIL cannot hide another's objection.
    for part in reviews {
        let before = findings.len();
        findings.extend(
            part.problems
                .iter()
                .map(|(id, text)| Reported::said(*id, text)),
        );
        // These failed without a line of their own, as under "all others".
        let told = BTreeSet::from_iter(part.problems.iter().filter_map(|(id, _)| *id));
        let untold = (part.answers.iter())
            .filter(|(id, given)| given.answer == Answer::Fail && !told.contains(id));
        findings.extend(untold.map(|(id, given)| Reported::said(Some(*id), &given.lines)));
        let objects = part.verdict == Some(Verdict::Flags) && part.declared != Some(0);
        if objects && findings.len() == before {
            findings.push(Reported {
                text: part.prose.clone(),
                ..Reported::default()
            });
        }
    }
    // Every part sees the message, and may say the same of it.
    let mut seen = BTreeSet::new();
    findings.retain(|it| seen.insert((it.question, it.text.clone())));
    findings.sort_by_key(|it| (it.question.is_none(), it.question));
    findings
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

    fn said(review: &Classified) -> Vec<(Option<u16>, &str)> {
        let findings = review.findings.iter();
        findings
            .map(|it| (it.question.map(QuestionId::number), it.text.as_str()))
            .collect()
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
    fn each_parts_problem_is_a_finding_unless_another_said_the_same() {
        let review = classified(
            &[
                "J2: FAIL - a\nFLAGS (1)",
                PASSES,
                "J2: FAIL - b\nFLAGS (1)",
                "J2: FAIL - a",
            ],
            &[],
        );
        assert_eq!(
            said(&review),
            [(Some(2), "J2: FAIL - a"), (Some(2), "J2: FAIL - b")]
        );
        assert_eq!(review.flagged(), [id(2)]);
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
        assert_eq!(said(&review)[1], (None, "It leaks.\nFLAGS (1)"));
    }
}
