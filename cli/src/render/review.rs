//! Reviews and checks.

use docket_engine::{Finding, Review, internal};
use docket_events::{NotShown, Outcome, Purpose, QuestionId, Refusal, ReviewerKind};

use super::finding::{QUOTE, about, answer_and_ruling, landed_in};
use super::{count, listed, outcome, short_id, status, usage, when, who};
use crate::say;
use crate::ui::{Row, Span, Text, bold, dim, id, plain, warning};

pub const PLAIN_MERGE: &str = "This merge adds nothing of its own, so it needs no review.";
const ADVISED_LINES_MAX: u64 = 200;
const ADVISED_FILES_MAX: usize = 3;
const LISTED_PATHS_MAX: usize = 20;
const FINDINGS_IN_ROW_MAX: usize = 10;
const FINDINGS_IN_STORY_MAX: usize = 100;

impl Row for Review {
    const CSV_HEADER: &str = "id,at,purpose,outcome,commit,author,agent,reviewer,model,subject,\
        unsettled,findings,paths,duration_ms,key";

    fn write(&self, text: &mut Text) {
        let flagged = self
            .findings
            .iter()
            .take(FINDINGS_IN_ROW_MAX)
            .map(|finding| format!("{} {}", finding.name(), finding.status));
        let more = self.findings.len().saturating_sub(FINDINGS_IN_ROW_MAX);
        let flagged = flagged.chain((more > 0).then(|| format!("{more} more")));
        let note = if self.findings.is_empty() {
            String::new()
        } else {
            format!("  ({})", listed(flagged))
        };
        let note = match self.purpose {
            Purpose::Check => format!("  check by {}{note}", self.reviewer),
            _ => note,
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
        Purpose::Check => "checked",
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
    if let Some(used) = usage(&review.usage) {
        say!(text, dim(format!("  used {used}")));
    }
    gaps(text, review);
    for finding in review.findings.iter().take(FINDINGS_IN_STORY_MAX) {
        say!(
            text,
            "  ",
            bold(finding.name()),
            " ",
            status(finding.status),
            about(finding),
            "  ",
            dim("finding "),
            short_id(finding.id)
        );
        text.block(QUOTE, &finding.text);
        answer_and_ruling(text, finding);
    }
    more_findings(text, review);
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

/// A review or a check that has just been recorded, with the ids that a script needs.
pub fn recorded(text: &mut Text, review: &Review) {
    match &review.record.started.check {
        Some(run) => {
            let (commit, results) = (
                landed_in(review.commit.as_deref()),
                count(run.results, "result"),
            );
            let kept = format!(
                "{}, of {}'s {results}",
                count(review.findings.len(), "new finding"),
                review.reviewer
            );
            say!(
                text,
                "check    ",
                id(review.id),
                "  ",
                outcome(review.outcome),
                "  ",
                commit,
                "  ",
                kept
            );
        }
        None => say!(
            text,
            "review   ",
            id(review.id),
            "  ",
            outcome(review.outcome)
        ),
    }
    for finding in review.findings.iter().take(FINDINGS_IN_STORY_MAX) {
        say!(
            text,
            "finding  ",
            id(finding.id),
            "  ",
            bold(finding.name()),
            about(finding)
        );
    }
    more_findings(text, review);
}

fn more_findings(text: &mut Text, review: &Review) {
    if let more @ 1.. = review.findings.len().saturating_sub(FINDINGS_IN_STORY_MAX) {
        say!(
            text,
            dim(format!(
                "  and {}; `docket findings` lists them all",
                count(more, "more finding")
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

/// A finding, with all that the reviewer wrote.
pub fn whole_finding(text: &mut Text, finding: &Finding) {
    finding.write(text);
    section(text, "The reviewer's lines", &finding.text);
}

pub fn section(text: &mut Text, title: &str, words: &str) {
    say!(text);
    say!(text, bold(title));
    text.block("  │ ", words);
}

/// A review that was asked for by a command.
pub fn just_made(text: &mut Text, review: &Review) {
    let title = match &review.commit {
        Some(commit) => format!("{}  {}", internal::short_commit(commit), review.subject),
        None => review.subject.clone(),
    };
    story(text, &title, review);
    reasons(text, review);
    size_note(text, review);
}

/// Why the reviewer could not judge some questions.
pub fn reasons(text: &mut Text, review: &Review) {
    for part in parts(review) {
        let answers = internal::reading::read(part, &review.record.started.asked).answers;
        for answered in review.unsettled.iter().filter_map(|id| answers.get(id)) {
            text.block(QUOTE, &answered.lines);
        }
    }
}
