//! Today's rules, run again on recorded inputs.

use std::collections::BTreeSet;

use docket_events::{
    AttemptText, FindingSettled, Outcome, QuestionId, REDACTED, Refusal, ReviewConcluded,
    Settlement,
};
use docket_projections::Review;
use serde::Serialize;

use crate::gate::decide::{Compared, Decision, Sight, Summary, check, settle};
use crate::review::matching::is_vague;
use crate::review::reading::{Answered, Reading, read};
use crate::review::{Finished, Message, Raised, classify};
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
    // Which of a report's results count depends on the repository, which a replay does not read.
    if concluded.outcome == Outcome::Interrupted || concluded.format.is_some() {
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
    let required = asked
        .iter()
        .filter(|id| !review.record.started.claims.contains_key(id));
    let today = classify(
        &Vec::from_iter(required.copied()),
        &readings,
        &concluded.unread,
    );
    let describe = |outcome: Outcome, flagged: BTreeSet<_>, unsettled: &[QuestionId]| {
        let (flagged, unsettled) = (labels(flagged), labels(unsettled.iter().copied().map(Some)));
        format!("{outcome}, flagged {flagged}, unsettled {unsettled}")
    };
    let flagged = review.findings.iter().map(|it| it.question).collect();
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
        findings: &Vec::from_iter(review.findings.iter().map(Raised::of)),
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

/// Settles a finding again. What rests on the files is taken as it was recorded.
pub fn settlement(
    finding: &Raised,
    earlier: &Review,
    later: Review,
    recorded: &FindingSettled,
) -> Option<Disagreement> {
    let problem = &finding.reported;
    let compared = Compared {
        came_back: match is_vague(problem) {
            true => later
                .findings
                .iter()
                .any(|it| (it.question, &it.rule) == (problem.question, &problem.rule)),
            false => recorded.successor.is_some(),
        },
        blank_lines_only: recorded.blank_lines_only,
    };
    let today = Finished::of(later)
        .and_then(|later| settle(problem, &earlier.record.started, &later, compared));
    let today = today.map_or("open", Settlement::as_str);
    compare(
        "settlement",
        recorded.settlement.to_string(),
        today.to_owned(),
    )
}
