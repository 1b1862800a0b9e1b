//! Whether a review and the responses to it let a commit through.

use docket_events::{Disposition, Label, Outcome, QuestionId, Refusal};
use uuid::Uuid;

use super::Sight;
use crate::review::raised::questions_of;
use crate::review::{Claim, Raised, Response};

/// What the gate does with an attempt to commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Let it through, with the answer to each finding that needs one.
    Allow(Vec<(Uuid, Disposition, Response)>),
    Refuse(Refusal, Vec<QuestionId>),
}

/// The facts of a review that the decision rests on.
#[derive(Clone, Copy, Debug)]
pub struct Summary<'a> {
    pub outcome: Outcome,
    pub findings: &'a [Raised],
    pub unsettled: &'a [QuestionId],
}

pub fn check(review: Summary, responses: &[Response], sight: Sight) -> Decision {
    let flagged = || questions_of(review.findings);
    match (review.outcome, sight) {
        (Outcome::Clean, _) | (Outcome::Unsettled | Outcome::Unreviewed, Sight::Again) => {
            Decision::Allow(Vec::new())
        }
        (Outcome::Unsettled | Outcome::Unreviewed, Sight::First) => {
            Decision::Refuse(Refusal::Paused, review.unsettled.to_vec())
        }
        (Outcome::Flagged, Sight::First) => Decision::Refuse(Refusal::Paused, flagged()),
        (Outcome::Flagged, Sight::Again) => check_responses(review.findings, responses),
        _ => Decision::Refuse(Refusal::Interrupted, Vec::new()),
    }
}

fn check_responses(findings: &[Raised], responses: &[Response]) -> Decision {
    let (mut answers, mut refusal, mut unanswered) = (Vec::new(), None, Vec::new());
    for finding in findings.iter().filter(|it| it.needs_answer()) {
        let response = response_to(finding, findings, responses);
        let fault = match response.map(|response| (response.claim, response)) {
            Some((Claim::Answer(disposition), response)) => {
                answers.push((finding.id, disposition, response.clone()));
                continue;
            }
            Some((Claim::Fixed, _)) => Refusal::ClaimedFixed,
            Some((Claim::Malformed, _)) => Refusal::Malformed,
            None => Refusal::Unanswered,
        };
        // The most particular fault names the refusal.
        refusal = refusal.max(Some(fault));
        unanswered.push(finding);
    }
    refusal.map_or(Decision::Allow(answers), |refusal| {
        Decision::Refuse(refusal, questions_of(unanswered))
    })
}

/// The response that stands for one of `all` the findings of a review.
///
/// Those with its own label come first, then those with its question. Among them it is the last
/// well-formed one, or else the last.
pub fn response_to<'a>(
    finding: &Raised,
    all: &[Raised],
    responses: &'a [Response],
) -> Option<&'a Response> {
    let question = finding.reported.question;
    let rank = |response: &&Response| match response.claim {
        Claim::Malformed => 0,
        Claim::Fixed if question.is_none() => 1,
        Claim::Fixed | Claim::Answer(_) => 2,
    };
    let best = |fits: &dyn Fn(Option<Label>) -> bool| {
        responses
            .iter()
            .filter(|it| fits(it.label))
            .max_by_key(rank)
    };
    // A bare FLAGS is one objection to the whole, which an answer under any label meets.
    let is_bare = || all.len() == 1 && finding.reported.place.is_none();
    if question.is_none() && (finding.label.is_none() || is_bare()) {
        return best(&|_| true);
    }
    let own = best(&|label| label.is_some() && label == finding.label);
    own.or_else(|| best(&|label| label == question.map(Label::Question)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::Message;

    fn ids(labels: &[&str]) -> Vec<QuestionId> {
        labels.iter().map(|label| label.parse().unwrap()).collect()
    }

    fn finding(label: &str) -> Raised {
        let (mut finding, label) = (Raised::default(), label.parse().ok());
        (finding.label, finding.reported.question) = (label, label.and_then(Label::question));
        finding
    }

    fn retry(flagged: &[&str], responses: &[&str]) -> Decision {
        let findings: Vec<_> = flagged.iter().map(|label| finding(label)).collect();
        let message: String = responses
            .iter()
            .map(|value| format!("Review-Response: {value}\n"))
            .collect();
        let review = Summary {
            outcome: Outcome::Flagged,
            findings: &findings,
            unsettled: &[],
        };
        check(review, &Message::parse(&message).responses, Sight::Again)
    }

    #[test]
    fn only_clean_lands_at_first_sight() {
        for &outcome in Outcome::ALL {
            let review = Summary {
                outcome,
                findings: &[finding("F1")],
                unsettled: &[],
            };
            let responses = [Response::parse("J1 accepted - known")];
            let lands = |sight| matches!(check(review, &responses, sight), Decision::Allow(_));
            assert_eq!(lands(Sight::First), outcome == Outcome::Clean, "{outcome}");
            assert_eq!(
                lands(Sight::Again),
                outcome != Outcome::Interrupted,
                "{outcome}"
            );
        }
    }

    #[test]
    fn each_flagged_question_needs_its_own_answer() {
        let refused = |refusal| Decision::Refuse(refusal, ids(&["J5"]));
        let j3 = "J3 disputed - tested";
        assert_eq!(
            retry(&["J3", "J5"], &[j3, "J4 accepted - inert"]),
            refused(Refusal::Unanswered)
        );
        assert_eq!(
            retry(&["J3", "J5"], &[j3, "accepted - no label"]),
            refused(Refusal::Unanswered)
        );
        assert_eq!(
            retry(&["J3", "J5"], &[j3, "J5 accepted -"]),
            refused(Refusal::Malformed)
        );
        assert_eq!(
            retry(&["J3", "J5"], &[j3, "J5 fixed - done"]),
            refused(Refusal::ClaimedFixed)
        );
    }

    #[test]
    fn the_last_well_formed_response_stands() {
        let Decision::Allow(answers) = retry(
            &["J3"],
            &["J3 fixed - a", "J3 accepted - b", "J3 hm", "J9 fixed"],
        ) else {
            panic!("refused");
        };
        assert_eq!(
            (answers[0].1, answers[0].2.reason.as_str()),
            (Disposition::Accepted, "b")
        );
    }

    #[test]
    fn a_questions_response_answers_those_of_its_findings_that_have_none_of_their_own() {
        let (flagged, own) = (["J4.1", "J4.2", "J4.10"], "j4.2: accepted - b");
        let Decision::Allow(answers) = retry(&flagged, &[own, "J4 disputed - a"]) else {
            panic!("refused");
        };
        assert_eq!(
            Vec::from_iter(answers.iter().map(|it| &it.2.reason)),
            ["a", "b", "a"]
        );
        let refused = |refusal| Decision::Refuse(refusal, ids(&["J4"]));
        assert_eq!(
            retry(&flagged, &[own, "J4.1 accepted - c"]),
            refused(Refusal::Unanswered)
        );
        assert_eq!(
            retry(&flagged, &["J4.2 fixed", "J4 disputed - a"]),
            refused(Refusal::ClaimedFixed)
        );
    }

    #[test]
    fn an_answer_to_one_finding_never_meets_another_that_has_no_question() {
        let refused = Decision::Refuse(Refusal::Unanswered, vec![]);
        assert_eq!(retry(&["F1", "F2"], &["F1 accepted - a"]), refused);
        assert_eq!(retry(&["J3", "F1"], &["J3 accepted - a"]), refused);
    }

    #[test]
    fn any_answer_meets_a_finding_without_a_question() {
        assert!(matches!(
            retry(&["none"], &["J6 disputed - no", "J2 fixed"]),
            Decision::Allow(_)
        ));
        assert_eq!(
            retry(&["none"], &[]),
            Decision::Refuse(Refusal::Unanswered, vec![])
        );
    }
}
