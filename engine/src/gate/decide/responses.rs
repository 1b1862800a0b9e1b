//! Whether a review and the responses to it let a commit through.

use docket_events::{Disposition, Outcome, QuestionId, Refusal};

use super::Sight;
use crate::review::{Claim, Response};

/// What the gate does with an attempt to commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Let it through, with the answer to each finding, in the findings' order.
    Allow(Vec<(Disposition, Response)>),
    Refuse(Refusal, Vec<QuestionId>),
}

/// The facts of a review that the decision rests on.
#[derive(Clone, Copy, Debug)]
pub struct Summary<'a> {
    pub outcome: Outcome,
    /// The question of each finding.
    pub findings: &'a [Option<QuestionId>],
    pub unsettled: &'a [QuestionId],
}

pub fn check(review: Summary, responses: &[Response], sight: Sight) -> Decision {
    let flagged = || review.findings.iter().flatten().copied().collect();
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

fn check_responses(findings: &[Option<QuestionId>], responses: &[Response]) -> Decision {
    let (mut answers, mut refusal, mut unanswered) = (Vec::new(), None, Vec::new());
    for &question in findings {
        let fault =
            match response_to(question, responses).map(|response| (response.claim, response)) {
                Some((Claim::Answer(disposition), response)) => {
                    answers.push((disposition, response.clone()));
                    continue;
                }
                Some((Claim::Fixed, _)) => Refusal::ClaimedFixed,
                Some((Claim::Malformed, _)) => Refusal::Malformed,
                None => Refusal::Unanswered,
            };
        // The most particular fault names the refusal.
        refusal = refusal.max(Some(fault));
        unanswered.extend(question);
    }
    refusal.map_or(Decision::Allow(answers), |refusal| {
        Decision::Refuse(refusal, unanswered)
    })
}

/// The response that stands for a finding: the last well-formed one, or else the last.
/// Any answer will do for a finding without a question.
pub fn response_to(question: Option<QuestionId>, responses: &[Response]) -> Option<&Response> {
    let rank = |response: &&Response| match response.claim {
        Claim::Malformed => 0,
        Claim::Fixed if question.is_none() => 1,
        Claim::Fixed | Claim::Answer(_) => 2,
    };
    let candidates = responses
        .iter()
        .filter(|response| question.is_none() || response.question == question);
    candidates.max_by_key(rank)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::Message;

    fn ids(labels: &[&str]) -> Vec<QuestionId> {
        labels.iter().map(|label| label.parse().unwrap()).collect()
    }

    fn retry(flagged: &[&str], responses: &[&str]) -> Decision {
        let findings: Vec<_> = flagged.iter().map(|label| label.parse().ok()).collect();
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
                findings: &[None],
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
            (answers[0].0, answers[0].1.reason.as_str()),
            (Disposition::Accepted, "b")
        );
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
