//! What the author reads when the gate stops a commit.

use docket_engine::internal::{
    Claim, Message, REASON_PLACEHOLDER, Raised, Refused, Retry, response_to,
};
use docket_engine::{Finding, Review};
use docket_events::{Outcome, Refusal, Status};

use super::finding::about;
use super::recall::precedent;
use super::review::{gaps, reasons, size_note, wording};
use super::{listed, short_id};
use crate::say;
use crate::ui::{Text, bad, bold, dim, plain};

pub const GUARD: &str = "commit guard (deterministic policy, not a model judgement):";

/// The whole refusal. `retry` is where the message was saved, if it was.
pub fn refusal(refused: &Refused, retry: Option<&Retry>) -> Text {
    let mut text = Text::default();
    let review = &refused.review;
    match review.outcome {
        Some(Outcome::Flagged) => flagged(&mut text, refused),
        Some(Outcome::Unsettled) => unsettled(&mut text, refused),
        Some(Outcome::Unreviewed) => unreviewed(&mut text, refused),
        _ => say!(
            text,
            bold(GUARD),
            " the review was interrupted, so nothing was committed. It will be made afresh."
        ),
    }
    if let Some(retry) = retry {
        say!(text);
        how_to_retry(&mut text, retry);
    }
    say!(text);
    size_note(&mut text, review);
    say!(
        text,
        dim("The whole review: docket show "),
        short_id(review.id)
    );
    text
}

pub fn how_to_retry(text: &mut Text, retry: &Retry) {
    say!(
        text,
        "Your message is saved in ",
        retry.saved_message.display()
    );
    text.say("To retry with it:");
    say!(text, "  ", bold(&retry.command));
}

fn flagged(text: &mut Text, refused: &Refused) {
    let all = Vec::from_iter(refused.review.findings.iter().map(Raised::of));
    let response =
        |finding: &Finding| response_to(&Raised::of(finding), &all, &refused.message.responses);
    let owed = unanswered(&refused.review, &refused.message);
    let is_first_sight = refused.refusal == Refusal::Paused;
    let shown: Vec<_> = refused
        .review
        .findings
        .iter()
        .filter(|finding| finding.status != Status::Noted)
        .filter(|finding| is_first_sight || owed.iter().any(|it| it.id == finding.id))
        .collect();
    let names = listed(
        shown
            .iter()
            .map(|finding| match (finding.label, finding.question) {
                (None, None) => "a problem".to_owned(),
                _ => finding.name(),
            }),
    );
    let state = if is_first_sight {
        ""
    } else {
        ", still unanswered"
    };
    say!(
        text,
        bold(GUARD),
        format!(" the review flagged {names}{state}.")
    );
    for finding in &shown {
        say!(text);
        let asked = finding
            .question
            .map_or("", |id| wording(&refused.review, id));
        say!(
            text,
            "  ",
            bad(finding.name()),
            if asked.is_empty() { "" } else { " " },
            asked
        );
        if !about(finding).is_empty() {
            say!(text, "  ", about(finding));
        }
        text.block("    │ ", &finding.text);
        for (number, line) in refused.excerpts.get(&finding.id).into_iter().flatten() {
            say!(
                text,
                dim(format!("    {number:>5} ")),
                plain(line).clipped(160)
            );
        }
        match response(finding).map(|response| (response.claim, &response.reason)) {
            Some((Claim::Fixed, _)) => text.say("    Your response says `fixed`, but the diff is unchanged; a fix is reviewed afresh."),
            Some((Claim::Malformed, written)) => text.say(format!(
                    "    `{written}` is malformed: it needs disputed or accepted, a dash, and a reason."
                )),
            _ => {}
        }
        for earlier in refused.precedents.get(&finding.id).into_iter().flatten() {
            precedent(text, earlier);
        }
    }
    if is_first_sight {
        gaps_and_reasons(text, &refused.review);
    }
    say!(text);
    if owed.is_empty() {
        return text.say(
            "Your responses were written before this review. If they still hold, commit again.",
        );
    }
    how_to_answer(text, &owed);
}

/// The findings that need a response, and have none in `message`.
pub fn unanswered<'a>(review: &'a Review, message: &Message) -> Vec<&'a Finding> {
    let all = Vec::from_iter(review.findings.iter().map(Raised::of));
    let is_answered = |finding: &Finding| {
        response_to(&Raised::of(finding), &all, &message.responses)
            .is_some_and(|response| matches!(response.claim, Claim::Answer(_)))
    };
    let findings = review.findings.iter();
    Vec::from_iter(findings.filter(|it| it.status != Status::Noted && !is_answered(it)))
}

pub fn how_to_answer(text: &mut Text, unanswered: &[&Finding]) {
    text.say("Fix it and stage the fix, or add to the message (`accepted` in place of `disputed` if you agree):");
    say!(text);
    for finding in unanswered {
        let id = match (finding.label, finding.question) {
            (None, None) => "J0".to_owned(),
            _ => finding.name(),
        };
        say!(
            text,
            "  ",
            bold(format!(
                "Review-Response: {id} disputed - {REASON_PLACEHOLDER}"
            ))
        );
    }
}

fn unsettled(text: &mut Text, refused: &Refused) {
    let review = &refused.review;
    let what = if review.unsettled.is_empty() {
        "some files unread".to_owned()
    } else {
        format!("{} unsettled", listed(&review.unsettled))
    };
    say!(
        text,
        bold(GUARD),
        format!(" paused once, as the review left {what}.")
    );
    say!(text);
    gaps_and_reasons(text, review);
    say!(text);
    text.say("Check these yourself. The same commit will then land; no response is needed.");
}

/// What the review left open, with the reviewer's own words for it.
fn gaps_and_reasons(text: &mut Text, review: &Review) {
    gaps(text, review);
    reasons(text, review);
}

fn unreviewed(text: &mut Text, refused: &Refused) {
    let review = &refused.review;
    say!(
        text,
        bold(GUARD),
        " paused once, as this commit is unreviewed: the reviewer gave no review."
    );
    say!(text);
    gaps(text, review);
    say!(text);
    text.say("Review it yourself against these questions:");
    for (id, asked) in &review.record.started.text.questions {
        say!(text, "  ", bold(id), " ", asked);
    }
    say!(text);
    text.say("The same commit will try the reviewer once more, and land as unreviewed if it fails again.");
}
