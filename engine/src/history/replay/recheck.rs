//! Today's rules, run again on recorded inputs.

use docket_events::{
    AttemptText, Outcome, QuestionId, REDACTED, Refusal, ReviewConcluded, Settlement,
};
use docket_projections::Review;
use serde::Serialize;

use crate::gate::decide::{Decision, Sight, Summary, check, settle};
use crate::review::reading::{Answered, Reading, read};
use crate::review::{Message, classify};
use crate::text::mask::MASK;

/// A recorded decision that today's rules would make differently.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Disagreement {
    /// `outcome`, `gate` or `settlement`.
    pub decision: &'static str,
    pub recorded: String,
    pub today: String,
}

/// Whether the stored text is still the text that was parsed.
fn is_as_given(text: &str) -> bool {
    !text.contains(MASK) && !text.contains(REDACTED)
}

fn compare(decision: &'static str, recorded: String, today: String) -> Option<Disagreement> {
    (recorded != today).then_some(Disagreement {
        decision,
        recorded,
        today,
    })
}

fn labels(questions: impl IntoIterator<Item = Option<QuestionId>>) -> String {
    let labels = questions
        .into_iter()
        .map(|question| question.map_or("FLAGS".to_owned(), String::from));
    format!("[{}]", labels.collect::<Vec<_>>().join(" "))
}

/// Parses and classifies a review again. For altered text, the recorded answers stand in.
pub fn outcome(review: &Review, concluded: &ReviewConcluded) -> Option<Disagreement> {
    if concluded.outcome == Outcome::Interrupted {
        return None;
    }
    let (asked, parts) = (&review.record.started.asked, &concluded.text.parts);
    let readings = if parts.iter().all(|part| is_as_given(part)) {
        parts.iter().map(|part| read(part, asked)).collect()
    } else {
        let answers = concluded.answers.iter().map(|(&id, &answer)| {
            let lines = String::new();
            (id, Answered { answer, lines })
        });
        let (verdict, declared) = (concluded.verdict, concluded.declared);
        vec![Reading {
            answers: answers.collect(),
            verdict,
            declared,
            ..Reading::default()
        }]
    };
    let today = classify(asked, &readings, &concluded.unread);
    let describe = |outcome: Outcome, flagged: Vec<_>, unsettled: &[QuestionId]| {
        let (flagged, unsettled) = (labels(flagged), labels(unsettled.iter().copied().map(Some)));
        format!("{outcome}, flagged {flagged}, unsettled {unsettled}")
    };
    let flagged = questions_flagged(review);
    let recorded = describe(concluded.outcome, flagged, &concluded.unsettled);
    let flagged = today.findings.iter().map(|it| it.question).collect();
    let today = describe(today.outcome, flagged, &today.unsettled);
    compare("outcome", recorded, today)
}

/// Decides an attempt to commit again. `recorded` is its refusal, if it was refused.
pub fn gate(
    review: &Review,
    attempt: &AttemptText,
    sight: Sight,
    recorded: Option<(Refusal, &[QuestionId])>,
) -> Option<Disagreement> {
    // Only the responses of a flagged review's retry are read from the message.
    let outcome = review.outcome.unwrap_or(Outcome::Interrupted);
    if outcome == Outcome::Flagged && sight == Sight::Again && !is_as_given(&attempt.message) {
        return None;
    }
    let standing = Summary {
        outcome,
        findings: &questions_flagged(review),
        unsettled: &review.unsettled,
    };
    let decision = check(standing, &Message::parse(&attempt.message).responses, sight);
    let today = match &decision {
        Decision::Allow(_) => None,
        Decision::Refuse(refusal, questions) => Some((*refusal, questions.as_slice())),
    };
    let describe = |refusal: Option<(Refusal, &[QuestionId])>| match refusal {
        Some((refusal, questions)) => format!(
            "refused as {refusal} {}",
            labels(questions.iter().copied().map(Some))
        ),
        None => "allowed".to_owned(),
    };
    compare("gate", describe(recorded), describe(today))
}

/// Settles a finding again.
pub fn settlement(
    question: Option<QuestionId>,
    earlier: &Review,
    later: &Review,
    recorded: Settlement,
) -> Option<Disagreement> {
    let (before, after) = (&earlier.record.started, &later.record.started);
    let concluded = later.record.concluded.as_ref();
    let today = concluded.and_then(|concluded| settle(question, before, after, concluded));
    let today = today.map_or("open", Settlement::as_str);
    compare("settlement", recorded.to_string(), today.to_owned())
}

fn questions_flagged(review: &Review) -> Vec<Option<QuestionId>> {
    review.findings.iter().map(|it| it.question).collect()
}
