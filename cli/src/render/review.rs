//! Reviews and findings.

use docket_engine::{Finding, Review};
use docket_events::{NotShown, Outcome, Purpose, QuestionId, Refusal, ReviewerKind, Status, Via};

use super::{count, listed, outcome, short_commit, short_id, status, when, who};
use crate::say;
use crate::ui::{Row, Span, Text, bold, dim, good, plain, warning};

const ADVISED_LINES_MAX: u64 = 200;
const ADVISED_FILES_MAX: usize = 3;
const LISTED_PATHS_MAX: usize = 20;
const QUOTE: &str = "    │ ";

impl Row for Review {
    const CSV_HEADER: &str = "id,at,purpose,outcome,commit,author,agent,reviewer,model,subject,\
        unsettled,findings,paths,duration_ms,key";

    fn write(&self, text: &mut Text) {
        let flagged = self
            .findings
            .iter()
            .map(|finding| format!("{} {}", label(finding), finding.status));
        let note = if self.findings.is_empty() {
            String::new()
        } else {
            format!("  ({})", listed(flagged))
        };
        let (id, at, subject) = (
            short_id(self.id),
            when(self.at),
            plain(&self.subject).clipped(60),
        );
        say!(
            text,
            id,
            "  ",
            at,
            "  ",
            outcome(self.outcome).padded(13),
            landed_in(self.commit.as_deref()),
            "  ",
            subject,
            dim(note)
        );
    }
}

impl Row for Finding {
    const CSV_HEADER: &str = "id,at,review,commit,author,reviewer,question,status,text,reason,\
        answered_by,preempted,ruling,ruled_by,ruling_reason";

    fn write(&self, text: &mut Text) {
        let (id, at, question) = (
            short_id(self.id),
            when(self.at),
            bold(label(self)).padded(5),
        );
        let commit = landed_in(self.commit.as_deref());
        say!(
            text,
            id,
            "  ",
            at,
            "  ",
            question,
            " ",
            status(self.status).padded(10),
            commit,
            "  ",
            &self.author
        );
        say!(
            text,
            dim(QUOTE),
            plain(self.text.lines().next().unwrap_or_default()).clipped(110)
        );
        answer_and_ruling(text, self);
    }
}

fn landed_in(commit: Option<&str>) -> Span {
    commit
        .map_or_else(|| dim("not landed"), short_commit)
        .padded(12)
}

/// A finding's question, or `FLAGS` if it has none.
pub fn label(finding: &Finding) -> String {
    finding
        .question
        .map_or_else(|| "FLAGS".to_owned(), String::from)
}

/// A question as that review asked it.
pub fn wording(review: &Review, id: QuestionId) -> &str {
    let asked = &review.record.started.text.questions;
    asked.get(&id).map_or("", String::as_str)
}

/// The reviewer's whole text for each part.
pub fn parts(review: &Review) -> &[String] {
    let concluded = review.record.concluded.as_ref();
    concluded.map_or(&[], |concluded| &concluded.text.parts)
}

/// Who reviewed. The built-in reviewer is never left to be mistaken for a model.
pub fn reviewer(review: &Review) -> String {
    match review.record.started.reviewer_kind {
        ReviewerKind::Builtin => {
            format!(
                "builtin (no model: asked only what rules can settle of {})",
                listed(&review.record.started.asked)
            )
        }
        _ => review.reviewer.clone(),
    }
}

/// A review in a few lines, under `title`: who, the outcome, each finding and what became of it.
pub fn story(text: &mut Text, title: &str, review: &Review) {
    say!(
        text,
        bold(title),
        "  ",
        outcome(review.outcome),
        "  ",
        when(review.at),
        "  ",
        dim("review "),
        short_id(review.id)
    );
    let made = match review.purpose {
        Purpose::Landed => "reviewed after landing",
        Purpose::External => "reviewed elsewhere (external)",
        _ => "reviewed",
    };
    let took = review
        .duration_ms
        .filter(|ms| *ms >= 1000)
        .map(|ms| format!(" in {} s", ms / 1000));
    text.say(format!(
        "  {made} by {}{}",
        reviewer(review),
        took.unwrap_or_default()
    ));
    gaps(text, review);
    for finding in &review.findings {
        say!(
            text,
            "  ",
            bold(label(finding)),
            " ",
            status(finding.status),
            "  ",
            dim("finding "),
            short_id(finding.id)
        );
        text.block(QUOTE, &finding.text);
        answer_and_ruling(text, finding);
    }
    if !review.decisions.is_empty() {
        let steps = review
            .decisions
            .iter()
            .map(|decision| gate_step(decision.refusal, &listed(&decision.questions)));
        say!(
            text,
            dim(format!(
                "  the gate {}",
                steps.collect::<Vec<_>>().join(", then ")
            ))
        );
    }
}

pub fn gate_step(refusal: Option<Refusal>, questions: &str) -> String {
    let questions = if questions.is_empty() {
        "the review"
    } else {
        questions
    };
    match refusal {
        None => "let it through".to_owned(),
        Some(Refusal::Paused) => format!("paused on {questions}"),
        Some(Refusal::Unanswered) => format!("refused (no response to {questions})"),
        Some(Refusal::Malformed) => format!("refused (a malformed response to {questions})"),
        Some(Refusal::ClaimedFixed) => {
            format!("refused (`fixed` with the diff unchanged, {questions} unanswered)")
        }
        Some(other) => format!("refused ({})", other.as_str().replace('_', " ")),
    }
}

/// What the review could not do: failed runs, unsettled questions, unread files.
pub fn gaps(text: &mut Text, review: &Review) {
    for failure in &review.failures {
        let (first, rest) = failure
            .detail
            .split_once('\n')
            .unwrap_or((&failure.detail, ""));
        say!(text, "  ", warning("failed attempt: "), first);
        text.block(QUOTE, rest);
    }
    for id in &review.unsettled {
        let asked = wording(review, *id);
        say!(text, "  ", bold(id), " ", warning("unsettled"), "  ", asked);
    }
    let with_cause = |file: &NotShown| format!("{} ({})", file.path, file.cause);
    files(
        text,
        dim("not shown: "),
        review.not_shown.iter().map(with_cause),
    );
    files(text, warning("not read: "), review.unread.iter().cloned());
}

fn files(text: &mut Text, label: Span, mut names: impl Iterator<Item = String>) {
    let first = listed(names.by_ref().take(LISTED_PATHS_MAX));
    match names.count() {
        0 if first.is_empty() => {}
        0 => say!(text, "  ", label, first),
        more => say!(text, "  ", label, first, format!(" and {more} more")),
    }
}

/// The answer to a finding, and the ruling on it.
pub fn answer_and_ruling(text: &mut Text, finding: &Finding) {
    if let (Some(by), Some(reason)) = (&finding.answered_by, &finding.reason) {
        let how = match (finding.via, finding.preempted) {
            (_, true) => ", written before the review ran",
            (Some(Via::Command), _) => ", outside the commit",
            _ => "",
        };
        let by = who(by, finding.answered_by_agent.as_deref());
        reasoned(
            text,
            status(finding.status),
            &format!(" by {by}{how}: "),
            reason,
        );
    } else if let Some(later) = finding.settled_by {
        let what = match finding.status {
            Status::Fixed => " after a change, as shown by review ",
            Status::Reworded => ": only the message changed, and it passed in review ",
            _ => " in review ",
        };
        say!(text, "    ", status(finding.status), what, short_id(later));
    }
    if let (Some(ruling), Some(by)) = (finding.ruling, &finding.ruled_by) {
        reasoned(
            text,
            good(ruling),
            &format!(" by {by}: "),
            finding.ruling_reason.as_deref().unwrap_or_default(),
        );
    }
}

fn reasoned(text: &mut Text, word: Span, by: &str, reason: &str) {
    let (first, rest) = reason.split_once('\n').unwrap_or((reason, ""));
    say!(text, "    ", word, by, first);
    text.block(QUOTE, rest);
}

/// Advice that goes beside a review that has something to read. It never pauses anything.
pub fn size_note(text: &mut Text, review: &Review) {
    let lines = review
        .record
        .concluded
        .as_ref()
        .map_or(0, |concluded| concluded.lines_changed);
    let is_large = lines > ADVISED_LINES_MAX || review.paths.len() > ADVISED_FILES_MAX;
    if is_large && review.outcome != Some(Outcome::Clean) {
        let size = format!(
            "{} in {}",
            count(lines, "line"),
            count(review.paths.len(), "file")
        );
        say!(
            text,
            dim(format!(
                "Size note (advisory): {size}. Smaller commits get closer reviews."
            ))
        );
    }
}

/// All of a review, with the reviewer's own text.
pub fn whole(text: &mut Text, review: &Review) {
    story(text, &review.subject, review);
    say!(text);
    let commit = review.commit.as_deref().unwrap_or("not landed");
    let mut facts = vec![
        ("id", review.id.to_string()),
        ("purpose", review.purpose.to_string()),
        ("author", who(&review.author, review.agent.as_deref())),
        ("commit", commit.to_owned()),
        ("key", review.key.to_string()),
        ("paths", listed(&review.paths)),
    ];
    let (context, asked) = (&review.record.started.context, &review.record.started.text);
    facts.extend(context.iter().map(|file| ("context", file.path.clone())));
    text.facts("", facts);
    section(text, "Message", &asked.message);
    let questions = (asked.questions.iter()).map(|(id, asked)| format!("{id} {asked}\n"));
    section(text, "Questions", &questions.collect::<String>());
    for part in parts(review) {
        section(text, "The reviewer's text", part);
    }
}

pub fn section(text: &mut Text, title: &str, words: &str) {
    say!(text);
    say!(text, bold(title));
    text.block("  │ ", words);
}
